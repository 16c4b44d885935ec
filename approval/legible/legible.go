// Package legible makes invisible characters visible. Pages and notifications pass untrusted text through
// it, so that an agent cannot hide or reorder what an approver reads.
package legible

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
)

// invisible has the characters that draw nothing, or reorder their neighbours.
var invisible = []*unicode.RangeTable{
	unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point,
	{R16: []unicode.Range16{{Lo: '\u200a', Hi: '\u200a', Stride: 1}, {Lo: '\u2800', Hi: '\u2800', Stride: 1}}}, // hair space, blank braille
}

// Pieces splits s into runs of plain text and, marked true, the names of invisible characters.
// In prose, line breaks and tabs are plain.
func Pieces(s string, prose bool) iter.Seq2[string, bool] {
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

// inEmoji reports whether r is part of an emoji, and so should not be marked. A warning on every heart
// would teach people to ignore warnings.
func inEmoji(previous, r rune) bool {
	const presentation, joiner = '\ufe0f', '\u200d'
	symbol := previous > unicode.MaxASCII && unicode.In(previous, unicode.So, unicode.Sk)
	return r == presentation && symbol || r == joiner && (symbol || previous == presentation)
}

// Line returns s as one line of plain text, with its invisible characters named in brackets.
func Line(s string) string {
	var b strings.Builder
	for piece, hidden := range Pieces(s, false) {
		if hidden {
			piece = "[" + piece + "]"
		}
		b.WriteString(piece)
	}
	return b.String()
}
