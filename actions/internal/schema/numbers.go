package schema

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// JSON can spell one number in many ways, and a model may choose another when it retries.

// canonicalNumber rewrites a number as its significant digits and an exponent: 12.50 is 125e-1. It returns any
// other leaf unchanged.
func canonicalNumber(leaf any) (any, error) {
	n, ok := leaf.(json.Number)
	if !ok {
		return leaf, nil
	}
	mantissa, exponent, _ := strings.Cut(strings.ToLower(string(n)), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	power, _ := strconv.Atoi(exponent)
	value, ok := new(big.Int).SetString(digits, 10)
	if !ok { // nothing but zeros
		return json.Number("0"), nil
	}
	return json.Number(fmt.Sprintf("%ve%d", value, power+len(whole)-len(digits))), nil
}

// plainIntegers respells 7.0 and 7e0 as 7 wherever the schema asks for an integer, as rules and APIs expect.
func plainIntegers(schema *jsonschema.Schema, value any) any {
	if schema == nil {
		return value
	}
	switch v := plainIntegers(schema.Ref, value).(type) {
	case map[string]any:
		for key := range v {
			v[key] = plainIntegers(schema.Properties[key], v[key])
		}
		return v
	case []any:
		for i := range v {
			v[i] = plainIntegers(schema.Items2020, v[i])
		}
		return v
	case json.Number:
		if types := typesOf(schema); slices.Contains(types, "integer") && !slices.Contains(types, "number") {
			if n, ok := new(big.Rat).SetString(string(v)); ok && n.IsInt() && n.Num().IsInt64() {
				return json.Number(n.RatString())
			}
		}
		return v
	default:
		return v
	}
}
