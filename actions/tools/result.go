package tools

import (
	"encoding/json"
	"strconv"
	"unicode/utf8"

	"github.com/assent/assent/approval"
)

// The most bytes of result in a reply: by default, and when the agent pages through it.
const smallPage, largePage = 8 << 10, 32 << 10

// resultPage is a piece of a result, or of edited arguments, that is too large for one reply.
type resultPage struct {
	Truncated  bool `json:"truncated"`
	TotalBytes int  `json:"total_bytes"`
	// Text, joined with that of the other pages, is the result as JSON.
	Text       string `json:"text"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// resultOf returns the only step's result, or else the steps' results by name.
func resultOf(s approval.Snapshot) (_ json.RawMessage, artifacts []artifact) {
	if len(s.Results) == 1 {
		result := takeArtifacts(s.Results[0], &artifacts)
		return result, artifacts
	}
	byName := map[string]json.RawMessage{}
	for i, result := range s.Results {
		if result != nil {
			byName[s.Steps[i].Name] = takeArtifacts(result, &artifacts)
		}
	}
	if len(byName) == 0 {
		return nil, nil
	}
	data, _ := approval.Encode(byName) // the parts were valid JSON when they were stored
	return data, artifacts
}

// addResult sets the result from byte offset on, in at most size bytes.
func (r *Reply) addResult(s approval.Snapshot, offset, size int) {
	whole, artifacts := resultOf(s)
	r.Artifacts = nil
	if offset == 0 {
		r.Artifacts = artifacts
	}
	var cursor string
	r.Result, cursor = pageOf(whole, offset, size, "")
	r.offerPage(s.ID, cursor, "Only if you need more of the result.")
}

// pageOf returns whole if it fits in size bytes, and else its resultPage from byte offset on.
// The cursor for the next page, if there is one, starts with prefix.
func pageOf(whole json.RawMessage, offset, size int, prefix string) (_ json.RawMessage, nextCursor string) {
	if offset == 0 && len(whole) <= size {
		return whole, ""
	}
	page := resultPage{Truncated: true, TotalBytes: len(whole)}
	// Escaping makes text longer, by an amount that only trying can tell.
	for n := size; ; n = n * 9 / 10 {
		end := min(offset+n, len(whole))
		for end < len(whole) && !utf8.RuneStart(whole[end]) {
			end--
		}
		page.Text, page.NextCursor = string(whole[offset:end]), ""
		if end < len(whole) {
			page.NextCursor = prefix + strconv.Itoa(end)
		}
		data, _ := approval.Encode(page)
		if len(data) <= size {
			return data, page.NextCursor
		}
	}
}

// offerPage adds the call for the page at a cursor to the next actions, unless the cursor is empty.
func (r *Reply) offerPage(id, cursor, when string) {
	if cursor != "" {
		next := nextAction{Tool: getName, When: when}
		next.Arguments.RequestID, next.Arguments.Cursor = id, cursor
		r.NextActions = append(r.NextActions, next)
	}
}
