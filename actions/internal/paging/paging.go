// Package paging cuts JSON that is too large for one reply to an agent into pages.
package paging

import (
	"encoding/json"
	"strconv"
	"unicode/utf8"

	"github.com/assent/assent/approval"
)

// Small and Large are the most bytes of result in a reply: by default, and when the agent asks for more.
const (
	Small = 8 << 10
	Large = 32 << 10
)

// ErrCursor refuses a cursor that names no page.
var ErrCursor = approval.Errorf(approval.CodeInvalidInput, "The cursor is not one that this tool returned.").
	Then("Give next_cursor unchanged, or leave the cursor out to start over.")

// Page is a piece of some JSON.
type Page struct {
	Truncated  bool `json:"truncated"`
	TotalBytes int  `json:"total_bytes"`
	// Text, joined with that of the other pages, is the whole JSON.
	Text       string `json:"text"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// Text returns whole if it fits in size bytes, and else its Page from byte offset on.
// The cursor for the next page, if there is one, starts with prefix.
func Text(whole json.RawMessage, offset, size int, prefix string) (_ json.RawMessage, nextCursor string) {
	return cut(whole, offset, size, func(end int) string { return prefix + strconv.Itoa(end) })
}

// Start returns whole if it fits in size bytes, and else its first Page, with no cursor.
func Start(whole json.RawMessage, size int) json.RawMessage {
	page, _ := cut(whole, 0, size, func(int) string { return "" })
	return page
}

func cut(whole json.RawMessage, offset, size int, cursorAt func(end int) string) (_ json.RawMessage, nextCursor string) {
	if offset == 0 && len(whole) <= size {
		return whole, ""
	}
	page := Page{Truncated: true, TotalBytes: len(whole)}
	// Escaping makes text longer, by an amount that only trying can tell.
	for n := size; ; n = n * 9 / 10 {
		end := min(offset+n, len(whole))
		for end < len(whole) && !utf8.RuneStart(whole[end]) {
			end--
		}
		page.Text, page.NextCursor = string(whole[offset:end]), ""
		if end < len(whole) {
			page.NextCursor = cursorAt(end)
		}
		data, _ := approval.Encode(page)
		if len(data) <= size {
			return data, page.NextCursor
		}
	}
}
