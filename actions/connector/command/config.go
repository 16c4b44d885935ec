// Package command runs one fixed program, without a shell, with arguments and input from the agent.
package command

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/actions"
)

const defaultTimeout = time.Minute

// Config is the settings of a connector of type command.
type Config struct {
	// Command is the program and its leading arguments. A bare name is looked up in the server's
	// PATH, once; a relative path starts at the config's folder.
	Command []string `yaml:"command"`
	// Env is the program's whole environment. Approvers see its names, and nobody its values.
	Env map[string]string `yaml:"env"`
	// Dir is the working folder, which must exist. The default is the config's folder.
	Dir string `yaml:"dir"`
	// Timeout bounds one run, and is 1 minute if unset. Too short a one leaves outcomes unknown.
	Timeout time.Duration `yaml:"timeout"`
	// AllowOptions lets an agent's value start as an option does.
	AllowOptions bool `yaml:"allow_options"`
	// DidNothing has the exit codes with which the program promises that it had no effect.
	DidNothing []int `yaml:"did_nothing"`
}

// Egress implements actions.Config.
func (*Config) Egress() string { return "any host, through the program that it runs" }

// Open implements actions.Config.
func (c *Config) Open(site actions.Site) (*actions.Connector, error) {
	// First, because later mistakes quote these settings.
	if err := cmp.Or(checkShown("command", c.Command, site), checkShown("dir", []string{c.Dir}, site)); err != nil {
		return nil, err
	}
	switch {
	case len(c.Command) == 0 || c.Command[0] == "":
		return nil, actions.Mistakef("command", "the program is missing; list it and its leading arguments, such as command: [./deploy, --quiet]")
	case c.Timeout < 0:
		return nil, actions.Mistakef("timeout", "it is negative; give a duration such as 1m, or leave it out")
	case slices.ContainsFunc(c.DidNothing, func(code int) bool { return code < 1 || code > 255 }):
		return nil, actions.Mistakef("did_nothing", "list only exit codes from 1 to 255; 0 always means that the program did its work")
	}
	path, pathErr := findProgram(site, c.Command[0])
	dir, dirErr := findFolder(site, c.Dir)
	env, envErr := environment(c.Env)
	if err := cmp.Or(pathErr, dirErr, envErr); err != nil {
		return nil, err
	}
	p := program{
		path: path, leading: c.Command[1:], dir: dir, env: env,
		timeout: cmp.Or(c.Timeout, defaultTimeout), allowOptions: c.AllowOptions, didNothing: c.DidNothing,
		// Both, since a value such as "Bearer ${TOKEN}" can be printed whole or in part.
		secrets: newSecrets(slices.Concat(slices.Collect(maps.Values(c.Env)), site.Secrets)),
	}
	return &actions.Connector{
		Destination: fmt.Sprintf("%s (in %s)", line(append([]string{path}, p.leading...)), word(dir)),
		Account:     strings.Join(env, "\x00"),
		Timeout:     p.timeout,
		Secrets:     p.secrets,
		Operations:  map[string]actions.Operation{"run": p.operation()},
	}, nil
}

// checkShown examines a setting that approvers will see.
func checkShown(key string, values []string, site actions.Site) error {
	for _, value := range values {
		if strings.ContainsRune(value, 0) {
			return actions.Mistakef(key, "it has a NUL character, which no program can be given; remove it")
		}
		if slices.ContainsFunc(site.Secrets, func(secret string) bool { return secret != "" && strings.Contains(value, secret) }) {
			return actions.Mistakef(key, "it holds a value from the environment, which approvers would see; move it to env, or if it is no secret, write it out in place of ${NAME}")
		}
	}
	return nil
}

// findProgram leaves links unresolved, because many programs go by the name that they were called by.
func findProgram(site actions.Site, name string) (string, error) {
	if filepath.Base(name) != name {
		name = resolve(site, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", actions.Mistakef("command", "%s; the first item is the program alone: a name in PATH, or a path such as ./deploy", strings.TrimPrefix(err.Error(), "exec: "))
	}
	if ext := strings.ToLower(filepath.Ext(path)); runtime.GOOS == "windows" && ext != ".exe" && ext != ".com" {
		return "", actions.Mistakef("command", "%s is not an .exe; Windows runs a .bat or .cmd through a shell, where an argument could become a command", path)
	}
	return path, nil
}

func findFolder(site actions.Site, name string) (string, error) {
	dir := resolve(site, name)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", actions.Mistakef("dir", "%s is not a folder; create it, or name another", dir)
	}
	return dir, nil
}

func resolve(site actions.Site, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(site.Dir, path)
}

// environment returns sorted NAME=VALUE pairs. It is never nil, which would hand the program
// the server's own environment, with every other connector's secrets.
func environment(values map[string]string) ([]string, error) {
	env := []string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00"):
			return nil, actions.Mistakef("env", "a name is empty, or has = or NUL in it; write each as NAME: value")
		case strings.ContainsRune(values[name], 0):
			return nil, actions.Mistakef("env", "the value of %s has a NUL character, which no program can be given; remove it", name)
		}
		env = append(env, name+"="+values[name])
	}
	return env, nil
}
