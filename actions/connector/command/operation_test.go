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
	h := newHarness(t).useProgram(command.Config{Env: map[string]string{"KEY": token, "LANG": "C"}}, "look", "view.json")
	plan := h.plan(object{"args": []string{"web", "a b", ""}, "stdin": "one\ntwo"})
	h.equal("Run "+filepath.Base(h.program)+` as-program look view.json web "a b" "" (with 7 B of input)`, plan.Summary)
	h.equal([]approval.Block{
		{Kind: approval.FactsBlock, Items: []approval.Item{
			{Label: "Program", Value: h.program},
			{Label: "Argument 1", Value: asProgram},
			{Label: "Argument 2", Value: "look"},
			{Label: "Argument 3", Value: "view.json"},
			{Label: "Argument 4", Value: "web"},
			{Label: "Argument 5", Value: `"a b"`},
			{Label: "Argument 6", Value: `""`},
			{Label: "Folder", Value: h.dir},
			{Label: "Environment", Value: "KEY"},
			{Label: "Environment", Value: "LANG"},
		}},
		{Kind: approval.CodeBlock, Label: "Standard input", Text: "one\ntwo"},
	}, plan.Steps[0].Blocks)
	h.equal([]string{`tool:web "a b" ""`}, plan.Targets)
	if stored, _ := json.Marshal(plan); strings.Contains(string(stored), token) {
		t.Errorf("the plan holds the token: %s", stored)
	}
	if _, err := os.Stat(h.path("view.json")); !os.IsNotExist(err) {
		t.Errorf("planning ran the program: looking for its output gave %v, want no such file", err)
	}
}

func TestProgramGetsOnlyWhatIsListed(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.equal(invocation{Dir: h.dir}, h.useRecorder(command.Config{}).recordedRun(object{}))

	h.must(os.Mkdir(h.path("work"), 0o755))
	h.useRecorder(command.Config{Dir: "work", Env: map[string]string{"KEY": token, "EMPTY": ""}}, "--fixed")
	h.equal(invocation{Args: []string{"--fixed", "a"}, Env: []string{"EMPTY=", "KEY=" + token}, Dir: h.path("work"), Stdin: "é\n"},
		h.recordedRun(object{"args": []string{"a"}, "stdin": "é\n"}))
}

func TestNoShellReadsTheArguments(t *testing.T) {
	t.Parallel()
	h := newHarness(t).useRecorder(command.Config{Env: map[string]string{"KEY": token}})
	h.equal(shellSyntax, h.recordedRun(object{"args": shellSyntax}).Args)
}

func TestOptionsNeedTheOperatorsConsent(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	for _, leading := range []string{"--quiet", "--"} {
		h.useRecorder(command.Config{}, leading)
		for _, option := range options {
			_, err := h.tryPlan(object{"args": []string{"a", option}})
			h.wantError(err, approval.CodeInvalidInput, "for an option")
		}
	}
	h.equal(options, h.useRecorder(command.Config{AllowOptions: true}).recordedRun(object{"args": options}).Args)
}

func TestNoExpressionBecomesAnOption(t *testing.T) {
	t.Parallel()
	for _, args := range []string{
		`["${{ args.a }}"]`, `["${{ args.a }}.txt"]`, `["${{ '' }}${{ args.a }}"]`, `["${{ args.?b }}${{ args.a }}"]`,
		`["--name", "${{ args.a }}"]`, `"${{ ['x', args.a] }}"`,
	} {
		h := newHarness(t).longForm(`{"args": ` + args + `}`).useRecorder(command.Config{})
		for _, option := range options {
			_, err := h.tryPlan(object{"a": option})
			h.wantError(err, approval.CodeInvalidInput, "for an option")
		}
		_, err := h.tryPlan(object{"a": -1})
		h.wantError(err, approval.CodeInvalidInput, "for an option")
	}
}

func TestOperatorsOwnOptionTakesAnyValueAsOneArgument(t *testing.T) {
	t.Parallel()
	h := newHarness(t).longForm(`{"args": ["--force", "--name=${{ args.a }}", "${{ args.b }}"]}`).useRecorder(command.Config{})
	value := strings.Join(slices.Concat(options, shellSyntax), " ")
	h.equal([]string{"--force", "--name=" + value, "x " + value}, h.recordedRun(object{"a": value, "b": "x " + value}).Args)

	_, err := h.tryPlan(object{"a": []string{"x", "y"}, "b": "x"})
	h.wantError(err, approval.CodeRefused, "not a string")
	_, err = h.tryPlan(object{"a": "x", "b": []string{"x", "y"}})
	h.wantError(err, approval.CodeInvalidInput, "args.2")
}

func TestArgumentsThatNoProgramCanTakeAreRefused(t *testing.T) {
	t.Parallel()
	h := newHarness(t).useRecorder(command.Config{})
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
		_, err := h.tryPlan(c.arguments)
		h.wantError(err, c.code, c.want)
	}
}
