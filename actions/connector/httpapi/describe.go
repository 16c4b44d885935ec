package httpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

const (
	// A JSON body with more values or longer labels is shown only as its exact text, since
	// repeating its keys in every label could multiply its size.
	maxFacts = 1000
	maxLabel = 256

	maxSummaryTarget = 80
	maxSummaryField  = 40
	maxSummaryFields = 3
)

var (
	plainKey = regexp.MustCompile(`^[^.\[\]\s]+$`)
	money    = regexp.MustCompile(`(?i)amount|total|price|currency`)
	keyQuote = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

func describe(base *url.URL, args arguments, r request) (actions.Draft[request], error) {
	blocks := show("", []approval.Item{{Label: "Method", Value: r.Method}, {Label: "URL", Value: base.String() + r.Target}})
	blocks = append(blocks, show("Query", args.Query.items())...)

	fields := args.Form.items()
	blocks = append(blocks, show("Form body", fields)...)
	if args.JSON != nil {
		var body any
		if err := decode(args.JSON, &body); err != nil {
			return actions.Draft[request]{}, invalid("The json argument cannot be read: %v.", err)
		}
		var flat flattener
		whole := flat.add("", body)
		if fields = flat.items; whole {
			blocks = append(blocks, show("JSON body", fields)...)
		} else {
			fields = append(fields, approval.Item{}) // stands for the rest
		}
		if !whole || flat.nested {
			blocks = append(blocks, approval.Block{Kind: approval.CodeBlock, Label: "Exact JSON body", Text: r.Body})
		}
	}

	target := actions.Clip(base.EscapedPath()+args.Path+args.Query.suffix(), maxSummaryTarget)
	return actions.Draft[request]{
		Summary: fmt.Sprintf("%s %s to %s%s", r.Method, target, base.Host, highlights(fields)),
		Title:   r.Method + " request to " + base.Host,
		Blocks:  blocks,
		Input:   r,
	}, nil
}

// show makes facts of items. A fact is one line, so a value of several gets its own block.
func show(label string, items []approval.Item) []approval.Block {
	facts, texts := approval.Block{Kind: approval.FactsBlock, Label: label}, []approval.Block{}
	for _, item := range items {
		if strings.Contains(item.Value, "\n") {
			texts = append(texts, approval.Block{Kind: approval.TextBlock, Label: label + ": " + item.Label, Text: item.Value})
		} else {
			facts.Items = append(facts.Items, item)
		}
	}
	if facts.Items == nil {
		return texts
	}
	return slices.Insert(texts, 0, facts)
}

func (p parameters) items() []approval.Item {
	var items []approval.Item
	for _, name := range slices.Sorted(maps.Keys(p)) {
		for _, value := range p[name] {
			items = append(items, approval.Item{Label: name, Value: value})
		}
	}
	return items
}

// flattener turns JSON into items with labels such as items[0].sku.
type flattener struct {
	items  []approval.Item
	nested bool
}

// add reports whether all of value fitted.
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
	case s == "" || s[0] == '"' || s != strings.TrimSpace(s) || json.Valid([]byte(s)):
		return `"` + s + `"`
	}
	return s
}

// highlights picks a few short fields for the summary. Sums of money come first, outermost first.
func highlights(fields []approval.Item) string {
	var sums, others []approval.Item
	for _, field := range fields {
		// A field that holds ": " could pass for two.
		switch text := field.Label + field.Value; {
		case text == "" || len(text) > maxSummaryField || strings.Contains(text, ": ") || strings.Contains(text, "\n"):
		case money.MatchString(field.Label):
			sums = append(sums, field)
		default:
			others = append(others, field)
		}
	}
	slices.SortStableFunc(sums, func(a, b approval.Item) int { return strings.Count(a.Label, ".") - strings.Count(b.Label, ".") })
	var shown []string
	for _, field := range append(sums, others...)[:min(maxSummaryFields, len(sums)+len(others))] {
		shown = append(shown, field.Label+": "+field.Value)
	}
	if len(shown) == 0 {
		return ""
	} else if len(shown) < len(fields) {
		shown = append(shown, "…")
	}
	return " (" + strings.Join(shown, ", ") + ")"
}
