// Package clip shortens text for messages. Package actions exports the function as actions.Clip.
package clip

import (
	"fmt"
	"unicode/utf8"
)

// Text shortens s to at most n characters. If any are cut, the last is an ellipsis.
func Text(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return fmt.Sprintf("%.*s…", n-1, s)
}
