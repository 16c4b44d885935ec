package schema

import (
	"errors"
	"testing"

	"github.com/assent/assent/approval"
)

// schemaOf returns a schema whose one argument, a, is required.
func schemaOf(t *testing.T, argument string) *Schema {
	t.Helper()
	s, err := Compile([]byte(`{"required": ["a"], "properties": {"a": ` + argument + `}, "$defs": {"day": {"type": "string", "format": "date"}, "loop": {"anyOf": [{"$ref": "#/$defs/loop"}]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAPersonIsToldWhatToEnterAfterEachKindOfError(t *testing.T) {
	for _, c := range [][3]string{
		{`{"pattern": "^\\d+\\.\\d\\d$"}`, `"12,50"`, "Enter it in an accepted form, such as 12.34."},
		{`{"pattern": "^-?[0-9]{1,6}(\\.[0-9]{2})?$"}`, `"12,50"`, "Enter it in an accepted form, such as 12.34."},
		{`{"pattern": "^(pi|ch)_[A-Za-z0-9]{4,}$"}`, `"x"`, "Enter it in an accepted form, such as pi_abcd."},
		{`{"pattern": "^[A-Z]{3}$", "examples": ["euro", "EUR"]}`, `"x"`, "Enter it in an accepted form, such as EUR."},
		{`{"pattern": "^(?!0)\\d+$", "default": "7"}`, `"0"`, "Enter it in an accepted form, such as 7."},
		{`{"pattern": "^(?!0)\\d+$"}`, `"0"`, "It is not in an accepted form."},
		{`{"pattern": "^a{1000}$"}`, `"0"`, "It is not in an accepted form."},
		{`{"anyOf": [{"type": "null"}, {"type": "string", "format": "email"}]}`, `"x"`, "Enter an email address, such as ada@example.com."},
		{`{"anyOf": [{"type": "null"}, {"type": "integer"}]}`, `1.5`, "Enter a whole number, such as 12."},
		{`{"$ref": "#/$defs/day"}`, `"31.1.2026"`, "Enter a date, such as 2026-01-31."},
		{`{"enum": ["a", 2, "c"]}`, `"x"`, `Enter "a", 2 or "c".`},
		{`{"const": true}`, `false`, "Enter true."},
		{`{"minLength": 3}`, `"x"`, "Enter at least 3 characters. It has 1."},
		{`{"maxLength": 1}`, `"xyz"`, "Enter at most 1 character. It has 3."},
		{`{"minimum": 0.01}`, `0`, "Enter 0.01 or more."},
		{`{"maximum": 1000000}`, `1e7`, "Enter 1000000 or less."},
		{`{"exclusiveMinimum": 0}`, `0`, "Enter more than 0."},
		{`{"exclusiveMaximum": 5}`, `5`, "Enter less than 5."},
		{`{"multipleOf": 0.05}`, `0.12`, "Enter a multiple of 0.05."},
		{`{"minItems": 2}`, `[1]`, "Enter at least 2 items. It has 1."},
		{`{"maxItems": 1}`, `[1, 2]`, "Enter at most 1 item. It has 2."},
		{`{"uniqueItems": true}`, `[1, 2, 1]`, "Enter each item once. Items 1 and 3 are the same."},
		{`{"minProperties": 1}`, `{}`, "Enter at least 1 key. It has 0."},
		{`{"maxProperties": 0}`, `{"b": 1}`, "Enter at most 0 keys. It has 1."},
		{`{"items": {"required": ["sku", "count"]}}`, `[{"sku": 1, "count": 1}, {}]`, `In item 2: Add "sku" and "count".`},
		{`{"additionalProperties": false}`, `{"b": 1}`, `Remove "b".`},
		{`{"properties": {"b": false}}`, `{"b": 1}`, "In b: Remove it. It is not allowed here."},
		{`{"not": {"pattern": "^x"}}`, `"x"`, "This value is not accepted. Enter another."},
		{`{}`, "", "Enter a value. It cannot be left empty."},
	} {
		arguments := `{"a": ` + c[1] + `}`
		if c[1] == "" {
			arguments = "{}"
		}
		_, err := schemaOf(t, c[0]).Parse([]byte(arguments))
		if e, ok := errors.AsType[*approval.Error](err); !ok || e.Advice["a"] != c[2] {
			t.Errorf("%s for %s: got %#v, want %q", c[1], c[0], err, c[2])
		}
	}
}

func TestOnlyAnArgumentThatCannotHoldALineBreakIsOneLine(t *testing.T) {
	for argument, want := range map[string]bool{
		`{}`:                                                     false,
		`{"type": "string", "maxLength": 5}`:                     false,
		`{"pattern": "\\d+"}`:                                    false,
		`{"pattern": "^Dear"}`:                                   false,
		`{"pattern": "^[^<>]*$"}`:                                false,
		`{"pattern": "^[\\w\\s]+$"}`:                             false,
		`{"pattern": "^a$|b"}`:                                   false,
		`{"type": "array"}`:                                      false,
		`{"$ref": "#/$defs/loop"}`:                               false,
		`{"anyOf": [{"type": "null"}, {}]}`:                      false,
		`{"pattern": "^\\d+\\.\\d\\d$"}`:                         true,
		`{"pattern": "^.{1,80}$"}`:                               true,
		`{"type": ["integer", "null"]}`:                          true,
		`{"type": "string", "format": "email"}`:                  true,
		`{"anyOf": [{"type": "null"}, {"$ref": "#/$defs/day"}]}`: true,
	} {
		if got := schemaOf(t, argument).Argument("a").OneLine; got != want {
			t.Errorf("%s: got %v, want %v", argument, got, want)
		}
	}
}
