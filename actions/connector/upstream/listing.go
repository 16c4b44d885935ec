package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

const maxTools, maxName = 1000, 128

// tool is a tool's definition: whatever bears on what a call does, or on what a person takes it to do.
type tool struct {
	Name         string          `json:"name"`
	Title        string          `json:"title"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
	Annotations  json.RawMessage `json:"annotations"`

	digest string
}

func (t tool) claimsReadOnly() bool {
	var hints mcp.ToolAnnotations
	return json.Unmarshal(t.Annotations, &hints) == nil && hints.ReadOnlyHint
}

// listing is the tools that a server has at one moment.
type listing struct {
	tools map[string]tool
	// leftOut says why each of the others cannot be used.
	leftOut []string
}

// list returns the tools. All the pages together may be as large as one message.
func (s *session) list(ctx context.Context) (listing, error) {
	var items []json.RawMessage
	size := 0
	for cursor, pages := "", 0; ; pages++ {
		out, err := s.link.observe(ctx, "tools/list", func(ctx context.Context) error {
			_, err := s.client.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			return err
		})
		if out.result == nil {
			return listing{}, cmp.Or(err, errNoResult)
		}
		size += len(out.result)
		if size > s.link.limit {
			return listing{}, errTooLarge
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if err := json.Unmarshal(out.result, &page); err != nil {
			return listing{}, err
		}
		items = append(items, page.Tools...)
		cursor = page.NextCursor
		if len(items) > maxTools || pages > maxTools {
			return listing{}, fmt.Errorf("it has more than the limit of %d tools", maxTools)
		}
		if cursor == "" {
			return newListing(items), nil
		}
	}
}

func newListing(items []json.RawMessage) listing {
	l := listing{tools: map[string]tool{}}
	var duplicates []string
	for _, item := range items {
		var t tool
		if err := json.Unmarshal(item, &t); err != nil || t.Name == "" || len(t.Name) > maxName {
			l.leftOut = append(l.leftOut, fmt.Sprintf("%q is left out: it needs a name of 1 to %d bytes, and text for its description", actions.Clip(t.Name, 60), maxName))
			continue
		}
		if t.InputSchema == nil || string(t.InputSchema) == "null" {
			t.InputSchema = json.RawMessage(`{"properties":{}}`)
		}
		// Decoded and encoded again, so that the order of keys makes no difference.
		data, _ := approval.Encode(t)
		value, _ := expr.Decode(data)
		data, _ = approval.Encode(value)
		t.digest = fmt.Sprintf("%x", sha256.Sum256(data))
		if earlier, ok := l.tools[t.Name]; ok && earlier.digest != t.digest {
			duplicates = append(duplicates, t.Name)
		}
		l.tools[t.Name] = t
	}
	slices.Sort(duplicates)
	for _, name := range slices.Compact(duplicates) {
		delete(l.tools, name)
		l.leftOut = append(l.leftOut, fmt.Sprintf("%q is left out: two different tools have that name", name))
	}
	return l
}
