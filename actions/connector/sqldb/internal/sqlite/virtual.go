package sqlite

import (
	"errors"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/assent/assent/actions/connector/sqldb/internal/rowdiff"
)

// A generated column that is not stored has no value in the pre-update hook, so it is left out of changed rows.

func isVirtualColumn(err error) bool { return errors.Is(err, sqlite3.RANGE) }

// stored returns the columns that are not virtual.
func stored(columns []column) []column {
	return slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.virtual })
}

// withoutVirtual drops the places of the virtual columns from the events' values.
func withoutVirtual(events []event, columns []column) []event {
	drop := func(values []rowdiff.Value) (kept []rowdiff.Value) {
		for i, v := range values {
			if !columns[i].virtual {
				kept = append(kept, v)
			}
		}
		return kept
	}
	for i, e := range events {
		events[i].Before, events[i].After = drop(e.Before), drop(e.After)
	}
	return events
}
