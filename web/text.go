package web

import (
	"context"
	"html"
	"io"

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
			piece = html.EscapeString(piece)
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

// visibleText returns text with its invisible characters spelled out, for places that take no markup.
func visibleText(s string) string { return legible.Line(s) }
