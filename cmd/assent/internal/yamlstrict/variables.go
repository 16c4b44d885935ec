package yamlstrict

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	variable = regexp.MustCompile(`\$\{(?:([A-Za-z_]\w*)\})?`)
	// noSecret matches variables that programs need, and whose values honest results hold.
	noSecret      = regexp.MustCompile(`^(?i:PATH|PATHEXT|HOME|PWD|USER|USERNAME|LOGNAME|SHELL|LANG|LC_ALL|TZ|TMPDIR|TEMP|TMP|USERPROFILE|APPDATA|LOCALAPPDATA|SYSTEMROOT)$`)
	shellVariable = regexp.MustCompile(`(^|[\s/])\$[A-Z][A-Z0-9_]+($|/)`)
)

// HasVariable reports whether the text has a ${NAME}, or the start of one.
func HasVariable(text string) bool { return variable.MatchString(text) }

// Secrets returns the values that the environment has supplied so far, with "" for each that is missing.
func (d *Document) Secrets() []string { return d.secrets }

// Expand returns a scalar's text with each ${NAME} filled in, and whether that found no mistake. What
// comes from the environment is not looked into again.
func (d *Document) Expand(n *yaml.Node, path Path) (text string, ok bool) {
	if slices.Contains(d.options.LiteralKeys, path[0]) {
		return n.Value, true
	}
	before := len(d.mistakes)
	if n.Style == 0 && shellVariable.MatchString(n.Value) {
		d.mistakeAt(n.Line, path, "a variable needs braces, as ${NAME}; if the $ is meant as it is, put the value in quotes")
	} else if strings.HasPrefix(n.Value, "~/") {
		d.mistakeAt(n.Line, path, "only a shell knows what ~ means; write the full path")
	}
	text = variable.ReplaceAllStringFunc(n.Value, func(match string) string {
		name := strings.Trim(match, "${}")
		value := d.options.Getenv(name)
		if name == "" {
			d.mistakeAt(n.Line, path, "${ must start a variable, written as ${NAME}")
		} else if value == "" {
			d.mistakeAt(n.Line, path, "the environment variable %s is empty or not set; export it before you run assent", name)
			d.mistakes[len(d.mistakes)-1].unset = true
		}
		if !noSecret.MatchString(name) {
			d.secrets = append(d.secrets, value)
		}
		return value
	})
	return text, len(d.mistakes) == before
}
