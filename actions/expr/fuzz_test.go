package expr

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzTextInATemplateStaysText(f *testing.F) {
	f.Add(`}} ${{ args.value }}`)
	f.Add(`${{ {"a": {"b": 1}} }} ${{ steps.a.result.id }}`)
	scope, err := NewScope(map[string][]string{"args": {"value"}})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 1000 || !utf8.ValidString(text) {
			return
		}
		if template, err := scope.Template(text); err == nil && !strings.Contains(text, opening) && !template.Literal() {
			t.Fatalf("%q is read as %v", text, template)
		}
		// Once in an operator's quotes, and once as an agent's value.
		template, err := scope.Template("<${{ " + strconv.Quote(text) + " }}|${{ args.value }}>")
		if err != nil {
			t.Fatal(err)
		}
		got, err := template.Text(Vars{"args": map[string]any{"value": text}}, nil)
		if want := "<" + text + "|" + text + ">"; got != want {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	})
}
