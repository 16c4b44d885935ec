package actions

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const maxGathered = 500

var plainRef = regexp.MustCompile(`^#(/(\$defs|definitions)/[^/]+)?$`)

// gatherReferents points every reference at the root or at a definition. What it named before, be
// it an anchor, a branch or a place outside the keywords, can then be rewritten, closed and moved.
func gatherReferents(root map[string]any) error {
	original, named, renamed := deepCopy(root), map[string]map[string]any{}, map[string]string{}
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
			target := named[ref]
			if base, pointer, _ := strings.Cut(ref, "#"); target == nil && base == "" && strings.HasPrefix(pointer, "/") {
				target = referent(original, ref)
			} else if target == nil && named[base] != nil {
				target = referent(named[base], ref)
			}
			if target == nil {
				continue // for the compiler to report
			} else if len(renamed) == maxGathered {
				return fmt.Errorf("it has more than the limit of %d references outside its definitions", maxGathered)
			}
			name, gathered := fmt.Sprint("assent_", len(renamed)+1), deepCopy(target)
			member(root, "$defs")[name], renamed[ref], queue = gathered, "#/$defs/"+name, append(queue, objectsIn(gathered)...)
		}
		queue[0]["$ref"] = renamed[ref]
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
