package jsonview

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
)

// maxPath is the longest path that can have a label. It keeps long keys from being copied into every path below them.
const maxPath = 256

// noPath is the path of a field that no label can name.
const noPath = "."

// pathOf returns a field's path. A key with a dot has none, or it could take the label of a nested field.
func pathOf(prefix, key string) string {
	if strings.Contains(key, ".") || len(prefix)+len(key) > maxPath {
		return noPath
	}
	return prefix + key
}

// labelIndex has labels by their path.
type labelIndex map[string]indexedLabel

type indexedLabel struct {
	title string
	// rank is below zero, so that fields with no label come last.
	rank int
}

func indexLabels(labels []approval.Label) labelIndex {
	index := labelIndex{}
	for i, l := range labels {
		index[l.Path] = indexedLabel{l.Title, i - len(labels)}
	}
	return index
}

// label gives each field its title, or else its key in words.
func (index labelIndex) label(prefix string, fields []Field) {
	for i, f := range fields {
		fields[i].Label = cmp.Or(index[pathOf(prefix, f.Key)].title, keyLabel(f.Key))
	}
	keepApart(fields)
}

// order puts the labelled fields first, in their labels' order.
func (index labelIndex) order(prefix string, fields []Field) {
	slices.SortStableFunc(fields, func(a, b Field) int {
		return index[pathOf(prefix, a.Key)].rank - index[pathOf(prefix, b.Key)].rank
	})
}

// namingKeys are the keys that usually say which thing an object is.
var namingKeys = []string{"id", "sku", "key", "name", "title", "subject"}

// namesFirst moves the fields that name an object to its front, since stored JSON has its keys sorted.
func namesFirst(fields []Field) {
	rank := func(f Field) int { return cmp.Or(slices.Index(namingKeys, f.Key)+1, len(namingKeys)+1) }
	slices.SortStableFunc(fields, func(a, b Field) int { return rank(a) - rank(b) })
}

// keepApart labels fields by their exact keys where their labels would read the same.
func keepApart(fields []Field) {
	count := map[string]int{}
	for _, f := range fields {
		count[strings.ToLower(f.Label)]++
	}
	for i, f := range fields {
		if count[strings.ToLower(f.Label)] > 1 {
			fields[i].Label = quote(f.Key)
		}
	}
}

// keyLabel returns a key in words, or in quotes if it has something that would not show.
func keyLabel(key string) string {
	if key == "" || key[0] == '"' || key != strings.TrimSpace(key) {
		return quote(key)
	}
	return legible.Words(key)
}

func quote(s string) string { return `"` + s + `"` }

// longestWord returns the length of the longest run without a space, in characters.
func longestWord(s string) (longest int) {
	for word := range strings.FieldsSeq(s) {
		longest = max(longest, utf8.RuneCountInString(word))
	}
	return longest
}

// maxLabelWord is the longest word that a column of labels has room for on a phone.
const maxLabelWord = 16

// HasLongLabel reports whether some label would have to break inside a word to stand beside its value.
func HasLongLabel(fields []Field) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return longestWord(f.Label) > maxLabelWord })
}
