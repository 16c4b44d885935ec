package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
	"github.com/assent/assent/web/internal/jsonview"
)

// stepTitles returns a step's heading. If that is the operator's, it also returns the connector's title.
func stepTitles(step approval.PlanStep) (heading, mechanism string) {
	title, isNamed := strings.CutPrefix(step.Title, step.Name+" · ")
	switch {
	case step.Heading != "":
		return step.Heading, step.Title
	case isNamed:
		return legible.Words(step.Name), title
	default:
		return step.Title, ""
	}
}

// effectSize says how much a request's steps do, or returns "" if its plan does not say.
func effectSize(d approval.Dossier) string {
	var sizes []string
	steps := 0
	for i, step := range d.Plan.Steps {
		if d.Steps[i].Inherited {
			continue
		}
		steps++
		if step.Size != "" {
			sizes = append(sizes, step.Size)
		}
	}
	if steps > 1 {
		sizes = slices.Insert(sizes, 0, fmt.Sprint(steps, " steps"))
	}
	return strings.Join(sizes, " · ")
}

func factFields(items []approval.Item) (fields []jsonview.Field) {
	for _, item := range items {
		value := jsonview.NewText(item.Value)
		value.Verbatim = true
		fields = append(fields, jsonview.Field{Label: item.Label, Value: value})
	}
	return fields
}

func blockTable(b approval.Block) jsonview.Table {
	return jsonview.NewTable(*cmp.Or(b.Table, &approval.Table{}))
}
