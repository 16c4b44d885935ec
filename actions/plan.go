package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// maxTargets bounds the index entries of one request.
const maxTargets = 20

// Parse implements approval.Actions.
func (c *Catalog) Parse(action string, arguments []byte) (approval.Intent, error) {
	a, err := c.find(action)
	if err != nil {
		return approval.Intent{}, err
	}
	return a.parse(arguments)
}

// Plan implements approval.Actions.
func (c *Catalog) Plan(ctx context.Context, intent approval.Intent) (*approval.Plan, error) {
	a, err := c.find(intent.Action)
	if err != nil {
		return nil, err
	}
	done := *cmp.Or(intent.Earlier, &approval.Progress{})
	for i := range done.Results {
		if was := done.Plan.Steps[i]; i+1 >= len(a.steps) || a.steps[i].name != was.Name || a.steps[i].uses != was.Uses {
			return nil, approval.Errorf(approval.CodeRefused, "An earlier request did part of this, and the action's steps have changed since, so it cannot be continued.").
				Then("Tell the user. Give that request's id as repeat_of only if its finished steps should happen a second time.")
		}
	}
	plan, err := c.plan(ctx, a, intent, done, c.look)
	if approval.CodeOf(err) != approval.CodeRefused || len(done.Results) == 0 || len(a.lookups) == 0 || done.Plan.Definition != a.definition {
		return plan, err
	}
	// The finished steps change what lookups read: an order that they refunded is "already refunded".
	// That must not strand the rest, so it is planned from the facts that the action began with.
	warning := fmt.Sprintf("This uses the facts as they were before the finished steps. On today's it would be refused: %v", err)
	return c.plan(ctx, a, intent, done, func(_ context.Context, _ *Action, plan *approval.Plan, vars expr.Vars) error {
		for _, l := range done.Plan.Lookups {
			l.Pins = nil
			plan.Lookups = append(plan.Lookups, l)
			addLookup(vars, l)
		}
		plan.Warnings = []approval.Warning{{Code: approval.EarlierFacts, Text: warning}}
		return nil
	})
}

func newVars(plan *approval.Plan) expr.Vars {
	args, _ := expr.Decode(plan.Arguments) // which Parse encoded
	return expr.Vars{"args": args, "lookups": map[string]any{}, "agent": plan.Agent, "user": plan.User}
}

type looker func(context.Context, *Action, *approval.Plan, expr.Vars) error

func (c *Catalog) plan(ctx context.Context, a *Action, intent approval.Intent, done approval.Progress, look looker) (*approval.Plan, error) {
	plan := &approval.Plan{
		Action: a.Name, Definition: a.definition, Agent: intent.Agent, User: intent.User,
		Requirement: approval.Requirement{Approvals: 1}, Arguments: intent.Arguments,
	}
	vars := newVars(plan)
	lookErr := look(ctx, a, plan, vars)
	// Where a lookup finds nothing, a rule may say why in the operator's own words.
	if err := a.applyRules(vars); err != nil && (lookErr == nil || approval.CodeOf(lookErr) == approval.CodeRefused && approval.CodeOf(err) == approval.CodeRefused) {
		return nil, about("", err)
	} else if lookErr != nil {
		return nil, lookErr
	}
	var summaries []string
	for i, s := range a.steps {
		if i < len(done.Results) {
			plan.Steps = append(plan.Steps, done.Plan.Steps[i])
			continue
		}
		summary, err := c.addStep(ctx, plan, s, vars, done)
		if err != nil && len(a.steps) > 1 {
			return nil, about("Step "+s.name, err)
		} else if err != nil {
			return nil, about("", err)
		}
		summaries = append(summaries, summary)
	}

	summary, summaryErr := phrase(a.summary, vars)
	target, targetErr := phrase(a.target, vars)
	if err := cmp.Or(summaryErr, targetErr); err != nil {
		return nil, about("", err)
	}
	if plan.Summary = cmp.Or(summary, strings.Join(summaries, "; ")); len(done.Results) > 0 {
		plan.Summary = "Finish the rest of: " + cmp.Or(summary, strings.TrimPrefix(done.Plan.Summary, "Finish the rest of: "))
	}
	if target != "" {
		plan.Targets = []string{strings.ToLower(target)}
	}
	slices.Sort(plan.Targets)
	plan.Targets = slices.Compact(plan.Targets)
	plan.Targets = plan.Targets[:min(len(plan.Targets), maxTargets)]
	return plan, nil
}

// addStep plans a step, and returns its summary.
func (c *Catalog) addStep(ctx context.Context, plan *approval.Plan, s step, vars expr.Vars, done approval.Progress) (string, error) {
	arguments, open, err := c.stepArguments(s, vars, done)
	if err != nil {
		return "", err
	}
	draft, err := s.op.plan(ctx, arguments)
	if err != nil {
		return "", err
	}
	planned := approval.PlanStep{
		Name: s.name, Uses: s.uses, Title: draft.Title, Files: draft.Files, Input: draft.Input,
		Destination: s.op.Destination, Account: c.account(s.op), Timeout: s.op.Timeout,
		Reconciles: s.op.reconcile != nil || s.probe != nil,
	}
	if s.named {
		planned.Title = s.name + " · " + draft.Title
	}
	if len(open) > 0 {
		showPlaceholders(&draft, open)
		planned.Input, planned.Deferred, draft.Targets = nil, &approval.Deferred{Arguments: arguments, References: open}, nil
	}
	planned.Blocks = draft.Blocks
	plan.Steps = append(plan.Steps, planned)
	connector, _, _ := strings.Cut(s.uses, ".")
	for _, target := range draft.Targets {
		plan.Targets = append(plan.Targets, connector+":"+Clip(target, 200))
	}
	return draft.Summary, nil
}

// about readies an error from planning for the agent, saying which part it concerns, if any.
// An expression that fails refuses the request: when in doubt, nothing runs.
func about(part string, err error) error {
	e, ok := errors.AsType[*approval.Error](err)
	if failure, failed := errors.AsType[*expr.Failure](err); failed {
		e = approval.Errorf(approval.CodeRefused, "An expression in the action could not be evaluated: %s.", Clip(failure.Error(), 500)).
			Then("Check the arguments that it names. If they are right, tell the user that the operator has to mend the action.")
	} else if !ok {
		return err
	}
	if part == "" {
		return e
	}
	return approval.Errorf(e.Code, "%s: %s", part, e.Message).Then(e.NextStep)
}
