package actions

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/actions/internal/outcome"
	"github.com/assent/assent/actions/internal/schema"
	"github.com/assent/assent/approval"
)

// ActionConfig is one entry under "actions". It has Uses (the short form) or Steps (the long form).
//
// Its JSON is hashed to tell whether the action has changed, so a new field must be left out when empty.
type ActionConfig struct {
	// Description is for the model that chooses a tool. A short form's default is its operation's.
	Description string `yaml:"description" json:"-"`
	// Uses is an operation to offer as it is, as CONNECTOR.OPERATION.
	Uses string `yaml:"uses" json:",omitempty"`
	// Input is the JSON Schema of a long form's arguments. Without it there are none.
	Input   json.RawMessage         `yaml:"input" json:",omitempty"`
	Lookups map[string]LookupConfig `yaml:"lookups" json:",omitempty"`
	// Summary is the sentence that approvers read first. The default is the steps' own.
	Summary string `yaml:"summary" json:",omitempty"`
	// Target is what near-duplicates have in common. The default is the steps' own.
	Target string       `yaml:"target" json:",omitempty"`
	Steps  []StepConfig `yaml:"steps" json:",omitempty"`
	Rules  []RuleConfig `yaml:"rules" json:",omitempty"`
	// Editable has the arguments that an approver may change.
	Editable []string `yaml:"editable" json:",omitempty"`
	// SucceededIf and FailedIf are those of a short form's one step.
	SucceededIf *string `yaml:"succeeded_if" json:",omitempty"`
	FailedIf    *string `yaml:"failed_if" json:",omitempty"`
}

// StepConfig is one effect of a long form.
type StepConfig struct {
	// Name is how later steps refer to it. The default is the operation's.
	Name      string           `yaml:"name" json:",omitempty"`
	Uses      string           `yaml:"uses" json:",omitempty"`
	With      json.RawMessage  `yaml:"with" json:",omitempty"`
	Reconcile *ReconcileConfig `yaml:"reconcile" json:",omitempty"`
	// SucceededIf and FailedIf each take the place of the connector's.
	SucceededIf *string `yaml:"succeeded_if" json:",omitempty"`
	FailedIf    *string `yaml:"failed_if" json:",omitempty"`
}

// Action is something that agents can prepare.
type Action struct {
	Name        string
	Description string
	// Schema shows agents the action's own arguments, and agent_note and repeat_of.
	Schema *Schema

	input      *schema.Schema
	definition string
	editable   []string
	// needsGroups is set if the action may depend on the user's groups.
	needsGroups     bool
	lookups         []lookup // each after those that it mentions
	rules           []rule
	summary, target expr.Template
	steps           []step
	// warnings are about expressions that may not be meant.
	warnings []string
}

type step struct {
	call
	name  string
	named bool // by the operator
	// definition changes with what the step does.
	definition string
	probe      *probe
	// conditions and conditionsID are set if the step has a succeeded_if or failed_if of its own.
	conditions   outcome.Conditions
	conditionsID string
}

// Uses returns the operation of each step.
func (a *Action) Uses() (uses []string) {
	for _, s := range a.steps {
		uses = append(uses, s.uses)
	}
	return uses
}

// With "prepare_" before it, a name stays within the 40 characters that every host accepts.
var validName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

const nameRule = "a name starts with a letter and has at most 32 of a-z, 0-9 and _"

// compiler turns an ActionConfig into an Action.
type compiler struct {
	*edition
	// variables are what the action's expressions may mention.
	variables map[string][]string
	scope     *expr.Scope
	input     *schema.Schema
}

func (e *edition) newAction(name string, cfg ActionConfig) (*Action, error) {
	definition, err := approval.Encode(cfg)
	if err != nil {
		return nil, err
	}
	a := &Action{Name: name, definition: fmt.Sprintf("%x", sha256.Sum256(definition)), needsGroups: bytes.Contains(definition, []byte(userGroups))}
	switch {
	case !validName.MatchString(name):
		return nil, &Mistake{Problem: nameRule}
	case (cfg.Uses == "") == (len(cfg.Steps) == 0):
		return nil, &Mistake{Problem: "give either uses, such as uses: mail.send, or a list of steps"}
	case cfg.Uses != "" && cfg.Input != nil:
		return nil, Mistakef("input", "with uses, the arguments are the operation's own; write the action with steps instead")
	case cfg.Uses == "" && cfg.SucceededIf != nil:
		return nil, Mistakef("succeeded_if", "it tests one step's reply; move it to that step")
	case cfg.Uses == "" && cfg.FailedIf != nil:
		return nil, Mistakef("failed_if", "it tests one step's reply; move it to that step")
	}

	if cfg.Uses == "" {
		a.input, err = schema.FromConfig(cfg.Input)
	} else {
		op, err := e.operation(cfg.Uses)
		if err != nil {
			return nil, under(err, "uses")
		}
		_, opName, _ := strings.Cut(cfg.Uses, ".")
		a.input = op.schema
		a.steps = []step{{call: call{uses: cfg.Uses, op: op}, name: opName}}
		if err := a.steps[0].setConditions(cfg.SucceededIf, cfg.FailedIf, a.warn); err != nil {
			return nil, err
		}
	}
	if err == nil {
		a.input, err = a.input.WithCommonArguments()
	}
	if err != nil {
		return nil, under(err, "input")
	}
	a.Schema = exportSchema(a.input)

	co := compiler{edition: e, input: a.input, variables: map[string][]string{
		"args": a.input.ClosedArguments(), "lookups": append([]string{}, slices.Sorted(maps.Keys(cfg.Lookups))...), "agent": {}, "user": {}, userGroups: nil,
	}}
	if co.scope, err = expr.NewScope(co.variables); err != nil {
		return nil, err
	}
	co.scope.Warn = a.warn
	if err := co.compile(a, cfg); err != nil {
		return nil, err
	}
	a.Description = cmp.Or(strings.TrimSpace(cfg.Description), a.describe())
	return a, nil
}

func (a *Action) warn(warning string) { a.warnings = append(a.warnings, warning) }

func (co compiler) compile(a *Action, cfg ActionConfig) (err error) {
	if a.lookups, err = co.lookups(cfg.Lookups); err != nil {
		return under(err, "lookups")
	}
	for i, s := range cfg.Steps {
		compiled, err := co.step(a, s)
		if err != nil {
			return under(err, "steps", strconv.Itoa(i+1))
		}
		a.steps = append(a.steps, compiled)
	}
	if err := a.allowEditing(cfg.Editable); err != nil {
		return under(err, "editable")
	}
	for i, r := range cfg.Rules {
		compiled, err := co.rule(r)
		if err != nil {
			return under(err, "rules", strconv.Itoa(i+1))
		}
		a.rules = append(a.rules, compiled)
	}
	if a.summary, err = co.text("summary", cfg.Summary); err != nil {
		return err
	}
	a.target, err = co.text("target", cfg.Target)
	return err
}

// text compiles a template that is filled in at prepare.
func (co compiler) text(key, source string) (expr.Template, error) {
	t, err := co.scope.Template(strings.TrimSpace(source))
	if err == nil && slices.ContainsFunc(t, func(p expr.Part) bool { return p.Reference != "" }) {
		err = errors.New("no step has run when this is filled in; use args or lookups")
	}
	return t, under(err, key)
}

// step compiles the step that comes after those in a.
func (co compiler) step(a *Action, cfg StepConfig) (s step, err error) {
	taken := func(name string) bool {
		return slices.ContainsFunc(a.steps, func(s step) bool { return s.name == name })
	}
	if s.call, err = co.call(cfg.Uses, cfg.With, taken); err != nil {
		return s, err
	}
	if err := s.setConditions(cfg.SucceededIf, cfg.FailedIf, a.warn); err != nil {
		return s, err
	}
	s.definition = fmt.Sprintf("%x", sha256.Sum256(append([]byte(cfg.Uses), cfg.With...)))
	if s.name, s.named = cfg.Name, cfg.Name != ""; !s.named {
		_, opName, _ := strings.Cut(cfg.Uses, ".")
		if s.name = fmt.Sprintf("%.28s", snakeCase(opName)); taken(s.name) {
			s.name = fmt.Sprint(s.name, "_", len(a.steps)+1)
		}
	}
	switch {
	case s.named && !validName.MatchString(s.name):
		return s, Mistakef("name", nameRule)
	case taken(s.name):
		return s, Mistakef("name", "an earlier step is also called %s; give this one another name", s.name)
	case cfg.Reconcile != nil && s.op.reconcile != nil:
		return s, Mistakef("reconcile", "%s asks its provider by itself; remove this", cfg.Uses)
	case cfg.Reconcile != nil:
		s.probe, err = co.probe(a, *cfg.Reconcile)
	}
	return s, under(err, "reconcile")
}

func (a *Action) describe() string {
	if a.steps[0].with == nil {
		return a.steps[0].op.description
	}
	return fmt.Sprintf("Runs the action %s (%s).", a.Name, strings.Join(a.Uses(), ", then "))
}

func (a *Action) parse(arguments []byte) (approval.Intent, error) {
	intent, err := a.input.ParseIntent(arguments)
	if err != nil {
		return approval.Intent{}, err
	}
	intent.Action = a.Name
	return intent, nil
}
