package web

import (
	"context"
	"html"
	"io"
	"strings"
	"unicode"

	"github.com/a-h/templ"

	"github.com/assent/assent/approval/legible"
)

// line shows one line of somebody else's text, with its invisible characters marked.
func line(s string) templ.Component { return markHidden(s, false) }

// prose is like line, for text that may have several lines.
func prose(s string) templ.Component { return markHidden(s, true) }

func markHidden(s string, prose bool) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		for piece, hidden := range legible.Pieces(s, prose) {
			piece = escapeWithBreaks(piece)
			if hidden {
				piece = "<mark>" + piece + "</mark>"
			}
			if _, err := io.WriteString(w, piece); err != nil {
				return err
			}
		}
		return nil
	})
}

// longestUnbroken is how many bytes may pass without a place to break the line. A browser's time to wrap a word
// grows with the square of its length, and is many seconds for an attachment's base64.
const longestUnbroken = 1000

// escapeWithBreaks returns a text as HTML, with places to break its very long words.
func escapeWithBreaks(text string) string {
	if len(text) <= longestUnbroken {
		return html.EscapeString(text)
	}
	var out strings.Builder
	written, wordStart := 0, 0
	for i, r := range text {
		if r == ' ' || r == '\n' {
			wordStart = i
		} else if i-wordStart >= longestUnbroken && !unicode.IsMark(r) {
			out.WriteString(html.EscapeString(text[written:i]) + "<wbr>")
			written, wordStart = i, i
		}
	}
	return out.String() + html.EscapeString(text[written:])
}

// visibleText returns text with its invisible characters spelled out, for places that take no markup.
func visibleText(s string) string { return legible.Line(s) }
