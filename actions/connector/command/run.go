package command

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

const schema = `{
	"type": "object",
	"additionalProperties": false,
	"properties": {
		"args": {
			"type": "array", "maxItems": 256,
			"items": {"type": "string", "maxLength": 8192},
			"description": "Arguments to put after the fixed ones. Each reaches the program exactly as written, so add no quotes or escapes."
		},
		"stdin": {"type": "string", "maxLength": 1048576, "description": "Text for the program's standard input. The default is none."}
	}
}`

// input is both the agent's arguments and the planned run. The rest is pinned by the destination.
type input struct {
	Args  []string `json:"args,omitempty"`
	Stdin string   `json:"stdin,omitempty"`
}

// program is a Config that has been checked. Its path and dir are absolute.
type program struct {
	path, dir    string
	leading, env []string
	timeout      time.Duration
	allowOptions bool
	didNothing   []int
	secrets      secrets
}

func (p program) operation() actions.Operation {
	description := fmt.Sprintf("Runs the program %s, and returns its exit code and output."+
		" There is no shell, so pipes, wildcards and variables are plain text. It is stopped after %v.", filepath.Base(p.path), p.timeout)
	if p.reserved() != "" {
		description += " No argument may start with " + p.reservedInWords() + "."
	}
	return actions.Op[input, input]{
		Description: description, Schema: schema, Plan: p.plan, Execute: p.execute,
		Fields: map[string]actions.Field{"args": {Guard: p.guard}},
	}
}

// reserved has the characters that make an argument more than a value when they start it. Editors
// and pagers run +COMMAND. Compilers and others replace @FILE with the arguments in that file,
// and do so before they look for "--".
func (p program) reserved() string {
	switch {
	case p.allowOptions:
		return ""
	case len(p.leading) > 0 && p.leading[len(p.leading)-1] == "--":
		return "@"
	case runtime.GOOS == "windows":
		return "-+@/"
	}
	return "-+@"
}

func (p program) reservedInWords() string {
	return strings.Join(strings.Split(p.reserved(), ""), " or ")
}

func (p program) guard(arg string) error {
	if strings.IndexAny(arg, p.reserved()) != 0 {
		return nil
	}
	return approval.Errorf(approval.CodeInvalidInput, "The program could take the value %q for an option, and the operator has not allowed options.", actions.Clip(arg, 80)).
		Then(fmt.Sprintf("Give a value that does not start with %s. A file with such a name can be written with ./ before it.", p.reservedInWords()))
}

func (p program) plan(_ context.Context, in input) (actions.Draft[input], error) {
	hasNUL := func(s string) bool { return strings.ContainsRune(s, 0) }
	if slices.ContainsFunc(in.Args, hasNUL) || hasNUL(in.Stdin) {
		return actions.Draft[input]{}, approval.Errorf(approval.CodeInvalidInput, "There is a NUL character (U+0000) in args or stdin; remove it.")
	}
	return p.describe(in), nil
}
