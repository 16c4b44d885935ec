package hostfile

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

var (
	flag = regexp.MustCompile(`^(-[A-Za-z]|--?[a-z]+([-_.A-Z][a-z]+\d?){0,5})$`)
	// labelled is --flag=value or NAME=value, and header is Name: value.
	labelled  = regexp.MustCompile(`(?s)^([A-Za-z_-][\w.-]*)=([^=].*)$`)
	header    = regexp.MustCompile(`^([A-Za-z][\w-]*): *(.+)$`)
	wholeLine = regexp.MustCompile(`^[\w.-]+ [^"']*$`)
)

func (c *connector) setProgram(s server) {
	if len(s.Args) == 0 && wholeLine.MatchString(s.Command) { // as Cursor allows
		words := strings.Fields(s.Command)
		s.Command = words[0]
		for _, w := range words[1:] {
			s.Args = append(s.Args, word(w))
		}
	}
	dir := c.inWorkspace(s.Cwd)
	program := c.translate(s.Command)
	if dir != "" && strings.Contains(program, "/") && isRelative(program) {
		program = filepath.Join(dir, program)
	}
	c.Dir = c.conceal(dir, place{"cwd", c.name + " dir"}, byLooks)
	c.Command = []string{c.conceal(program, place{"command", c.name + " command"}, byLooks)}
	before := ""
	for i, arg := range s.Args {
		c.Command = append(c.Command, c.argument(string(arg), before, place{fmt.Sprint("argument ", i+1), fmt.Sprint(c.name, " arg ", i+1)}))
		before = string(arg)
	}
	if dir == "" && slices.ContainsFunc(c.Command, func(arg string) bool { return strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") }) {
		c.note("Its relative paths start at the config's folder, unless you set dir.")
	}

	c.Env = map[string]string{}
	for _, name := range inherited() {
		c.Env[name] = "${" + name + "}"
	}
	if s.EnvFile != "" {
		c.addEnvFile(c.inWorkspace(s.EnvFile), s.Env)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		c.Env[name] = c.value(string(s.Env[name]), place{fmt.Sprintf("env %q", name), name}, named(name))
	}
}

// inWorkspace makes a path start where the host would start it, since Assent starts at its config.
func (c *connector) inWorkspace(path string) string {
	if path = c.translate(path); c.workspace != "" && isRelative(path) {
		return filepath.Join(c.workspace, path)
	}
	return path
}

func isRelative(path string) bool { return !filepath.IsAbs(path) && !strings.HasPrefix(path, "${") }

// argument keeps a flag or a name in sight, and judges the value by it.
func (c *connector) argument(arg, before string, at place) string {
	if flag.MatchString(arg) {
		return arg
	}
	if !flag.MatchString(before) {
		before = ""
	} else if len(before) > 2 {
		at.name = c.name + " " + before
	}
	parts := labelled.FindStringSubmatch(arg)
	if before == "-H" || strings.HasPrefix(before, "--header") {
		parts = header.FindStringSubmatch(arg)
	}
	switch {
	case parts == nil:
		return c.value(arg, at, afterFlag(before))
	case flag.MatchString(parts[1]):
		return parts[1] + "=" + c.argument(parts[2], parts[1], at)
	case secretName.MatchString(before) || looksRandom.MatchString(parts[1]) && !secretName.MatchString(parts[1]):
		return c.value(arg, at, named("secret")) // what looks like a label is part of the secret
	}
	return strings.TrimSuffix(arg, parts[2]) + c.value(parts[2], place{at.where, parts[1]}, named(parts[1]))
}

// addEnvFile lists the file's variables, since a program gets only what is listed.
func (c *connector) addEnvFile(path string, overrides map[string]word) {
	data, err := readText(c.resolve(path))
	var env map[string]string
	if err == nil {
		env, err = godotenv.Parse(bytes.NewReader(data))
	}
	if err != nil { // whose text may quote the file
		c.note("Its envFile %q cannot be read as NAME=value lines. Add its variables under env.", path)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if _, overridden := overrides[name]; !overridden {
			c.Env[name] = c.value(env[name], place{fmt.Sprintf("%q, the envFile", path), name}, named(name))
		}
	}
}
