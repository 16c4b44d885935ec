package actions

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

const maxForeignSchema = 256 << 10

// foreignSchema adopts a schema of any draft from 4 on. It is rewritten as 2020-12, which is all
// that some hosts take, and which can close an object across references and branches.
func foreignSchema(source []byte) (*Schema, error) {
	if len(source) > maxForeignSchema {
		return nil, errors.New("it is larger than the limit of 256 KiB")
	}
	doc, _ := expr.Decode(source)
	root, ok := doc.(map[string]any)
	if types, _ := root["type"].([]any); !ok || root["type"] != nil && root["type"] != "object" && !slices.Contains(types, "object") {
		return nil, errors.New("it does not describe an object")
	}
	upgrade(root)
	root["type"] = "object"
	shown, _ := mapLeaves(root, func(leaf any) (any, error) { return leaf, nil })
	if err := (closer{root: root}).walk(root, true, true); err != nil {
		return nil, err
	}
	closed, err := approval.Encode(root)
	if err != nil {
		return nil, err
	}
	schema, err := CompileSchema(closed)
	if err != nil {
		return nil, err
	}
	schema.foreign = true
	schema.Source, err = forHosts(shown.(map[string]any), root["additionalProperties"] == false || root["unevaluatedProperties"] == false)
	return schema, err
}

var anchorID = regexp.MustCompile(`^#([A-Za-z][\w.-]*)?`)

// upgrade goes by a keyword's shape, since many schemas name no draft, or the wrong one.
func upgrade(s map[string]any) {
	maps.DeleteFunc(s, func(key string, value any) bool { return value == nil && key != "default" && key != "const" })
	rename := func(from, to string) {
		if value, ok := s[from]; ok {
			s[to] = value
			delete(s, from)
		}
	}
	if _, ok := s["id"].(string); ok {
		rename("id", "$id")
	}
	if match := anchorID.FindStringSubmatch(fmt.Sprint(s["$id"])); match != nil {
		if delete(s, "$id"); match[1] != "" {
			s["$anchor"] = match[1]
		}
	}
	rename("$recursiveRef", "$ref")
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if strict, ok := s[exclusive].(bool); ok {
			if delete(s, exclusive); strict {
				rename(bound, exclusive)
			}
		}
	}
	if _, tuple := s["items"].([]any); tuple {
		rename("items", "prefixItems")
		rename("additionalItems", "items")
	}
	dependencies, _ := s["dependencies"].(map[string]any)
	for name, dependency := range dependencies {
		if _, names := dependency.([]any); names {
			member(s, "dependentRequired")[name] = dependency
		} else {
			member(s, "dependentSchemas")[name] = dependency
		}
	}
	if kind, ok := s["type"].(string); ok && kind != "null" && s["nullable"] == true { // as OpenAPI has it
		s["type"] = []any{kind, "null"}
	}
	declareRequired(s)
	// x-mcp-header is for the call to the schema's owner, not for the call to Assent.
	for _, key := range []string{"$schema", "$recursiveAnchor", "additionalItems", "dependencies", "nullable", "contentSchema", "x-mcp-header"} {
		delete(s, key)
	}
	for key := range s {
		for _, sub := range subschemas(s, key) {
			upgrade(sub)
		}
	}
}

// declareRequired keeps closing from refusing a key that is required, but not listed.
func declareRequired(s map[string]any) {
	required, ok := s["required"].([]any)
	if !ok {
		delete(s, "required")
	}
	properties, lists := s["properties"].(map[string]any)
	for _, name := range required {
		if name := fmt.Sprint(name); lists && s["additionalProperties"] == nil && properties[name] == nil {
			properties[name] = map[string]any{}
		}
	}
}

// member returns the object under a key, which it makes if there is none.
func member(s map[string]any, key string) map[string]any {
	object, ok := s[key].(map[string]any)
	if !ok {
		object = map[string]any{}
		s[key] = object
	}
	return object
}
