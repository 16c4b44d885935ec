package schema

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The keywords and formats of JSON Schema 2020-12. A validator ignores all others, so a typo
// would silently switch off a bound.
var (
	// childKeywords hold schemas for a value inside the current one.
	childKeywords = strings.Fields("properties patternProperties additionalProperties unevaluatedProperties items prefixItems unevaluatedItems")
	// sameValueKeywords hold schemas for the current value or, from $defs on, for whichever refers to them.
	sameValueKeywords = strings.Fields("allOf anyOf oneOf then else dependentSchemas $defs definitions")
	// testKeywords hold schemas that only test a value. Closing such a schema would change its answer.
	testKeywords = strings.Fields("if not contains propertyNames")
	// mapKeywords hold an object of schemas by name.
	mapKeywords = strings.Fields("properties patternProperties dependentSchemas $defs definitions")
	// keywords and formats are all that the operator may write.
	keywords = slices.Concat(childKeywords, sameValueKeywords, testKeywords, strings.Fields(`$schema $ref $comment title description default examples
		deprecated type enum const format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
		minItems maxItems uniqueItems minContains maxContains required dependentRequired minProperties maxProperties
		contentEncoding contentMediaType readOnly writeOnly`))
	formats = strings.Fields(`date date-time time duration email hostname ipv4 ipv6 uri uri-reference iri iri-reference
		uri-template uuid json-pointer relative-json-pointer regex`)
)

// subschemas yields the schemas under one keyword, each with its path.
func subschemas(schema map[string]any, key string) iter.Seq2[[]string, map[string]any] {
	return func(yield func([]string, map[string]any) bool) {
		if !slices.Contains(slices.Concat(childKeywords, sameValueKeywords, testKeywords), key) {
			return
		}
		found := map[string]any{}
		switch value := schema[key].(type) {
		case []any:
			for i, item := range value {
				found[strconv.Itoa(i+1)] = item
			}
		case map[string]any:
			found = value
			if !slices.Contains(mapKeywords, key) {
				found = map[string]any{"": value}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(found)) {
			path := []string{key}
			if name != "" {
				path = append(path, name)
			}
			if sub, ok := found[name].(map[string]any); ok && !yield(path, sub) {
				return
			}
		}
	}
}
