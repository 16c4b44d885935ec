package schema

import (
	"fmt"
	"testing"

	"github.com/assent/assent/actions/expr"
)

func TestLabelsComeFromTitlesWithTheRequiredFieldsFirst(t *testing.T) {
	s, err := Compile([]byte(`{
		"required": ["to", "lines"],
		"properties": {
			"amount": {"title": " The\namount "}, "note": {}, "absent": {"title": "Absent"}, "to": {}, "a.b": {"title": "Dotted"},
			"lines": {"items": {"$ref": "#/$defs/line"}},
			"payee": {"anyOf": [{"properties": {"id": {"title": "Person"}}}, {"properties": {"id": {"title": "Company"}}}]}
		},
		"$defs": {"line": {"title": "Line", "properties": {"sku": {"title": "Article"}, "parts": {"items": {"$ref": "#/$defs/line"}}}}}
	}`))
	if err != nil {
		t.Fatal(err)
	}
	arguments, _ := expr.Decode([]byte(`{"amount": 1, "note": "", "to": "Ada", "a.b": 1, "payee": {"id": 1}, "lines": [{"sku": 1}, {"sku": 2, "parts": [{"sku": 3}]}]}`))
	const want = "[{to } {lines } {lines.sku Article} {lines.parts.sku Article} {amount The amount}]"
	if got := fmt.Sprint(s.Labels(arguments)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
