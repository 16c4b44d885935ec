package actions

import (
	"context"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/actions/internal/jsonvalue"
)

// dryRun tries a call at startup, with a sample value for each expression. It finds mistakes that would make
// every prepare fail, and that no agent could fix.
func (co compiler) dryRun(c call) error {
	sample, err := jsonvalue.MapLeaves(c.with, func(leaf any) (any, error) {
		if t, ok := leaf.(expr.Template); ok {
			return t.Value(func(expr.Part) (any, error) { return "x", nil }, nil)
		}
		return leaf, nil
	})
	if err != nil {
		return err
	}
	if violations := c.op.schema.Violations(sample); len(violations) > 0 {
		for _, v := range violations {
			value, _ := expr.At(c.with, v.Path)
			t, isTemplate := value.(expr.Template)
			if !isTemplate || v.WrongType && co.isText(t) {
				return v.Err
			}
		}
		return nil // only the sample values are at fault
	}
	// An operation that can be planned later depends on nothing but its arguments, so it can be planned now.
	if c.op.plan != nil && hasLaterField(c.op.fields) {
		arguments, err := c.op.validArguments(sample)
		if err == nil {
			_, err = c.op.plan(context.Background(), arguments)
		}
		return err
	}
	return nil
}

// isText reports whether a template is sure to give a string.
func (co compiler) isText(t expr.Template) bool {
	if len(t) > 1 || t[0].Expr == nil {
		return len(t) > 1
	}
	name, isArgument := strings.CutPrefix(t[0].Expr.Source, "args.")
	return isArgument && co.input.Argument(strings.TrimPrefix(name, "?")).IsOnly("string")
}
