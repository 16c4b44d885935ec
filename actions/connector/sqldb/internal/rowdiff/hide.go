package rowdiff

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Hidden is the operator's hide_columns. Each entry is COLUMN or TABLE.COLUMN, in any letter case.
type Hidden []string

// minCopied is the length from which a hidden value is also hidden where other values hold it. Shorter ones turn up by chance.
const minCopied = 8

// Names reports whether an entry of hide_columns names the column of a table that goes by those names.
// With no names, a column of any table will do.
func Names(entry, column string, tableNames ...string) bool {
	dot := strings.LastIndexByte(entry, '.')
	if !strings.EqualFold(entry[dot+1:], column) {
		return false
	}
	return dot < 0 || tableNames == nil || slices.ContainsFunc(tableNames, func(name string) bool { return strings.EqualFold(entry[:dot], name) })
}

// Covers reports whether any entry Names the column.
func (h Hidden) Covers(column string, tableNames ...string) bool {
	return slices.ContainsFunc(h, func(entry string) bool { return Names(entry, column, tableNames...) })
}

// Hide replaces each value of a hidden column by its hash, also where a trigger has copied it into another value.
// NULL stays as it is.
func (h Hidden) Hide(t Trial, hash func([]byte) string) {
	copies := map[string]string{}
	for _, table := range t.Tables {
		for c, column := range table.Columns {
			if !h.Covers(column.Name, append([]string{table.Name}, table.Aliases...)...) {
				continue
			}
			table.replaceValues(c, func(v Value) Value {
				if v == Null {
					return v
				}
				kind, text := hidden, v.bare()
				if column.ID || uuidRegexp.MatchString(text) || timeRegexp.MatchString(text) {
					kind = hiddenID
				}
				m := marker(kind, hash([]byte(v)))
				if len(text) >= minCopied {
					copies[text] = m
					copies[Text(text).bare()] = m // as JSON inside a string has it
				}
				return Value(m)
			})
		}
	}
	if len(copies) > 0 {
		hideCopies(t, copies)
	}
}

// hideCopies replaces texts by their markers in every value that has no marker yet.
func hideCopies(t Trial, markers map[string]string) {
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, text := range slices.SortedFunc(maps.Keys(markers), longestFirst) {
		pairs = append(pairs, text, markers[text])
	}
	replacer := strings.NewReplacer(pairs...)
	for _, table := range t.Tables {
		for c := range table.Columns {
			table.replaceValues(c, func(v Value) Value {
				if v.HasMarker() {
					return v
				}
				return Value(replacer.Replace(string(v)))
			})
		}
	}
}

// replaceValues replaces a column's values, both before and after.
func (t Table) replaceValues(column int, replace func(Value) Value) {
	for _, row := range t.Rows {
		for _, values := range [][]Value{row.Before, row.After} {
			if values != nil {
				values[column] = replace(values[column])
			}
		}
	}
}
