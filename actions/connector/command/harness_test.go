package command_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/command"
	"github.com/assent/assent/approval"
)

const (
	// token is a value that the environment supplied to the settings.
	token = "s3cr3t-t0ken"
	// signalTimeout is how long a test waits for a signal before it fails.
	signalTimeout = 30 * time.Second
)

type object = map[string]any

// harness is a config folder, with one connector and one action.
type harness struct {
	*testing.T
	dir, program string
	action       actions.ActionConfig
	catalog      *actions.Catalog
}

func newHarness(t *testing.T) *harness {
	t.Helper()
	h := &harness{T: t, action: actions.ActionConfig{Uses: "tool.run"}}
	var err error
	h.dir, err = filepath.EvalSymlinks(t.TempDir())
	h.must(err)
	h.program, err = os.Executable()
	h.must(err)
	return h
}

func (h *harness) path(name string) string { return filepath.Join(h.dir, name) }

func (h *harness) open(cfg command.Config, egress bool) (*actions.Catalog, error) {
	return actions.NewCatalog(actions.Site{Dir: h.dir},
		map[string]actions.ConnectorConfig{"tool": {Type: "command", Egress: egress, Settings: &cfg, Secrets: []string{token}}},
		map[string]actions.ActionConfig{"run": h.action})
}

// useProgram configures the test binary as the program, with a role and that role's arguments.
func (h *harness) useProgram(cfg command.Config, role ...string) *harness {
	h.Helper()
	cfg.Command = append([]string{h.program, asProgram}, role...)
	var err error
	h.catalog, err = h.open(cfg, true)
	h.must(err)
	return h
}

// useRecorder configures a program that records what it is given, with these leading arguments.
func (h *harness) useRecorder(cfg command.Config, leading ...string) *harness {
	h.Helper()
	return h.useProgram(cfg, append([]string{"look", h.path("view.json")}, leading...)...)
}

// longForm makes the action one step with these arguments, over the agent's a and b of any type.
func (h *harness) longForm(with string) *harness {
	h.action = actions.ActionConfig{
		Input: json.RawMessage(`{"properties": {"a": {}, "b": {}}}`),
		Steps: []actions.StepConfig{{Uses: "tool.run", With: json.RawMessage(with)}},
	}
	return h
}

func (h *harness) tryPlan(arguments object) (*approval.Plan, error) {
	data, _ := json.Marshal(arguments)
	intent, err := h.catalog.Parse("run", data)
	if err != nil {
		return nil, err
	}
	return h.catalog.Plan(h.Context(), intent)
}

func (h *harness) plan(arguments object) *approval.Plan {
	h.Helper()
	plan, err := h.tryPlan(arguments)
	h.must(err)
	return plan
}

type result struct {
	ExitCode       int `json:"exit_code"`
	Stdout, Stderr string
	Truncated      bool
}

func (h *harness) execute(ctx context.Context, plan *approval.Plan) (r result, _ error) {
	data, err := h.catalog.Execute(ctx, plan.Steps[0], "request-1")
	_ = json.Unmarshal(data, &r) // there is none if the program did not start
	return r, err
}

func (h *harness) run(arguments object) (result, error) {
	h.Helper()
	return h.execute(h.Context(), h.plan(arguments))
}

// recordedRun runs the program of useRecorder, and returns what it was given.
func (h *harness) recordedRun(arguments object) (v invocation) {
	h.Helper()
	_, err := h.run(arguments)
	h.must(err)
	data, err := os.ReadFile(h.path("view.json"))
	h.must(err)
	h.must(json.Unmarshal(data, &v))
	h.must(os.Remove(h.path("view.json")))
	v.Args = v.Args[1:]
	return v
}

func (h *harness) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *harness) equal(want, got any) {
	h.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		h.Errorf("-want +got:\n%s", diff)
	}
}

func (h *harness) wantError(err error, code approval.Code, text string) {
	h.Helper()
	if approval.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		h.Errorf("got %s: %v\nwant %s with %q", approval.CodeOf(err), err, code, text)
	}
}
