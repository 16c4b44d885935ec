package httpapi

import (
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/internal/fields"
	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

const maxSummaryTarget, maxSummaryField = 80, 40

// describe builds the draft that the approver sees.
func (c *client) describe(args arguments, r request) (actions.Draft[request], error) {
	blocks := itemBlocks("", []approval.Item{{Label: "Method", Value: r.Method}, {Label: "URL", Value: c.shownBase() + r.Target}})
	blocks = append(blocks, itemBlocks("Query", args.Query.items())...)

	items := args.Form.items()
	blocks = append(blocks, itemBlocks("Form body", items)...)
	if args.JSON != nil {
		body, err := expr.Decode(args.JSON)
		if err != nil {
			return actions.Draft[request]{}, invalid("The json argument cannot be read: %v.", err)
		}
		var nested bool
		items, nested = fields.Flatten(body)
		blocks = append(blocks, itemBlocks("JSON body", items)...)
		if nested {
			blocks = append(blocks, approval.Block{Kind: approval.CodeBlock, Label: "Exact JSON body", Text: r.Body})
		}
	}

	// The summary has the escaped path, in which no space lets it pass for the rest of the sentence.
	target := actions.Clip(c.shownPath+r.Target, maxSummaryTarget)
	decoded, _ := url.PathUnescape(args.Path) // which newRequest has checked
	return actions.Draft[request]{
		Summary: fmt.Sprintf("%s %s to %s%s", r.Method, target, c.base.Host, fields.Highlights(items, maxSummaryField)),
		Title:   r.Method + " request to " + c.base.Host,
		Blocks:  blocks,
		Targets: []string{decoded + args.Query.queryString()},
		Input:   r,
	}, nil
}

func itemBlocks(label string, items []approval.Item) []approval.Block {
	return fields.Show(label, items, approval.TextBlock)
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
