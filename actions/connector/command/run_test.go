package command_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/actions/connector/command"
	"github.com/assent/assent/approval"
)

// shellSyntax has values that a shell would split, expand or run.
var shellSyntax = []string{"", "a b", "a\nb", "a -x", " -x", `a" "b`, "a' 'b", `a\`, "*", "~", "$KEY", "%KEY%", "$(echo x)", "`echo x`", "a; echo x", "a | b > c", "${{ args.b }}"}

var options = []string{"-", "--", "-x", "--force", "--out=x", "+x", "@file"}

func TestPlanShowsAllButTheEnvironmentsValuesAndRunsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t).cast(command.Config{Env: map[string]string{"KEY": token, "LANG": "C"}}, "look", "view.json")
	plan := s.plan(object{"args": []string{"web", "a b", ""}, "stdin": "one\ntwo"})
	s.equal("Run "+filepath.Base(s.program)+` as-program look view.json web "a b" "" (with 7 B of input)`, plan.Summary)
	s.equal([]approval.Block{
		{Kind: approval.FactsBlock, Items: []approval.Item{
			{Label: "Program", Value: s.program},
			{Label: "Argument 1", Value: asProgram},
			{Label: "Argument 2", Value: "look"},
			{Label: "Argument 3", Value: "view.json"},
			{Label: "Argument 4", Value: "web"},
			{Label: "Argument 5", Value: `"a b"`},
			{Label: "Argument 6", Value: `""`},
			{Label: "Folder", Value: s.dir},
			{Label: "Environment", Value: "KEY"},
			{Label: "Environment", Value: "LANG"},
		}},
		{Kind: approval.CodeBlock, Label: "Standard input", Text: "one\ntwo"},
	}, plan.Steps[0].Blocks)
	s.equal([]string{`tool:web "a b" ""`}, plan.Targets)
	if stored, _ := json.Marshal(plan); strings.Contains(string(stored), token) {
		t.Errorf("the plan holds the token: %s", stored)
	}
	_, err := os.Stat(s.at("view.json"))
	s.equal(true, os.IsNotExist(err))
}

func TestProgramGetsOnlyWhatIsListed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.equal(view{Dir: s.dir}, s.watch(command.Config{}).seen(object{}))

	s.must(os.Mkdir(s.at("work"), 0o755))
	s.watch(command.Config{Dir: "work", Env: map[string]string{"KEY": token, "EMPTY": ""}}, "--fixed")
	s.equal(view{Args: []string{"--fixed", "a"}, Env: []string{"EMPTY=", "KEY=" + token}, Dir: s.at("work"), Stdin: "é\n"},
		s.seen(object{"args": []string{"a"}, "stdin": "é\n"}))
}

func TestNoShellReadsTheArguments(t *testing.T) {
	t.Parallel()
	s := newSite(t).watch(command.Config{Env: map[string]string{"KEY": token}})
	s.equal(shellSyntax, s.seen(object{"args": shellSyntax}).Args)
}

func TestOptionsNeedTheOperatorsConsent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, leading := range []string{"--quiet", "--"} {
		s.watch(command.Config{}, leading)
		for _, option := range options {
			_, err := s.try(object{"args": []string{"a", option}})
			s.wantError(err, approval.CodeInvalidInput, "for an option")
		}
	}
	s.equal(options, s.watch(command.Config{AllowOptions: true}).seen(object{"args": options}).Args)
}

func TestNoExpressionBecomesAnOption(t *testing.T) {
	t.Parallel()
	for _, args := range []string{
		`["${{ args.a }}"]`, `["${{ args.a }}.txt"]`, `["${{ '' }}${{ args.a }}"]`, `["${{ args.?b }}${{ args.a }}"]`,
		`["--name", "${{ args.a }}"]`, `"${{ ['x', args.a] }}"`,
	} {
		s := newSite(t).longForm(`{"args": ` + args + `}`).watch(command.Config{})
		for _, option := range options {
			_, err := s.try(object{"a": option})
			s.wantError(err, approval.CodeInvalidInput, "for an option")
		}
		_, err := s.try(object{"a": -1})
		s.wantError(err, approval.CodeInvalidInput, "for an option")
	}
}

func TestOperatorsOwnOptionTakesAnyValueAsOneArgument(t *testing.T) {
	t.Parallel()
	s := newSite(t).longForm(`{"args": ["--force", "--name=${{ args.a }}", "${{ args.b }}"]}`).watch(command.Config{})
	value := strings.Join(slices.Concat(options, shellSyntax), " ")
	s.equal([]string{"--force", "--name=" + value, "x " + value}, s.seen(object{"a": value, "b": "x " + value}).Args)

	_, err := s.try(object{"a": []string{"x", "y"}, "b": "x"})
	s.wantError(err, approval.CodeRefused, "not a string")
	_, err = s.try(object{"a": "x", "b": []string{"x", "y"}})
	s.wantError(err, approval.CodeInvalidInput, "args.2")
}

func TestArgumentsThatNoProgramCanTakeAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t).watch(command.Config{})
	for _, c := range []struct {
		arguments object
		code      approval.Code
		want      string
	}{
		{object{"args": []string{"a\x00b"}}, approval.CodeInvalidInput, "NUL"},
		{object{"stdin": "a\x00b"}, approval.CodeInvalidInput, "NUL"},
		{object{"env": object{}}, approval.CodeInvalidInput, "env"},
		{object{"args": make([]string, 257)}, approval.CodeLimitExceeded, "256"},
		{object{"args": []string{strings.Repeat("a", 8193)}}, approval.CodeLimitExceeded, "8192"},
	} {
		_, err := s.try(c.arguments)
		s.wantError(err, c.code, c.want)
	}
}
