package batchfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// schema is an action's input schema. It stays plain JSON, since a $ref can point at any part of it.
type schema map[string]any

func parseSchema(source json.RawMessage) (s schema, _ error) {
	if err := json.Unmarshal(source, &s); err != nil {
		return nil, fmt.Errorf("cannot read the action's input schema: %w", err)
	}
	return s, nil
}

// column returns the argument that a header names, in any letter case.
func (s schema) column(header string) (column, error) {
	properties, _ := s["properties"].(map[string]any)
	names := slices.Sorted(maps.Keys(properties))
	i := slices.Index(names, header)
	if i < 0 {
		i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, header) })
	}
	switch {
	case i >= 0:
		return column{names[i], s.formOf(properties[names[i]])}, nil
	case s["additionalProperties"] == false:
		return column{}, fmt.Errorf("the first row must name arguments, and %s is not one; the action takes %s", quote(header), strings.Join(names, ", "))
	}
	return column{header, s.formOf(s["additionalProperties"])}, nil
}

// formOf returns what a property may be.
func (s schema) formOf(property any) form {
	branches := s.branches(property, map[string]bool{})
	f := form{types: typesOf(branches)}
	var items []map[string]any
	for _, b := range branches {
		items = append(items, s.branches(b["items"], map[string]bool{})...)
	}
	f.itemTypes = typesOf(items)
	return f
}

// branches returns a subschema with all those that it refers to or chooses from. seen has the references followed so far.
func (s schema) branches(subschema any, seen map[string]bool) []map[string]any {
	object, ok := subschema.(map[string]any)
	if !ok {
		return nil
	}
	all := []map[string]any{object}
	if ref, ok := object["$ref"].(string); ok && !seen[ref] {
		seen[ref] = true
		all = append(all, s.branches(s.resolve(ref), seen)...)
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		for _, branch := range asList(object[keyword]) {
			all = append(all, s.branches(branch, seen)...)
		}
	}
	return all
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolve returns what a reference such as #/$defs/amount points at, or nil.
func (s schema) resolve(ref string) any {
	pointer, _ := url.PathUnescape(strings.TrimPrefix(ref, "#/"))
	var at any = map[string]any(s)
	for key := range strings.SplitSeq(pointer, "/") {
		if object, ok := at.(map[string]any); ok {
			at = object[pointerEscapes.Replace(key)]
			continue
		}
		i, err := strconv.Atoi(key)
		if err != nil || i < 0 || i >= len(asList(at)) {
			return nil
		}
		at = asList(at)[i]
	}
	return at
}

// typesOf returns the JSON types that some schemas name, or that their fixed values have.
func typesOf(branches []map[string]any) map[string]bool {
	types := map[string]bool{}
	for _, b := range branches {
		for _, name := range asList(b["type"]) {
			types[fmt.Sprint(name)] = true
		}
		for _, value := range slices.Concat(asList(b["enum"]), []any{b["const"]}) {
			switch value.(type) {
			case string:
				types["string"] = true
			case float64:
				types["number"] = true
			case bool:
				types["boolean"] = true
			}
		}
	}
	delete(types, "null") // an empty cell leaves the argument out
	return types
}

// asList returns the values of a keyword that takes one value or several.
func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}
