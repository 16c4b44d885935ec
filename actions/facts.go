package actions

import (
	"cmp"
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
	if cfg.Show == nil && cfg.Diff == nil {
		all := leafPaths(value)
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

// leafPaths returns the path of each string, number and boolean in a value, outermost first.
func leafPaths(value any) (paths []string) {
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
				if key != "" && len(key) <= 100 && !strings.ContainsAny(key, ".[]") { // which a path can spell
					queue = append(queue, node{strings.TrimPrefix(n.path+"."+key, "."), v[key]})
				}
			}
		case []any:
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
		wasText, nowText = fromDifference(wasExact, nowExact), fromDifference(nowExact, wasExact)
	}
	return approval.Difference{Label: path, Was: wasText, Now: nowText}, wasExact != nowExact
}
