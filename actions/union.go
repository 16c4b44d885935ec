package actions

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
)

// Some hosts refuse every tool if one has these at the top of its schema.
var notAtTheTop = []string{"$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const"}

// forHosts returns a schema as one plain object, for agents to read. It allows more than the
// original, against which arguments are still checked.
func forHosts(root map[string]any, closed bool) (json.RawMessage, error) {
	top, shown := shapeOf(root, root, map[string]shape{}), maps.Clone(root)
	for _, key := range notAtTheTop {
		delete(shown, key)
	}
	properties := map[string]any{}
	for name, variants := range top.properties {
		if properties[name] = variants[0]; len(variants) > 1 {
			properties[name] = map[string]any{"anyOf": variants}
		}
	}
	shown["properties"] = properties
	if len(top.required) > 0 {
		shown["required"] = top.required
	}
	if closed && !top.patterned {
		shown["additionalProperties"] = false
	}
	if len(top.forms) > 0 {
		description, _ := root["description"].(string)
		shown["description"] = strings.TrimSpace(description + " Give the arguments of one of these forms: " + strings.Join(top.forms, " or ") + ".")
	}
	return approval.Encode(shown)
}

// shape is what a schema, with its references and branches, says of an object's keys.
type shape struct {
	// properties has each different schema that is given for a key.
	properties map[string][]any
	required   []string
	// forms describe the alternatives.
	forms []string
	// patterned is set if keys can be declared in some other way too.
	patterned bool
}

// shapeOf keeps the shape of each reference in byRef, since references can form a circle.
func shapeOf(root, s map[string]any, byRef map[string]shape) shape {
	own := shape{properties: map[string][]any{}, patterned: s["patternProperties"] != nil || s["if"] != nil || s["dependentSchemas"] != nil}
	properties, _ := s["properties"].(map[string]any)
	for name, property := range properties {
		if property == true { // which some clients refuse here
			property = map[string]any{}
		}
		if property != false {
			own.properties[name] = []any{property}
		}
	}
	required, _ := s["required"].([]any)
	for _, name := range required {
		own.required = append(own.required, fmt.Sprint(name))
	}
	if ref, ok := s["$ref"].(string); ok {
		if _, begun := byRef[ref]; !begun {
			byRef[ref] = shape{}
			byRef[ref] = shapeOf(root, referent(root, ref), byRef)
		}
		own.add(byRef[ref])
	}
	for _, part := range subschemas(s, "allOf") {
		own.add(shapeOf(root, part, byRef))
	}
	for _, key := range []string{"anyOf", "oneOf"} {
		var common []string
		for path, branch := range subschemas(s, key) {
			b := shapeOf(root, branch, byRef)
			if path[len(path)-1] == "1" {
				common = b.required
			}
			common = slices.DeleteFunc(slices.Clone(common), func(name string) bool { return !slices.Contains(b.required, name) })
			b.forms, b.required = []string{b.form()}, nil
			own.add(b)
		}
		own.add(shape{required: common})
	}
	return own
}

func (s *shape) add(other shape) {
	for name, variants := range other.properties {
		s.properties[name] = union(s.properties[name], variants)
	}
	s.required, s.forms, s.patterned = union(s.required, other.required), union(s.forms, other.forms), s.patterned || other.patterned
}

// form lists a branch's keys, as in {kind: "mail", to, cc?}.
func (s shape) form() string {
	var keys []string
	for _, name := range union(s.required, slices.Sorted(maps.Keys(s.properties))) {
		key := name
		if !slices.Contains(s.required, name) {
			key += "?"
		}
		if variants := s.properties[name]; len(variants) == 1 {
			property, _ := variants[0].(map[string]any)
			fixed := property["const"]
			if fixed == nil {
				fixed = property["enum"]
			}
			if value, _ := approval.Encode(fixed); fixed != nil {
				key += ": " + Clip(string(value), 60)
			}
		}
		keys = append(keys, key)
	}
	return "{" + strings.Join(keys, ", ") + "}"
}

func union[T any](a, b []T) []T {
	a = slices.Clone(a)
	for _, item := range b {
		if !slices.ContainsFunc(a, func(had T) bool { return reflect.DeepEqual(had, item) }) {
			a = append(a, item)
		}
	}
	return a
}
