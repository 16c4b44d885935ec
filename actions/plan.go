package actions

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

const userGroups = "user_groups"

// maxTargets bounds the index entries of one request.
const maxTargets = 20

func (e *edition) plan(ctx context.Context, intent approval.Intent) (*approval.Plan, error) {
	a, err := e.find(intent.Action)
	if err != nil {
		return nil, err
	}
	done := *cmp.Or(intent.Earlier, &approval.Progress{})
	if err := a.checkContinues(done); err != nil {
		return nil, err
	}
	plan := &approval.Plan{
		Action: a.Name, Definition: a.definition, Agent: intent.Agent, User: intent.User, Subject: intent.Subject,
		Requirement: approval.Requirement{Approvals: 1}, Arguments: intent.Arguments,
	}
	if a.needsGroups {
		plan.Groups = append([]string{}, intent.Groups...)
	}
	vars := newVars(plan)
	if len(done.Results) == 0 { // finished steps have used the arguments as they were
		plan.Editable = a.fields(vars["args"])
	}
	if err := e.lookAndJudge(ctx, a, plan, vars, done, intent.Amends); err != nil {
		return nil, about("", err)
	}
	var summaries []string
	for i, s := range a.steps {
		if i < len(done.Results) {
			plan.Steps = append(plan.Steps, done.Plan.Steps[i])
			continue
		}
		summary, err := e.addStep(ctx, plan, s, vars, done)
		if err != nil && len(a.steps) > 1 {
			return nil, about("Step "+s.name, err)
		} else if err != nil {
			return nil, about("", err)
		}
		summaries = append(summaries, summary)
	}

	if err := a.addDiffs(plan, vars); err != nil {
		return nil, about("", err)
	}
	summary, summaryErr := phrase(a.summary, vars)
	target, targetErr := phrase(a.target, vars)
	if err := cmp.Or(summaryErr, targetErr); err != nil {
		return nil, about("", err)
	}
	if plan.Summary = cmp.Or(summary, strings.Join(summaries, "; ")); len(done.Results) > 0 {
		plan.Summary = e.followUpSummary(a, plan, vars, done)
	}
	if target != "" {
		plan.Targets = []string{strings.ToLower(target)}
	}
	slices.Sort(plan.Targets)
	plan.Targets = slices.Compact(plan.Targets)
	plan.Targets = plan.Targets[:min(len(plan.Targets), maxTargets)]
	return plan, nil
}

func newVars(plan *approval.Plan) expr.Vars {
	args, _ := expr.Decode(plan.Arguments) // which Parse encoded
	groups := []any{}
	for _, group := range plan.Groups {
		groups = append(groups, group)
	}
	return expr.Vars{userGroups: groups, "args": args, "lookups": map[string]any{}, "agent": plan.Agent, "user": plan.User}
}

// lookAndJudge makes the action's lookups and applies its rules.
func (e *edition) lookAndJudge(ctx context.Context, a *Action, plan *approval.Plan, vars expr.Vars, done approval.Progress, amends *approval.Plan) error {
	refuses := func(err error) bool { return approval.CodeOf(err) == approval.CodeRefused }
	// What is refused whatever the lookups say need not wait for them.
	blind := maps.Clone(vars)
	delete(blind, "lookups")
	if err := a.refusal(blind); refuses(err) {
		return err
	}
	lookErr := e.look(ctx, a, plan, vars, done, amends)
	switch ruleErr := a.refusal(vars); {
	case lookErr == nil:
		return cmp.Or(a.waive(ruleErr, plan, done), a.require(plan, vars), a.requireAsAtFirst(plan, done))
	case refuses(lookErr) && refuses(ruleErr):
		return ruleErr // a lookup found nothing, and the operator has words for that
	}
	return lookErr
}

// addStep plans a step, and returns its summary.
func (e *edition) addStep(ctx context.Context, plan *approval.Plan, s step, vars expr.Vars, done approval.Progress) (string, error) {
	arguments, open, err := e.stepArguments(s, vars, done)
	if err != nil {
		return "", err
	}
	if isBlanked(arguments) && slices.ContainsFunc(plan.Lookups, func(l approval.Lookup) bool { return isBlanked(l.Value) }) {
		return "", errBlanked
	}
	draft, err := s.op.plan(ctx, arguments)
	if err != nil {
		return "", err
	}
	planned := approval.PlanStep{
		Name: s.name, Uses: s.uses, Definition: s.definition, Conditions: s.conditionsID, Title: draft.Title, Files: draft.Files, Input: draft.Input,
		Destination: s.op.Destination, Account: e.account(s.op), As: s.op.as(plan.User), Timeout: s.op.Timeout,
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
