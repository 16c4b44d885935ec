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
	// patience is how long a test waits for a signal before it fails.
	patience = 30 * time.Second
)

type object = map[string]any

// site is a config folder, with one connector and one action.
type site struct {
	*testing.T
	dir, program string
	action       actions.ActionConfig
	catalog      *actions.Catalog
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{T: t, action: actions.ActionConfig{Uses: "tool.run"}}
	var err error
	s.dir, err = filepath.EvalSymlinks(t.TempDir())
	s.must(err)
	s.program, err = os.Executable()
	s.must(err)
	return s
}

func (s *site) at(name string) string { return filepath.Join(s.dir, name) }

func (s *site) open(cfg command.Config, egress bool) (*actions.Catalog, error) {
	return actions.NewCatalog(actions.Site{Dir: s.dir},
		map[string]actions.ConnectorConfig{"tool": {Type: "command", Egress: egress, Settings: &cfg, Secrets: []string{token}}},
		map[string]actions.ActionConfig{"run": s.action})
}

// cast configures the test binary as the program, with a role and that role's arguments.
func (s *site) cast(cfg command.Config, role ...string) *site {
	s.Helper()
	cfg.Command = append([]string{s.program, asProgram}, role...)
	var err error
	s.catalog, err = s.open(cfg, true)
	s.must(err)
	return s
}

// watch casts a program for seen, which gets the leading arguments too.
func (s *site) watch(cfg command.Config, leading ...string) *site {
	s.Helper()
	return s.cast(cfg, append([]string{"look", s.at("view.json")}, leading...)...)
}

// longForm makes the action one step with these arguments, over the agent's a and b of any type.
func (s *site) longForm(with string) *site {
	s.action = actions.ActionConfig{
		Input: json.RawMessage(`{"properties": {"a": {}, "b": {}}}`),
		Steps: []actions.StepConfig{{Uses: "tool.run", With: json.RawMessage(with)}},
	}
	return s
}

func (s *site) try(arguments object) (*approval.Plan, error) {
	data, _ := json.Marshal(arguments)
	intent, err := s.catalog.Parse("run", data)
	if err != nil {
		return nil, err
	}
	return s.catalog.Plan(s.Context(), intent)
}

func (s *site) plan(arguments object) *approval.Plan {
	s.Helper()
	plan, err := s.try(arguments)
	s.must(err)
	return plan
}

type result struct {
	ExitCode       int `json:"exit_code"`
	Stdout, Stderr string
	Truncated      bool
}

func (s *site) execute(ctx context.Context, plan *approval.Plan) (r result, _ error) {
	data, err := s.catalog.Execute(ctx, plan.Steps[0], "request-1")
	_ = json.Unmarshal(data, &r) // there is none if the program did not start
	return r, err
}

func (s *site) run(arguments object) (result, error) {
	s.Helper()
	return s.execute(s.Context(), s.plan(arguments))
}

// seen runs a watched program, and returns what it was given.
func (s *site) seen(arguments object) (v view) {
	s.Helper()
	_, err := s.run(arguments)
	s.must(err)
	data, err := os.ReadFile(s.at("view.json"))
	s.must(err)
	s.must(json.Unmarshal(data, &v))
	s.must(os.Remove(s.at("view.json")))
	v.Args = v.Args[1:]
	return v
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) equal(want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("-want +got:\n%s", diff)
	}
}

func (s *site) wantError(err error, code approval.Code, text string) {
	s.Helper()
	if approval.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		s.Errorf("got %s: %v\nwant %s with %q", approval.CodeOf(err), err, code, text)
	}
}
