// Package fields picks what a summary says of some JSON, for the httpapi and upstream connectors.
package fields

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
)

// JSON with more values or longer labels is not flattened, since repeating its keys in every label could
// multiply its size.
const maxItems, maxLabel = 1000, 256

// maxCounts is how many lists Counts names.
const maxCounts = 3

var (
	plainKey = regexp.MustCompile(`^[^.\[\]\s]+$`)
	keyQuote = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	// pluralKey matches a key that reads well after a number.
	pluralKey = regexp.MustCompile(`^[A-Za-z][A-Za-z_-]{0,30}s$`)
)

// Counts says how long the lists at the top of a decoded JSON value are, as in "40 entities".
func Counts(value any) string {
	object, isObject := value.(map[string]any)
	if !isObject {
		object = map[string]any{"items": value}
	}
	length := func(key string) int {
		list, _ := object[key].([]any)
		return len(list)
	}
	keys := slices.Sorted(maps.Keys(object))
	slices.SortStableFunc(keys, func(a, b string) int { return length(b) - length(a) })
	var counts []string
	for _, key := range keys[:min(len(keys), maxCounts)] {
		noun := "items"
		if pluralKey.MatchString(key) {
			noun = strings.ToLower(legible.Words(key))
		}
		if length(key) > 1 {
			counts = append(counts, humanize.Comma(int64(length(key)))+" "+noun)
		}
	}
	return strings.Join(counts, ", ")
}

// Flatten returns a decoded JSON value as items with labels such as items[0].sku. It returns none if they do
// not all fit, since some of them would mislead.
func Flatten(value any) []approval.Item {
	var f flattener
	if !f.add("", value) {
		return nil
	}
	return f.items
}

type flattener struct{ items []approval.Item }

// add appends the items of value, and reports whether all of them fitted.
func (f *flattener) add(label string, value any) bool {
	if len(f.items) == maxItems || len(label) > maxLabel {
		return false
	}
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	if len(object)+len(list) == 0 {
		f.items = append(f.items, approval.Item{Label: cmp.Or(label, "(whole body)"), Value: literal(value)})
		return true
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		child := label + `["` + keyQuote.Replace(key) + `"]`
		if plainKey.MatchString(key) {
			child = strings.TrimPrefix(label+"."+key, ".")
		}
		if !f.add(child, object[key]) {
			return false
		}
	}
	for i, item := range list {
		if !f.add(fmt.Sprintf("%s[%d]", label, i), item) {
			return false
		}
	}
	return true
}

// literal writes a value as JSON, except that a string is never escaped, and is quoted only where
// it could be misread: "1" is not 1.
func literal(value any) string {
	s, ok := value.(string)
	switch {
	case !ok:
		text, _ := json.Marshal(value) // it was decoded from JSON
		return string(text)
	case s == "" || s[0] == '"' || strings.TrimSpace(s) != s && !isMultiline(s) || json.Valid([]byte(s)):
		return `"` + s + `"`
	}
	return s
}

// isMultiline reports whether s is several lines that end as a file's do.
func isMultiline(s string) bool {
	body := strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r")
	return strings.Contains(body, "\n") && body == strings.TrimSpace(body)
}
