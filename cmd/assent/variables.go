package main

import (
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	variable = regexp.MustCompile(`\$\{(?:([A-Za-z_]\w*)\})?`)
	// noSecret matches variables that programs need, and whose values honest results hold.
	noSecret      = regexp.MustCompile(`^(?i:PATH|PATHEXT|HOME|PWD|USER|USERNAME|LOGNAME|SHELL|LANG|LC_ALL|TZ|TMPDIR|TEMP|TMP|USERPROFILE|APPDATA|LOCALAPPDATA|SYSTEMROOT)$`)
	shellVariable = regexp.MustCompile(`(^|[\s/])\$[A-Z][A-Z0-9_]+($|/)`)
)

// expand replaces each ${NAME}, except under actions, so that no secret can enter a plan. What
// comes from the environment is not looked into again.
func (d *document) expand(n *yaml.Node, path keyPath) (text string, ok bool) {
	if path[0] == "actions" {
		return n.Value, true
	}
	before := len(d.mistakes)
	if n.Style == 0 && shellVariable.MatchString(n.Value) {
		d.at(n.Line, path, "a variable needs braces, as ${NAME}; if the $ is meant as it is, put the value in quotes")
	} else if strings.HasPrefix(n.Value, "~/") {
		d.at(n.Line, path, "only a shell knows what ~ means; write the full path")
	}
	text = variable.ReplaceAllStringFunc(n.Value, func(match string) string {
		name := strings.Trim(match, "${}")
		value := os.Getenv(name)
		if name == "" {
			d.at(n.Line, path, "${ must start a variable, written as ${NAME}")
		} else if value == "" {
			d.at(n.Line, path, "the environment variable %s is empty or not set; export it before you run assent", name)
			d.mistakes[len(d.mistakes)-1].unset = true
		}
		if !noSecret.MatchString(name) {
			d.secrets = append(d.secrets, value)
		}
		return value
	})
	return text, len(d.mistakes) == before
}
