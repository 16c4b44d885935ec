package outcome

import (
	"fmt"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// Reply is a step's result to which Conditions apply. A step that got no reply has none.
type Reply interface {
	Evidence() Evidence
}

// Evidence is what a Reply shows. Its secrets have yet to be blanked out.
type Evidence struct {
	// Result is the variable result, as decoded JSON.
	Result map[string]any
	// Summary says who answered what, in a sentence without a full stop.
	Summary string
	// DidNothing is set if another setting of the operator's says that this reply means no effect.
	DidNothing bool
}

// Conditions are the operator's succeeded_if and failed_if. One that is left out is nil.
type Conditions struct {
	Succeeded, Failed *expr.Condition
}

// Decide returns a step's outcome as Op.Execute does, given the connector's own verdict on the reply.
//
// A condition replaces its own default. The default of one that is left out applies only where the
// other does not hold, or else no condition could call a 404 a success, or a 200 a failure.
func (c Conditions) Decide(reply Reply, byDefault error) error {
	if c == (Conditions{}) {
		return byDefault
	}
	evidence := reply.Evidence()
	vars := expr.Vars{"result": evidence.Result}
	// A refusal seldom has the fields that succeeded_if reads, so its error must not hide a failure.
	succeeded, succeededErr := holds(c.Succeeded, vars)
	failed, failedErr := holds(c.Failed, vars)
	failed = failed || evidence.DidNothing
	failedByDefault := approval.CodeOf(byDefault) == approval.CodeFailed

	// The reason comes first, because a long summary is cut.
	inDoubt := func(reason string) error {
		return approval.Errorf(approval.CodeUnknown, "%s, so the step may have had an effect. %s.", reason, evidence.Summary)
	}
	switch {
	case succeeded && failed:
		return inDoubt("The reply meets the conditions for both success and failure")
	case failed && failedByDefault:
		return byDefault
	case failed:
		return approval.Errorf(approval.CodeFailed, "The reply meets failed_if. %s.", evidence.Summary)
	case failedErr != nil:
		return inDoubt(fmt.Sprintf("The reply cannot be tested with failed_if (%v)", failedErr))
	case succeeded:
		return nil
	case c.Succeeded == nil && byDefault == nil:
		return nil
	case c.Failed == nil && failedByDefault:
		return byDefault
	case succeededErr != nil:
		return inDoubt(fmt.Sprintf("The reply cannot be tested with succeeded_if (%v)", succeededErr))
	case c.Succeeded == nil:
		return inDoubt("The reply is no success, and does not meet failed_if")
	case c.Failed == nil:
		return inDoubt("The reply does not meet succeeded_if")
	}
	return inDoubt("The reply meets neither succeeded_if nor failed_if")
}

func holds(condition *expr.Condition, vars expr.Vars) (bool, error) {
	if condition == nil {
		return false, nil
	}
	return condition.Holds(vars)
}
