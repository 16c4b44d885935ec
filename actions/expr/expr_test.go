package expr

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const arguments = `{"price": 19.90, "count": 3, "id": 9007199254740993, "huge": 123456789012345678901234567890,
	"name": "${{ args.count }}", "tags": ["a", "b"], "none": null}`

// evaluate returns a template's value as JSON, or its error.
func evaluate(t *testing.T, source string) string {
	scope, err := NewScope(map[string][]string{"args": strings.Fields("price count id huge name tags none long absent")})
	if err != nil {
		t.Fatal(err)
	}
	template, err := scope.Template(source)
	if err != nil {
		return "mistake: " + err.Error()
	}
	args, _ := Decode([]byte(arguments))
	args.(map[string]any)["long"] = strings.Repeat("x", 200_000)
	value, err := template.Value(func(p Part) (any, error) { return p.Expr.Eval(Vars{"args": args}) }, nil)
	if err != nil {
		return "failure: " + err.Error()
	}
	data, _ := json.Marshal(value)
	return string(data)
}

func TestValuesKeepTheirTypeAndTheirDigits(t *testing.T) {
	for source, want := range map[string]string{
		`${{ args.price }}`:                        `19.90`,
		`${{ args["huge"] }}`:                      `123456789012345678901234567890`,
		`${{ args.id + 2 }}`:                       `9007199254740995`,
		`${{ args.price }} EUR`:                    `"19.90 EUR"`,
		`${{args.count}}${{ args.tags[1] }}`:       `"3b"`,
		`${{ args.tags }}`:                         `["a","b"]`,
		`${{ args.none }}`:                         `null`,
		`${{ args.price > args.count }}`:           `true`,
		`${{ {"a": {"b": args.count}} }}`:          `{"a":{"b":3}}`,
		`${{ "}}" }} ${{ "${{" }}`:                 `"}} ${{"`,
		`[${{ args.?absent }}]`:                    `"[]"`,
		`${{ args.?absent.orValue("default") }}`:   `"default"`,
		`${{ has(args.absent) }}`:                  `false`,
		`${{ "%.2f".format([args.price * 2.0]) }}`: `"39.80"`,
		`${{ [{"x": 1}].map(args, args.x) }}`:      `[1]`,
		`${{ args.tags.join("+").replace("a", "c") }} ${{ args.tags.join() }}`: `"c+b ab"`,
		`Hello ${{ args.name }}`: `"Hello ${{ args.count }}"`, // a value is never evaluated
	} {
		if got := evaluate(t, source); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestWhatCannotBeEvaluatedSaysWhy(t *testing.T) {
	hundred := "[" + strings.Repeat("1,", 99) + "1]"
	for source, want := range map[string][2]string{
		`${{ args.prise }}`:                                              {"mistake", `args has no "prise"; it has: price`},
		`${{ arg.price }}`:                                               {"mistake", "the variables here are args"},
		`${{ args.price`:                                                 {"mistake", "has no }}"},
		`${{ args.price + }}`:                                            {"mistake", "Syntax error"},
		`${{ steps.a.result.id + "x" }}`:                                 {"mistake", "can only be copied"},
		`${{ args.long.replace("x", args.long) }}`:                       {"failure", "16 MiB"},
		"${{ " + hundred + ".map(i, {'note': args.long}) }}":             {"failure", "16 MiB"},
		"${{ " + hundred + ".map(i, 'a').join(args.long).size() }}":      {"failure", "16 MiB"},
		"${{ '%s'.format([" + hundred + ".map(i, args.long)]).size() }}": {"failure", "16 MiB"},
		`${{ args.absent }}`:                                             {"failure", "no such key: absent"},
		`${{ args.huge > 1 }}`:                                           {"failure", "too many digits"},
		`${{ args.price / 0.0 }}`:                                        {"failure", "not a finite number"},
		`Tags: ${{ args.tags }}`:                                         {"failure", "cannot be made into text"},
		`${{ duration("1h") }}`:                                          {"failure", "convert it with string()"},
		fmt.Sprintf(`${{ %[1]s.all(a, %[1]s.all(b, %[1]s.all(c, a + b + c > 0))) }}`, hundred): {"failure", "cost limit"},
	} {
		if got := evaluate(t, source); !strings.HasPrefix(got, want[0]) || !strings.Contains(got, want[1]) {
			t.Errorf("%.60s: got %.200s, want %q", source, got, want)
		}
	}
}
