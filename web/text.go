package web

import (
	"context"
	"html"
	"io"

	"github.com/a-h/templ"

	"github.com/assent/assent/approval/legible"
)

// line shows one line of somebody else's text, with its invisible characters marked.
func line(s string) templ.Component { return marked(s, false) }

// prose is line for text that may have several.
func prose(s string) templ.Component { return marked(s, true) }

func marked(s string, prose bool) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		for piece, hidden := range legible.Pieces(s, prose) {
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
func spelledOut(s string) string { return legible.Line(s) }

func hasHidden(s string, prose bool) bool {
	for _, hidden := range legible.Pieces(s, prose) {
		if hidden {
			return true
		}
	}
	return false
}
