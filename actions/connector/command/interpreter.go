package command

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// alwaysParse are programs that parse their arguments or their input, whatever comes first.
	alwaysParse = []string{"ssh", "psql", "mysql", "sqlite3"}
	interpreter = regexp.MustCompile(`^((ba|da|z|k|a|fi)?sh|pwsh|powershell|cmd|python[\d.]*|node|ruby|perl|php)$`)
)

// takesScript reports whether a command ends in an interpreter that has not been given its script, as sh -c and
// docker exec web sh do.
func takesScript(command []string) bool {
	for _, word := range slices.Backward(command) {
		if interpreter.MatchString(programName(word)) {
			return true
		}
		if !strings.HasPrefix(word, "-") && !strings.EqualFold(word, "/c") {
			break
		}
	}
	return slices.ContainsFunc(command, func(word string) bool { return slices.Contains(alwaysParse, programName(word)) })
}

func programName(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
}
