package actions

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// defaultFacts is how many of a value's fields the page leads with, unless the operator chooses.
const defaultFacts = 6

// facts returns the parts of a lookup's value that the page leads with.
func (cfg LookupConfig) facts(value any) (facts []approval.Item) {
	paths := slices.Concat(cfg.Show, cfg.Pin)
	for _, l := range cfg.labels() {
		_, isThere := expr.At(value, referencePath(l.Path))
		if isThere && cfg.Show == nil {
			paths = append(paths, l.Path)
		}
	}
	if cfg.Show == nil && cfg.Diff == nil {
		all := defaultPaths(value)
		paths = append(paths, all[:min(len(all), max(defaultFacts-len(paths), 0))]...)
	}
	for i, path := range paths {
		if !slices.Contains(paths[:i], path) {
			text, _ := valueAt(value, path)
			facts = append(facts, approval.Item{Label: cmp.Or(path, "value"), Value: text})
		}
	}
	return facts
}

// defaultPaths returns the paths of a value's fields, outermost first. It leaves out a long text that repeats
// another, and JSON in a text, since an MCP tool's result has both beside its data.
func defaultPaths(value any) []string {
	const longText = 60
	paths, seen := leafPaths(value, false), map[string]bool{}
	if len(paths) == 1 {
		return paths
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		part, _ := expr.At(value, referencePath(path))
		text, _ := part.(string)
		repeats := seen[text] && len(text) > longText
		seen[text] = true
		return repeats || strings.ContainsAny(text, "{[") && json.Valid([]byte(text))
	})
}

// labels returns the operator's labels, in the order of their paths.
func (cfg LookupConfig) labels() (labels []approval.Label) {
	for _, path := range slices.Sorted(maps.Keys(cfg.Labels)) {
		labels = append(labels, approval.Label{Path: path, Title: cfg.Labels[path]})
	}
	return labels
}

// leafPaths returns the path of each string, number and boolean in a value, outermost first. Unless
// intoLists is set, a list counts as one of them.
func leafPaths(value any, intoLists bool) (paths []string) {
	type node struct {
		path  string
		value any
	}
	for queue := []node{{"", value}}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		switch v := n.value.(type) {
		case nil:
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				if fitsPath(key) {
					queue = append(queue, node{strings.TrimPrefix(n.path+"."+key, "."), v[key]})
				}
			}
		case []any:
			if !intoLists {
				paths = append(paths, n.path)
				continue
			}
			for i, item := range v {
				queue = append(queue, node{fmt.Sprintf("%s[%d]", n.path, i), item})
			}
		default:
			paths = append(paths, n.path)
		}
	}
	return paths
}

// valueAt returns part of a value for people to read, and as exact JSON, which is "" if it is absent.
func valueAt(value any, path string) (text, exact string) {
	part, ok := expr.At(value, referencePath(path))
	if !ok {
		return "(not there)", ""
	}
	data, _ := approval.Encode(part)
	text, _ = expr.Scalar(part)
	return Clip(cmp.Or(text, string(data)), 500), string(data)
}

// fromDifference returns the text a, starting shortly before the first byte in which it differs from b.
func fromDifference(a, b string) string {
	const lead = 40
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same > lead {
		a = "…" + strings.ToValidUTF8(a[same-lead:], "")
	}
	return Clip(a, 500)
}

// compare reports whether two values differ at a path, and how.
func compare(was, now any, path string) (approval.Difference, bool) {
	wasText, wasExact := valueAt(was, path)
	nowText, nowExact := valueAt(now, path)
	if wasText == nowText { // as with 1 and "1", or long texts that start alike
		a, b := wasExact, nowExact
		if strings.HasPrefix(a, `"`) && strings.HasPrefix(b, `"`) { // so that line breaks stay line breaks
			_ = json.Unmarshal([]byte(wasExact), &a)
			_ = json.Unmarshal([]byte(nowExact), &b)
		}
		wasText, nowText = fromDifference(a, b), fromDifference(b, a)
	}
	return approval.Difference{Label: path, Was: wasText, Now: nowText}, wasExact != nowExact
}

// narrowToChange returns the path, unless it has a list or an object that is too long to show whole. Then it
// returns the path of the first part of that which differs, since JSON that is cut short cannot be laid out.
func narrowToChange(was, now any, path string) string {
	wasText, wasExact := valueAt(was, path)
	nowText, nowExact := valueAt(now, path)
	if wasText == wasExact && nowText == nowExact {
		return path
	}
	wasPart, _ := expr.At(was, referencePath(path))
	nowPart, _ := expr.At(now, referencePath(path))
	for _, step := range stepsInto(wasPart, nowPart) {
		if _, differs := compare(wasPart, nowPart, step); differs {
			return narrowToChange(was, now, strings.TrimPrefix(path+step, "."))
		}
	}
	return path
}

// stepsInto returns the paths, such as [0] or .name, of what is directly inside two lists or two objects.
func stepsInto(a, b any) (steps []string) {
	listA, aIsList := a.([]any)
	listB, bIsList := b.([]any)
	if aIsList && bIsList {
		for i := range max(len(listA), len(listB)) {
			steps = append(steps, fmt.Sprintf("[%d]", i))
		}
	}
	objectA, aIsObject := a.(map[string]any)
	objectB, bIsObject := b.(map[string]any)
	if aIsObject && bIsObject {
		both := maps.Clone(objectA)
		maps.Copy(both, objectB)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			if fitsPath(key) {
				steps = append(steps, "."+key)
			}
		}
	}
	return steps
}

// fitsPath reports whether a path can spell the key.
func fitsPath(key string) bool {
	return key != "" && len(key) <= 100 && !strings.ContainsAny(key, ".[]")
}
