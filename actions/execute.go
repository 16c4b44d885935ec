package actions

import (
	"context"
	"encoding/json"

	"github.com/assent/assent/approval"
)

// execute runs one step, unless its connector or its conditions have changed since it was planned.
func (snap *catalogSnapshot) execute(ctx context.Context, step approval.PlanStep, key string) (json.RawMessage, error) {
	op, err := snap.unchangedOperation(step.Uses, step.Destination, step.Account)
	if err != nil {
		return nil, approval.Errorf(approval.CodeFailed, "%v", err)
	}
	conditions, err := snap.conditionsFor(op, step)
	if err != nil {
		return nil, err
	}
	return op.execute(ctx, step, key, conditions)
}
