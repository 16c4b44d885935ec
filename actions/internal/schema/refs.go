package schema

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/actions/internal/jsonvalue"
)

// maxMovedRefs bounds how many schemas moveRefsToDefs copies.
const maxMovedRefs = 500

// plainRef matches a reference to the root or to a definition.
var plainRef = regexp.MustCompile(`^#(/(\$defs|definitions)/[^/]+)?$`)

// moveRefsToDefs points every reference at the root or at a definition. Any other target, such as an anchor or
// a branch, is copied into $defs, so that rewriting and closing the schema cannot break the reference.
func moveRefsToDefs(root map[string]any) error {
	original := jsonvalue.Clone(root)
	named := map[string]map[string]any{} // by id or anchor
	renamed := map[string]string{}       // the new reference for each old one
	for _, object := range objectsIn(original) {
		for key, prefix := range map[string]string{"id": "", "$id": "", "$anchor": "#"} {
			if name, ok := object[key].(string); ok {
				named[strings.TrimSuffix(prefix+name, "#")] = object
			}
		}
	}
	for queue := objectsIn(root); len(queue) > 0; queue = queue[1:] {
		ref, ok := queue[0]["$ref"].(string)
		if !ok || plainRef.MatchString(ref) {
			continue
		}
		if renamed[ref] == "" {
			target := findTarget(original, named, ref)
			if target == nil {
				continue // for the compiler to report
			}
			if len(renamed) == maxMovedRefs {
				return fmt.Errorf("it has more than the limit of %d references outside its definitions", maxMovedRefs)
			}
			name := fmt.Sprint("assent_", len(renamed)+1)
			definition := jsonvalue.Clone(target)
			ensureObject(root, "$defs")[name] = definition
			renamed[ref] = "#/$defs/" + name
			queue = append(queue, objectsIn(definition)...)
		}
		queue[0]["$ref"] = renamed[ref]
	}
	return nil
}

// findTarget returns the schema that ref names by an id, an anchor or a JSON pointer, or nil.
func findTarget(root map[string]any, named map[string]map[string]any, ref string) map[string]any {
	base, pointer, _ := strings.Cut(ref, "#")
	switch {
	case named[ref] != nil:
		return named[ref]
	case base == "" && strings.HasPrefix(pointer, "/"):
		return resolvePointer(root, ref)
	case named[base] != nil:
		return resolvePointer(named[base], ref)
	}
	return nil
}

// objectsIn returns every object within a JSON value, in a fixed order.
func objectsIn(value any) (all []map[string]any) {
	items, _ := value.([]any)
	if object, ok := value.(map[string]any); ok {
		all = append(all, object)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			items = append(items, object[key])
		}
	}
	for _, item := range items {
		all = append(all, objectsIn(item)...)
	}
	return all
}

// resolvePointer returns the schema that a $ref points at within root, or nil.
func resolvePointer(root map[string]any, ref string) map[string]any {
	_, pointer, _ := strings.Cut(ref, "#")
	pointer, _ = url.PathUnescape(pointer)
	target, _ := expr.At(root, slices.Collect(jsontext.Pointer(pointer).Tokens()))
	schema, _ := target.(map[string]any)
	return schema
}
