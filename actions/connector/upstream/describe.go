package upstream

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/internal/fields"
	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
)

const maxSummaryField = 72

var (
	// identifier matches the labels of values that say which thing a call is about.
	identifier = regexp.MustCompile(`(?i:(^|[._-])(ids?|paths?|file|url|uri|name|key|to|email|source|destination))(\[\d+\])?$|[a-z](Id|ID|Path|Name)$`)
	plainName  = regexp.MustCompile(`^[\w./-]+$`)
)

// schemaOutline is the part of a schema that the page uses. A part of another shape is ignored.
type schemaOutline struct {
	Required   []string `json:"required"`
	Properties map[string]struct {
		Default json.RawMessage `json:"default"`
	} `json:"properties"`
}

// describe builds the draft that the approver sees.
func (s *server) describe(t tool, arguments json.RawMessage) actions.Draft[input] {
	var schema schemaOutline
	_ = json.Unmarshal(t.InputSchema, &schema)
	value, _ := expr.Decode(arguments) // which the catalog encoded
	given, _ := value.(map[string]any)

	var items []approval.Item
	blocks := []approval.Block{{Kind: approval.TextBlock, Text: "It has no arguments."}}
	if len(given) > 0 {
		items = fields.Flatten(given)
		slices.SortStableFunc(items, func(a, b approval.Item) int { return schema.rank(a) - schema.rank(b) })
		blocks[0] = approval.Block{Kind: approval.JSONBlock, Text: string(arguments)}
	}
	if defaults := schema.defaults(given); defaults != "" {
		blocks = append(blocks, approval.Block{Kind: approval.JSONBlock, Label: "Not given, so left at the tool's default", Text: s.redact(defaults)})
	}
	if t.Description != "" {
		blocks = append(blocks, approval.Block{Kind: approval.TextBlock, Label: "What the server says of this tool", Text: s.redact(t.Description), Folded: true})
	}
	if bytes.Contains(arguments, []byte(secretPlaceholder)) {
		blocks = append(blocks, approval.Block{Kind: approval.WarningBlock, Text: "An argument holds " + secretPlaceholder + ", which Assent puts in place of a secret in what agents read. It would be sent as it stands, and could overwrite the real value."})
	}

	name := t.Name
	if !plainName.MatchString(name) { // so that it cannot pass for more of the sentence
		name = fmt.Sprintf("%q", name)
	}
	phrase := legible.Words(name)
	if phrase == name {
		phrase = "Call " + name
	}
	return actions.Draft[input]{
		Summary:  fmt.Sprintf("%s in %s%s", actions.Clip(phrase, 60), s.name, fields.Subject(items, maxSummaryField)),
		Title:    fmt.Sprintf("Call %s on %s", name, s.name),
		Size:     fields.Counts(given),
		Unpinned: true, // check looks only at the tool
		Blocks:   blocks,
		Targets:  target(t, items),
		Input:    input{t.Name, t.digest, arguments},
	}
}

// rank returns a sort key that puts the required arguments first, in the schema's order.
func (o schemaOutline) rank(item approval.Item) int {
	name := item.Label[:strings.IndexAny(item.Label+".", ".[")]
	return cmp.Or(slices.Index(o.Required, name)+1, len(o.Required)+1)
}

// defaults returns the default values of the arguments that were not given, as a JSON object, or "". They
// matter to an approver as much as arguments do: "recursive" may be on unless it is given.
func (o schemaOutline) defaults(given map[string]any) string {
	defaults := map[string]json.RawMessage{}
	for name, property := range o.Properties {
		_, isGiven := given[name]
		if !isGiven && property.Default != nil && string(property.Default) != "null" {
			defaults[name] = property.Default
		}
	}
	if len(defaults) == 0 {
		return ""
	}
	data, _ := approval.Encode(defaults) // which were decoded from JSON
	return string(data)
}

// target returns the call's target: the tool, with every argument that names its object. One name alone, such
// as a repository's, would match too much.
func target(t tool, items []approval.Item) []string {
	var names []string
	for _, item := range items {
		if identifier.MatchString(item.Label) {
			names = append(names, item.Value)
		}
	}
	if names == nil {
		return nil
	}
	return []string{t.Name + " " + strings.Join(names, " ")}
}
