package command_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/command"
	"github.com/assent/assent/approval"
)

func TestMistakesNameTheirKeyAndNoSecret(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.must(os.WriteFile(h.path("notes.txt"), nil, 0o600))
	program := []string{h.program}
	for _, c := range []struct {
		cfg       command.Config
		key, want string
	}{
		{command.Config{}, "command", "the program is missing"},
		{command.Config{Command: []string{""}}, "command", "the program is missing"},
		{command.Config{Command: []string{"deploy --quiet"}}, "command", "the program alone"},
		{command.Config{Command: []string{"./missing"}}, "command", "missing"},
		{command.Config{Command: []string{"./notes.txt"}}, "command", "notes.txt"},
		{command.Config{Command: []string{h.program, "a\x00"}}, "command", "NUL"},
		{command.Config{Command: []string{h.program, "--key=" + token}}, "command", "move it to env"},
		{command.Config{Command: []string{"./" + token}}, "command", "move it to env"},
		{command.Config{Command: program, Dir: token}, "dir", "approvers would see"},
		{command.Config{Command: program, Dir: "missing"}, "dir", "is not a folder"},
		{command.Config{Command: program, Dir: "notes.txt"}, "dir", "is not a folder"},
		{command.Config{Command: program, Timeout: -time.Second}, "timeout", "negative"},
		{command.Config{Command: program, DidNothing: []int{2, 0}}, "did_nothing", "1 to 255"},
		{command.Config{Command: program, DidNothing: []int{256}}, "did_nothing", "1 to 255"},
		{command.Config{Command: program, Env: map[string]string{"KEY=" + token: ""}}, "env", "NAME: value"},
		{command.Config{Command: program, Env: map[string]string{"KEY": token + "\x00"}}, "env", "value of KEY"},
	} {
		_, err := h.open(c.cfg, true)
		m, ok := errors.AsType[*actions.Mistake](err)
		if !ok || strings.Join(m.Key, ".") != "connectors.tool."+c.key || !strings.Contains(m.Problem, c.want) || strings.Contains(m.Problem, token) {
			t.Errorf("got %v, want a mistake at %s with %q", err, c.key, c.want)
		}
	}
}

func TestAnyProgramNeedsEgressConsent(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	var err error
	h.catalog, err = h.open(command.Config{Command: []string{h.program}}, false)
	h.must(err)
	_, err = h.tryPlan(object{})
	h.wantError(err, approval.CodeForbidden, "not offered")
}

// It is not parallel, because it sets PATH.
func TestProgramIsFoundInPathOrFromTheConfigsFolder(t *testing.T) {
	h := newHarness(t)
	name := filepath.Base(h.program)
	t.Setenv("PATH", filepath.Dir(h.program))
	h.must(os.Symlink(h.program, h.path(name)))
	h.must(os.Mkdir(h.path("work"), 0o755))
	for given, want := range map[string]string{name: h.program, "./" + name: h.path(name)} {
		h.program = given
		h.useRecorder(command.Config{Dir: "work"}).recordedRun(object{})
		h.equal(want, h.plan(object{}).Steps[0].Blocks[0].Items[0].Value)
	}
}

func TestAnotherCommandFolderOrEnvironmentMakesThePlanStale(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	env := map[string]string{"KEY": token}
	plan := h.useRecorder(command.Config{Env: env}, "a b").plan(object{})
	for _, c := range []struct {
		cfg     command.Config
		leading []string
		want    approval.Code
	}{
		{command.Config{Env: env, Dir: ".", Timeout: time.Hour}, []string{"a b"}, ""},
		{command.Config{Env: env}, []string{"a", "b"}, approval.CodeStale},
		{command.Config{Env: env, Dir: ".."}, []string{"a b"}, approval.CodeStale},
		{command.Config{Env: map[string]string{"KEY": "another"}}, []string{"a b"}, approval.CodeStale},
		{command.Config{}, []string{"a b"}, approval.CodeStale},
	} {
		h.equal(c.want, approval.CodeOf(h.useRecorder(c.cfg, c.leading...).catalog.Check(t.Context(), plan, 0)))
	}
}
