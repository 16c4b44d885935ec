package rowdiff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A database gives changed rows in no fixed order, and a new row's id differs from run to run. So two trials are
// compared after sorting both by what does not differ. If that leaves two rows in doubt and they are paired
// wrongly, the trials seem to differ, and nothing runs.

// idSet has new ids, without quotes.
type idSet map[string]bool

// newIDs returns the values that the trial has written into columns of ids, and its SessionIDs.
func (t Trial) newIDs() idSet {
	ids := idSet{}
	for _, id := range t.SessionIDs {
		ids[id] = true
	}
	for _, table := range t.Tables {
		for c, column := range table.Columns {
			for _, row := range table.Rows {
				if column.ID && row.Writes(c) {
					ids[row.After[c].bare()] = true
				}
			}
		}
	}
	return ids
}

// sortRows orders the table's rows by their old values, then by the new ones in the columns that do not vary, and
// last by those that do.
func (t Table) sortRows(columns []Column, ids idSet) {
	type keyed struct {
		key []string
		row Row
	}
	all := make([]keyed, len(t.Rows))
	for i, row := range t.Rows {
		var fixed, varying []string
		for c, v := range row.After {
			if columns[c].Varies {
				varying = append(varying, v.sortKey(ids))
			} else {
				fixed = append(fixed, string(v))
			}
		}
		var before []string
		for _, v := range row.Before {
			before = append(before, string(v))
		}
		all[i] = keyed{slices.Concat([]string{fmt.Sprint(len(before))}, before, fixed, varying), row}
	}
	slices.SortStableFunc(all, func(a, b keyed) int { return slices.CompareFunc(a.key, b.key, compareNaturally) })
	for i, k := range all {
		t.Rows[i] = k.row
	}
}

// compareNaturally orders whole numbers by value and before other text, so that a page lists row 9 before row 10.
func compareNaturally(a, b string) int {
	return cmp.Or(cmp.Compare(digitCount(a), digitCount(b)), cmp.Compare(a, b))
}

// digitCount returns the length of a whole number, and more than any number's for other text.
func digitCount(text string) int {
	if strings.TrimLeft(text, "0123456789") != "" {
		return MaxValue + 1
	}
	return len(text)
}

// sortKey returns what is left of a value that may vary, without its random ids and its times. Numbers are padded,
// since those that count up keep their order from run to run.
func (v Value) sortKey(ids idSet) string {
	if ids[v.bare()] && !numberRegexp.MatchString(v.bare()) {
		return ""
	}
	return tokenRegexp.ReplaceAllStringFunc(string(v), func(token string) string {
		kind, _ := parseMarker(token)
		switch {
		case numberRegexp.MatchString(token):
			return fmt.Sprintf("%020s", token)
		case kind == hidden || kind == large:
			return token
		}
		return ""
	})
}

// newValues returns the values that a column has after the change, sorted.
func (t Table) newValues(column int) (values []Value) {
	for _, row := range t.Rows {
		if row.After != nil {
			values = append(values, row.After[column])
		}
	}
	slices.Sort(values)
	return values
}
