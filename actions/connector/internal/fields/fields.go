// Package fields shows JSON to approvers as labelled values, for the httpapi and upstream connectors.
package fields

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/assent/assent/approval"
)

const (
	// JSON with more values or longer labels is shown only as its exact text, since
	// repeating its keys in every label could multiply its size.
	maxFacts = 1000
	maxLabel = 256

	maxSummaryFields = 3
)

var (
	plainKey   = regexp.MustCompile(`^[^.\[\]\s]+$`)
	moneyLabel = regexp.MustCompile(`(?i)amount|total|price|currency`)
	// fieldSeparator matches what could pass for the start of another field.
	fieldSeparator = regexp.MustCompile(`: |,.*:|[\pC\p{Zl}\p{Zp}]`)
	keyQuote       = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// Show returns the items as a block of facts. A fact is one line, so a value of several lines gets its own
// block, of the given kind.
func Show(label string, items []approval.Item, kind approval.BlockKind) []approval.Block {
	facts, texts := approval.Block{Kind: approval.FactsBlock, Label: label}, []approval.Block{}
	prefix := label
	if label != "" {
		prefix += ": "
	}
	for _, item := range items {
		if strings.Contains(item.Value, "\n") {
			texts = append(texts, approval.Block{Kind: kind, Label: prefix + item.Label, Text: item.Value})
		} else {
			facts.Items = append(facts.Items, item)
		}
	}
	if facts.Items == nil {
		return texts
	}
	return slices.Insert(texts, 0, facts)
}

// Flatten returns a decoded JSON value as items with labels such as items[0].sku, and whether any
// lies below the top. It returns none if they do not all fit, since some of them would mislead.
func Flatten(value any) (items []approval.Item, nested bool) {
	var f flattener
	if !f.add("", value) {
		return nil, true
	}
	return f.items, f.nested
}

type flattener struct {
	items  []approval.Item
	nested bool
}

// add appends the items of value, and reports whether all of them fitted.
func (f *flattener) add(label string, value any) bool {
	if len(f.items) == maxFacts || len(label) > maxLabel {
		return false
	}
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	if len(object)+len(list) == 0 {
		f.items = append(f.items, approval.Item{Label: cmp.Or(label, "(whole body)"), Value: literal(value)})
		return true
	}
	f.nested = f.nested || label != ""
	for _, key := range slices.Sorted(maps.Keys(object)) {
		child := label + `["` + keyQuote.Replace(key) + `"]`
		if plainKey.MatchString(key) {
			child = strings.TrimPrefix(label+"."+key, ".")
		}
		if !f.add(child, object[key]) {
			return false
		}
	}
	for i, item := range list {
		if !f.add(fmt.Sprintf("%s[%d]", label, i), item) {
			return false
		}
	}
	return true
}

// literal writes a value as JSON, except that a string is never escaped, and is quoted only where
// it could be misread: "1" is not 1.
func literal(value any) string {
	s, ok := value.(string)
	switch {
	case !ok:
		text, _ := json.Marshal(value) // it was decoded from JSON
		return string(text)
	case s == "" || s[0] == '"' || strings.TrimSpace(s) != s && !isMultiline(s) || json.Valid([]byte(s)):
		return `"` + s + `"`
	}
	return s
}

// isMultiline reports whether s is several lines that end as a file's do.
func isMultiline(s string) bool {
	body := strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r")
	return strings.Contains(body, "\n") && body == strings.TrimSpace(body)
}

// Highlights picks a few fields of at most maxField bytes for the summary. Sums of money come first, outermost first.
// If one of the outermost does not fit, there are none, or a small sum could stand in for a large one.
func Highlights(fields []approval.Item, maxField int) string {
	fields = slices.Clone(fields)
	rank := func(field approval.Item) int {
		if moneyLabel.MatchString(field.Label) {
			return strings.Count(field.Label, ".")
		}
		return maxLabel
	}
	slices.SortStableFunc(fields, func(a, b approval.Item) int { return rank(a) - rank(b) })
	var shown []string
	for _, field := range fields {
		text := field.Label + field.Value
		if len(shown) < maxSummaryFields && len(text) <= maxField && !fieldSeparator.MatchString(norm.NFKC.String(text)) {
			shown = append(shown, field.Label+": "+field.Value)
		} else if rank(field) == rank(fields[0]) && rank(field) < maxLabel {
			return ""
		}
	}
	if len(shown) == 0 {
		return ""
	}
	if len(shown) < len(fields) {
		shown = append(shown, "…")
	}
	return " (" + strings.Join(shown, ", ") + ")"
}
