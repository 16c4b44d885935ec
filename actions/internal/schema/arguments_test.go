package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/assent/assent/approval"
)

func nested(levels int) string {
	return `{"a":` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + "}"
}

func TestAmbiguousArgumentsAreRefused(t *testing.T) {
	for input, want := range map[string]string{
		`{"amount": 1, "amount": 9000}`:    "invalid_input .*duplicate.*/amount",
		`{"a": [{"b": 1, "\u0062": 2}]}`:   "invalid_input .*duplicate.*/a/0/b",
		`{"amount": 1, "AMOUNT": 9000}`:    "invalid_input .*differ only in case",
		`{"a": {"sku": 1, "ſ\u212au": 2}}`: "invalid_input .*differ only in case",
		"{\"a\": \"\xff\"}":                "invalid_input .*UTF-8",
		`{"a": "\ud800"}`:                  "invalid_input .*surrogate",
		`{"a": 1} {"a": 2}`:                "invalid_input .*one JSON object",
		`["a"]`:                            "invalid_input .*one JSON object",
		`{"a": [1, `:                       "invalid_input .*not strict JSON",
		`{"a": 1e1000}`:                    "limit_exceeded .*3 digits in its exponent",
		`{"a": [` + strings.Repeat("0,", maxValues) + `0]}`: "limit_exceeded .*100000 values",
		nested(65):                               "limit_exceeded .*64 levels",
		`{"a":` + strings.Repeat("1", 257) + `}`: "limit_exceeded .*256 characters",
	} {
		_, err := ParseArguments([]byte(input))
		if got := fmt.Sprint(approval.CodeOf(err), " ", err); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%.60s: got %s, want %s", input, got, want)
		}
	}
}

func canonical(t *testing.T, input []byte) (string, error) {
	object, err := ParseArguments(input)
	if err != nil {
		return "", err
	}
	data, err := approval.Encode(object)
	if err != nil {
		t.Fatal(err)
	}
	return string(data), nil
}

func TestEqualArgumentsHaveEqualBytesAndNumbersKeepTheirDigits(t *testing.T) {
	for input, want := range map[string]string{
		` { "b": [true, null], "a": "\u00e9<" } `:    `{"a":"é<","b":[true,null]}`,
		`{"n": [9007199254740993, 12.50, -0, 1E+2]}`: `{"n":[9007199254740993,12.50,-0,1E+2]}`,
		"":         "{}",
		nested(64): nested(64),
	} {
		got, err := canonical(t, []byte(input))
		if got != want {
			t.Errorf("%s: got %s and %v, want %s", input, got, err, want)
		}
	}
}

func FuzzArgumentsMeanWhatAnotherParserReads(f *testing.F) {
	f.Add(`{"a": [1.50, "\u202e", {"b": null}], "c": false}`)
	f.Fuzz(func(t *testing.T, input string) {
		got, err := ParseArguments([]byte(input))
		if err != nil && approval.CodeOf(err) == "" {
			t.Fatalf("the refusal has no code: %v", err)
		}
		if len(got) == 0 {
			return
		}
		var want map[string]any
		dec := json.NewDecoder(strings.NewReader(input))
		dec.UseNumber()
		if err := dec.Decode(&want); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v; encoding/json reads %v, %v", got, want, err)
		}
	})
}
