package actions

import (
	"slices"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

var _ approval.RuleChecker = (*Catalog)(nil)

// CheckRules applies an action's rules as far as they can be decided without arguments. It implements
// approval.RuleChecker.
func (c *Catalog) CheckRules(intent approval.Intent) (approval.Permission, error) {
	a, err := c.current.Load().find(intent.Action)
	if err != nil {
		return approval.Permission{}, err
	}
	vars := newVars(&approval.Plan{Agent: intent.Agent, User: intent.User, Groups: intent.Groups})
	delete(vars, "args")
	delete(vars, "lookups")

	p := approval.Permission{Requirement: approval.Requirement{Approvals: 1}}
	shares, exact := c.sharesWithoutArguments(a, vars)
	p.Shares, p.Provisional = shares, !exact
	for _, r := range slices.Concat(a.rules, a.rowRules) {
		// CEL needs no arguments for agent == "intern" && args.amount > 5 if the agent is another.
		applies, err := r.when.Holds(vars)
		switch {
		case err != nil && needsArguments(r.when.Expr):
			p.Provisional = true
		case err != nil:
			return approval.Permission{}, errorForAgent("", err)
		case applies && r.refuse != nil:
			r.refuse, r.nextStep = withoutArguments(r.refuse), withoutArguments(r.nextStep)
			return approval.Permission{}, errorForAgent("", r.refusal(vars))
		case applies:
			p.Requirement = p.Requirement.And(r.requires)
		}
	}
	return p, nil
}

// needsArguments reports whether an expression reads args, lookups or rows, which only a request has.
func needsArguments(e *expr.Expr) bool {
	return e.Reads("args") || e.Reads("lookups") || e.Reads(rowsVariable)
}

// withoutArguments returns the template with "…" for each value that only a request would have.
func withoutArguments(t expr.Template) expr.Template {
	t = slices.Clone(t)
	for i, part := range t {
		if part.Expr != nil && needsArguments(part.Expr) {
			t[i] = expr.Part{Text: "…"}
		}
	}
	return t
}
