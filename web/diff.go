package web

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// diffRow is one line of a diff. Its kind is "added", "removed", "same" or "gap".
type diffRow struct{ kind, text string }

var diffKinds = map[byte]string{'+': "added", '-': "removed", ' ': "same"}

// diffRows reads the hunks of a unified diff.
func diffRows(hunks string) (rows []diffRow) {
	for text := range strings.Lines(hunks) {
		text = strings.TrimSuffix(text, "\n")
		var first int
		_, err := fmt.Sscanf(text, "@@ -%d", &first)
		isHeader := err == nil
		switch {
		case isHeader && first > 1:
			rows = append(rows, diffRow{"gap", fmt.Sprint("From line ", first)})
		case strings.HasPrefix(text, `\`):
			rows = append(rows, diffRow{"gap", "No line break at the end"})
		case !isHeader && text != "":
			rows = append(rows, diffRow{diffKinds[text[0]], text[1:]})
		}
	}
	return rows
}

// diffTotals returns a summary of a diff in words, including a change of line endings, which the rows cannot show.
func diffTotals(rows []diffRow) string {
	count, withCR := map[string]int{}, map[string]int{}
	for _, row := range rows {
		count[row.kind]++
		if strings.HasSuffix(row.text, "\r") {
			withCR[row.kind]++
		}
	}
	if count["added"]+count["removed"] == 0 {
		return "No lines change."
	}
	totals := fmt.Sprintf("%s removed, %d added.", english.Plural(count["removed"], "line", ""), count["added"])
	if count["added"] > 0 && count["removed"] > 0 && (withCR["added"] > 0) != (withCR["removed"] > 0) {
		totals += " The line endings change between CRLF and LF."
	}
	return totals
}
