package rowdiff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

// Show returns a value for a page: its JSON, if any of it is kept, and Assent's words about the rest.
func (v Value) Show() (_ json.RawMessage, note string) {
	if !v.HasMarker() {
		return json.RawMessage(v), ""
	}
	if kind, detail := parseMarker(v.bare()); kind != notMarker {
		return nil, describeMarker(kind, detail)
	}
	var notes []string
	text := tokenRegexp.ReplaceAllStringFunc(v.bare(), func(token string) string {
		kind, detail := parseMarker(token)
		if kind == notMarker {
			return token
		}
		words := describeMarker(kind, detail)
		if !slices.Contains(notes, words) {
			notes = append(notes, words)
		}
		return "⟨" + words + "⟩"
	})
	shown := json.RawMessage(`"` + text + `"`)
	if !json.Valid(shown) { // a marker has taken part of an escape
		shown = json.RawMessage(Text(text))
	}
	return shown, "includes: " + strings.Join(notes, ", ")
}

func describeMarker(kind markerKind, detail string) string {
	switch kind {
	case large:
		size, _, _ := strings.Cut(detail, ":")
		bytes, _ := strconv.ParseUint(size, 10, 64)
		return humanize.Bytes(bytes) + ", not shown"
	case newID, reference, newUUID:
		if detail != "" {
			return "new id, now " + detail
		}
		return "new id"
	case newTime:
		offset, _ := time.ParseDuration(detail)
		return describeOffset(offset)
	case newHidden:
		return "hidden, set when it runs"
	}
	return "hidden"
}

// describeOffset describes a time by how long after the run it is, in the largest unit that is exact.
func describeOffset(offset time.Duration) string {
	const day = 24 * time.Hour
	unit, name := time.Minute, "minute"
	switch {
	case offset == 0:
		return "time of the run"
	case offset%day == 0:
		unit, name = day, "day"
	case offset%time.Hour == 0:
		unit, name = time.Hour, "hour"
	}
	length := english.Plural(int(offset.Abs()/unit), name, "")
	if offset < 0 {
		return length + " before the run"
	}
	return length + " after the run"
}

// String returns the start of a value as plain text, for a sentence.
func (v Value) String() string {
	data, note := v.Show()
	text := cmp.Or(string(data), "("+note+")")
	if len(data) > 0 && data[0] == '"' {
		_ = json.Unmarshal(data, &text) // which Show has made valid
	}
	return actions.Clip(text, 100)
}

// describeRow names a row by its key, as in "tasks (id 12)", or by all its values if the table has none.
func (t Table) describeRow(r Row) string {
	if r.Before == nil {
		return "a row inserted into " + t.Name
	}
	hasKey := slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Key })
	var parts []string
	for c, column := range t.Columns {
		if column.Key || !hasKey {
			parts = append(parts, column.Name+" "+r.Before[c].String())
		}
	}
	return fmt.Sprintf("%s (%s)", t.Name, actions.Clip(strings.Join(parts, ", "), 200))
}

// Targets names the existing rows that change, in a table with a key.
func (t Table) Targets() (names []string) {
	if !slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Key }) {
		return nil
	}
	for _, r := range t.Rows {
		if r.Before != nil {
			names = append(names, t.describeRow(r))
		}
	}
	return names
}

func describeChange(r Row) string {
	switch {
	case r.Before == nil:
		return "left alone"
	case r.After == nil:
		return "to be deleted"
	}
	return "to be changed"
}

func describeCount(c approval.RowCount) string {
	return fmt.Sprintf("%d inserted, %d changed, %d deleted", c.Inserted, c.Updated, c.Deleted)
}

func columnNames(t Table) string {
	var names []string
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return actions.Clip(strings.Join(names, ", "), 500)
}
