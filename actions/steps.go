package actions

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/assent/assent/approval"
)

// Parse implements approval.Actions.
func (c *Catalog) Parse(action string, arguments []byte) (approval.Intent, error) {
	a, err := c.find(action)
	if err != nil {
		return approval.Intent{}, err
	}
	return a.parse(arguments)
}

// find returns the action, or says why it is not on offer.
func (c *Catalog) find(action string) (*Action, error) {
	if a, ok := c.actions[action]; ok {
		return a, nil
	}
	if reason, off := c.offActions[action]; off {
		return nil, approval.Errorf(approval.CodeForbidden, "The action %s is not offered: %s.", action, reason)
	}
	return nil, approval.Errorf(approval.CodeNotFound, "There is no action %q.", Clip(action, 60))
}

// Plan implements approval.Actions.
func (c *Catalog) Plan(ctx context.Context, intent approval.Intent) (*approval.Plan, error) {
	a, err := c.find(intent.Action)
	if err != nil {
		return nil, err
	}
	connector, op := c.operation(a.Uses)
	draft, err := op.plan(ctx, intent.Arguments)
	if err != nil {
		return nil, connector.redactError(err)
	}
	_, opName, _ := strings.Cut(a.Uses, ".")
	return &approval.Plan{
		Action:      a.Name,
		Definition:  a.Uses,
		Summary:     draft.Summary,
		Requirement: approval.Requirement{Approvals: 1},
		Arguments:   intent.Arguments,
		Steps: []approval.PlanStep{{
			Name: opName, Uses: a.Uses, Title: draft.Title,
			Destination: connector.Destination, Timeout: connector.Timeout,
			Blocks: draft.Blocks, Files: draft.Files, Input: draft.Input,
		}},
	}, nil
}

// Check implements approval.Actions.
func (c *Catalog) Check(ctx context.Context, plan *approval.Plan, first int) error {
	if a, ok := c.actions[plan.Action]; !ok {
		return approval.Errorf(approval.CodeStale, "The action %s is no longer offered.", plan.Action)
	} else if a.Uses != plan.Definition {
		return approval.Errorf(approval.CodeStale, "The operator has changed the action %s.", plan.Action)
	}
	for _, step := range plan.Steps[first:] {
		connector, op := c.operation(step.Uses)
		if op == nil || connector.Destination != step.Destination {
			return approval.Errorf(approval.CodeStale, "%s no longer leads to %s.", step.Uses, step.Destination)
		}
		if err := op.check(ctx, step); err != nil {
			return connector.redactError(err)
		}
	}
	return nil
}

// Execute implements approval.Actions.
func (c *Catalog) Execute(ctx context.Context, step approval.PlanStep, key string) (json.RawMessage, error) {
	connector, op := c.operation(step.Uses)
	if op == nil {
		return nil, approval.Errorf(approval.CodeFailed, "There is no operation %s.", step.Uses)
	}
	result, err := op.execute(ctx, step, key)
	return connector.redactResult(result), connector.redactError(err)
}
