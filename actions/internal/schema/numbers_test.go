package schema

import (
	"encoding/json"
	"testing"

	"github.com/assent/assent/approval"
)

func TestOnlyEqualNumbersShareASpelling(t *testing.T) {
	groups := map[any]int{}
	for i, equal := range [][]json.Number{
		{"0", "-0", "0.00", "0e9"},
		{"100", "1e2", "1.0E+2", "0.1e3"},
		{"-100"},
		{"10"},
		{"12.5", "12.50", "1250e-2"},
		{"0.05", "5e-2"},
		{"-0.05"},
		{"9007199254740993"},
		{"9007199254740992"},
	} {
		for _, n := range equal {
			spelling, _ := canonicalNumber(n)
			groups[spelling] = i
			if len(groups) != i+1 || !json.Valid([]byte(spelling.(json.Number))) {
				t.Fatalf("%s is spelled %s", n, spelling)
			}
		}
	}
}

func TestOnlyWhatIsDeclaredAnIntegerIsRespelled(t *testing.T) {
	schema, err := Compile([]byte(`{"$defs": {"id": {"type": "integer"}},
		"properties": {"ids": {"items": {"$ref": "#/$defs/id"}}, "price": {"type": "number"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	object, _ := schema.Parse([]byte(`{"ids": [7.0, 1e6], "price": 2.0, "other": 1e2}`))
	const want = `{"ids":[7,1000000],"other":1e2,"price":2.0}`
	if got, _ := approval.Encode(plainIntegers(schema.compiled, object)); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
