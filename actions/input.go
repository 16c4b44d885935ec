package actions

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// The keywords and formats of JSON Schema 2020-12. A validator ignores all others, so a typo
// would silently switch off a bound.
var (
	// Subschemas under these describe a value inside the current one.
	inside = strings.Fields("properties patternProperties additionalProperties unevaluatedProperties items prefixItems unevaluatedItems")
	// Subschemas under these say more about the current value, or about whichever refers to them.
	alongside = strings.Fields("allOf anyOf oneOf then else dependentSchemas $defs definitions")
	// Subschemas under these are questions, whose answers closing would change.
	tests    = strings.Fields("if not contains propertyNames")
	byName   = strings.Fields("properties patternProperties dependentSchemas $defs definitions")
	keywords = slices.Concat(inside, alongside, tests, strings.Fields(`$schema $ref $comment title description default examples
		deprecated type enum const format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
		minItems maxItems uniqueItems minContains maxContains required dependentRequired minProperties maxProperties
		contentEncoding contentMediaType readOnly writeOnly`))
	formats = strings.Fields(`date date-time time duration email hostname ipv4 ipv6 uri uri-reference iri iri-reference
		uri-template uuid json-pointer relative-json-pointer regex`)
)

// inputSchema checks and closes a schema that the operator wrote.
func inputSchema(source json.RawMessage) (*Schema, error) {
	root, err := parseArguments(source)
	if err != nil {
		return nil, errors.New("expected a JSON Schema, such as {type: object, properties: {order: {type: string}}}")
	}
	for _, key := range []string{"allOf", "anyOf", "oneOf", "$ref"} {
		if root[key] != nil {
			return nil, Mistakef(key, "some MCP hosts refuse this at the top of a schema; list the arguments under properties")
		}
	}
	if draft, ok := root["$schema"].(string); ok && !strings.Contains(draft, "/2020-12/") {
		return nil, Mistakef("$schema", "the schema is read as draft 2020-12; remove this line")
	}
	if root["type"] != nil && root["type"] != "object" {
		return nil, Mistakef("type", "a tool's arguments are an object; write type: object")
	}
	if root["type"] = "object"; root["properties"] == nil {
		root["properties"] = map[string]any{}
	}
	if err := (closer{root: root, strict: true}).walk(root, true, true); err != nil {
		return nil, err
	}
	if _, ok := root["properties"].(map[string]any); !ok {
		return nil, Mistakef("properties", "expected each argument's name with its schema")
	}
	closed, err := approval.Encode(root)
	if err != nil {
		return nil, err
	}
	schema, err := CompileSchema(closed)
	if err != nil {
		return nil, err
	}
	for name, property := range schema.compiled.Properties {
		if property.Default != nil && property.Validate(*property.Default) != nil {
			return nil, &Mistake{Key: []string{"properties", name, "default"}, Problem: "it does not fit the argument's own schema; if it is text, put it in quotes"}
		}
	}
	return schema, nil
}

// closer makes a schema refuse undeclared keys, wherever it lists properties and does not ask for more.
type closer struct {
	root map[string]any
	// strict refuses what would check nothing.
	strict bool
}

// walk closes schema if it is whole: all that there is to say about some value.
func (c closer) walk(schema map[string]any, whole, mayClose bool) error {
	for _, key := range slices.Sorted(maps.Keys(schema)) {
		switch format, _ := schema[key].(string); {
		case !c.strict:
		case !slices.Contains(keywords, key) && !strings.HasPrefix(key, "x-"):
			return &Mistake{Key: []string{key}, Problem: "JSON Schema has no such keyword, so it would check nothing; mend its spelling, or its indentation"}
		case key == "format" && !slices.Contains(formats, format):
			return Mistakef(key, "there is no such format; use a pattern, or one of: %s", strings.Join(formats, ", "))
		}
		for path, sub := range subschemas(schema, key) {
			if err := c.walk(sub, slices.Contains(inside, key), mayClose && !slices.Contains(tests, key)); err != nil {
				return under(err, path...)
			}
		}
	}
	asksForMore := schema["additionalProperties"] != nil || schema["unevaluatedProperties"] != nil
	switch {
	case !whole || !mayClose || asksForMore:
	case c.listsElsewhere(schema, map[string]bool{}):
		schema["unevaluatedProperties"] = false
	case schema["properties"] != nil:
		schema["additionalProperties"] = false
		required, _ := schema["required"].([]any)
		for _, name := range required {
			if _, listed := expr.At(schema["properties"], []string{fmt.Sprint(name)}); !listed && schema["patternProperties"] == nil && c.strict {
				return Mistakef("required", "%v is not under properties, so it could never be given; add it there", name)
			}
		}
	}
	return nil
}

// listsElsewhere reports whether a reference or a branch lists properties for the same value.
func (c closer) listsElsewhere(schema map[string]any, followed map[string]bool) bool {
	var parts []map[string]any
	for _, key := range alongside[:slices.Index(alongside, "$defs")] {
		for _, sub := range subschemas(schema, key) {
			parts = append(parts, sub)
		}
	}
	if ref, ok := schema["$ref"].(string); ok && !followed[ref] {
		followed[ref] = true
		parts = append(parts, referent(c.root, ref))
	}
	return slices.ContainsFunc(parts, func(sub map[string]any) bool { return sub["properties"] != nil || c.listsElsewhere(sub, followed) })
}

// referent returns the schema that a $ref points at within root, or nil.
func referent(root map[string]any, ref string) map[string]any {
	_, pointer, _ := strings.Cut(ref, "#")
	pointer, _ = url.PathUnescape(pointer)
	target, _ := expr.At(root, slices.Collect(jsontext.Pointer(pointer).Tokens()))
	schema, _ := target.(map[string]any)
	return schema
}

// subschemas yields the schemas under one keyword, each with its path.
func subschemas(schema map[string]any, key string) iter.Seq2[[]string, map[string]any] {
	return func(yield func([]string, map[string]any) bool) {
		found := map[string]any{}
		switch value := schema[key].(type) {
		case []any:
			for i, item := range value {
				found[strconv.Itoa(i+1)] = item
			}
		case map[string]any:
			if found = value; !slices.Contains(byName, key) {
				found = map[string]any{"": value}
			}
		}
		if !slices.Contains(slices.Concat(inside, alongside, tests), key) {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(found)) {
			if sub, ok := found[name].(map[string]any); ok && !yield(slices.DeleteFunc([]string{key, name}, func(s string) bool { return s == "" }), sub) {
				return
			}
		}
	}
}

// argumentNames returns the action's own arguments, or nil if it takes others too.
func (s *Schema) argumentNames() []string {
	if s.compiled.AdditionalProperties != false || len(s.compiled.PatternProperties) > 0 {
		return nil
	}
	return append([]string{}, slices.Sorted(maps.Keys(s.compiled.Properties))...)
}
