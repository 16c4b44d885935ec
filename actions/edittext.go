package actions

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/assent/assent/approval"
)

var lineEnding = regexp.MustCompile(`\r\n|\r|\n`)

// restoreLineEndings undoes what a browser has done to the original text, of which typed is an edited copy with
// LF for every line break. Unchanged lines are as in the original. A changed line ends as the line that it
// replaces did, and an added one as the line before it.
func restoreLineEndings(original, typed string) string {
	oldLines, newLines := lineEnding.Split(original, -1), strings.Split(typed, "\n")
	endings := append(lineEnding.FindAllString(original, -1), "")

	var text strings.Builder
	written := 0
	ending := cmp.Or(endings[0], "\n")
	write := func(line, oldEnding string) {
		text.WriteString(line)
		written++
		afterCR := strings.HasSuffix(text.String(), "\r")
		if !afterCR || oldEnding != "\n" { // or the two would make one line break
			ending = cmp.Or(oldEnding, ending)
		}
		if written < len(newLines) {
			text.WriteString(ending)
		}
	}
	next := 0
	keepUntil := func(end int) {
		for ; next < end; next++ {
			write(oldLines[next], endings[next])
		}
	}
	for _, change := range lcs.DiffLines(strings.Split(approval.FormText(original), "\n"), newLines) {
		keepUntil(change.Start)
		for _, line := range newLines[change.ReplStart:change.ReplEnd] {
			replaced := ""
			if next < change.End {
				replaced = endings[next]
				next++
			}
			write(line, replaced)
		}
		next = change.End
	}
	keepUntil(len(oldLines))
	return text.String()
}
