package web

import (
	"context"
	"fmt"
	"html"
	"io"
	"iter"
	"strings"
	"unicode"

	"github.com/a-h/templ"
)

// invisible has the characters that draw nothing, or reorder their neighbours.
var invisible = []*unicode.RangeTable{
	unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point,
	{R16: []unicode.Range16{{Lo: '\u200a', Hi: '\u200a', Stride: 1}, {Lo: '\u2800', Hi: '\u2800', Stride: 1}}}, // hair space, blank braille
}

// pieces splits s into runs of plain text and, marked true, the names of invisible characters.
// In prose, line breaks and tabs are plain.
func pieces(s string, prose bool) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		start, previous := 0, ' '
		for i, r := range s {
			hidden := (r < ' ' || r > '~') && unicode.In(r, invisible...)
			layout := prose && (r == '\n' || r == '\t' || strings.HasPrefix(s[i:], "\r\n"))
			if hidden && !layout && !inEmoji(previous, r) {
				if !yield(s[start:i], false) || !yield(fmt.Sprintf("U+%04X", r), true) {
					return
				}
				start, r = i+len(string(r)), ' ' // a marked character is no part of an emoji
			}
			previous = r
		}
		yield(s[start:], false)
	}
}

// inEmoji spares the characters that emoji are built with; a warning on every heart would teach
// people to ignore warnings.
func inEmoji(previous, r rune) bool {
	const presentation, joiner = '\ufe0f', '\u200d'
	symbol := previous > unicode.MaxASCII && unicode.In(previous, unicode.So, unicode.Sk)
	return r == presentation && symbol || r == joiner && (symbol || previous == presentation)
}

// line shows one line of somebody else's text, with its invisible characters marked.
func line(s string) templ.Component { return marked(s, false) }

// prose is line for text that may have several.
func prose(s string) templ.Component { return marked(s, true) }

func marked(s string, prose bool) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		for piece, hidden := range pieces(s, prose) {
			if piece = html.EscapeString(piece); hidden {
				piece = "<mark>" + piece + "</mark>"
			}
			if _, err := io.WriteString(w, piece); err != nil {
				return err
			}
		}
		return nil
	})
}

// spelledOut is line for places that take no markup.
func spelledOut(s string) string {
	var b strings.Builder
	for piece, hidden := range pieces(s, false) {
		if hidden {
			piece = "[" + piece + "]"
		}
		b.WriteString(piece)
	}
	return b.String()
}

func hasHidden(s string, prose bool) bool {
	for _, hidden := range pieces(s, prose) {
		if hidden {
			return true
		}
	}
	return false
}
