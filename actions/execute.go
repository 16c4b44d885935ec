package actions

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
)

func (e *edition) check(ctx context.Context, plan *approval.Plan, first int) error {
	a, err := e.unchangedAction(plan)
	if err != nil {
		return err
	}
	for _, l := range plan.Lookups {
		if op := e.operations[l.Uses]; op != nil && op.as(plan.User) != l.As {
			return approval.Errorf(approval.CodeStale, "The operator has changed whether %s calls as the user.", l.Uses)
		}
	}
	for _, step := range plan.Steps[first:] {
		op, err := e.unchanged(step.Uses, step.Destination, step.Account)
		if err == nil {
			_, _, err = op.borrow(ctx) // now, while a failure can still leave the request approved
		}
		if err == nil && op.check != nil && step.Deferred == nil {
			err = op.check(ctx, step)
		}
		if err != nil {
			return err
		}
	}
	return e.checkPins(ctx, a, plan.Lookups)
}

func (e *edition) execute(ctx context.Context, step approval.PlanStep, key string) (json.RawMessage, error) {
	op, err := e.unchanged(step.Uses, step.Destination, step.Account)
	if err != nil {
		return nil, approval.Errorf(approval.CodeFailed, "%v", err)
	}
	conditions, err := e.conditionsFor(op, step)
	if err != nil {
		return nil, err
	}
	return op.execute(ctx, step, key, conditions)
}

func (e *edition) unchangedAction(plan *approval.Plan) (*Action, error) {
	switch a := e.actions[plan.Action]; {
	case a == nil && e.awaits(plan.Action) != "":
		return nil, errNotReached(e.awaits(plan.Action))
	case a == nil:
		return nil, approval.Errorf(approval.CodeStale, "The action %s is no longer offered.", plan.Action)
	case a.definition != plan.Definition:
		return nil, approval.Errorf(approval.CodeStale, "The operator has changed the action %s.", plan.Action)
	default:
		return a, nil
	}
}

// unchanged returns an operation if it still leads where a plan says.
func (e *edition) unchanged(uses, destination, account string) (*operation, error) {
	connector, _, _ := strings.Cut(uses, ".")
	switch op := e.operations[uses]; {
	case slices.Contains(e.unknown, connector):
		return nil, errNotReached(connector)
	case op == nil || op.Destination != destination:
		return nil, approval.Errorf(approval.CodeStale, "%s no longer leads to %s.", uses, destination)
	case e.account(op) != account:
		return nil, approval.Errorf(approval.CodeStale, "The account or credentials of %s have changed.", uses)
	default:
		return op, nil
	}
}

// account stands for a connector's Account in a plan. It is keyed, so that whoever reads the plan
// cannot test guesses at a password against it.
func (e *edition) account(op *operation) string {
	if op.Account == "" {
		return ""
	}
	mac := hmac.New(sha256.New, e.catalog.AccountKey)
	mac.Write([]byte(op.Account))
	return fmt.Sprintf("%x", mac.Sum(nil)[:16])
}
