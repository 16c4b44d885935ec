package actions

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/actions/internal/jsonvalue"
	"github.com/assent/assent/actions/internal/schema"
	"github.com/assent/assent/approval"
)

// call is an operation, and how to make its arguments.
type call struct {
	uses string
	op   *operation
	// with is the operator's JSON, with an expr.Template for each string that has an expression.
	// It is nil in the short form, where the agent's arguments are the operation's.
	with map[string]any
	// mentions are those of all its expressions.
	mentions []string
}

// call compiles uses and with. ranBefore reports whether the result of that step may be referred to.
func (co compiler) call(uses string, with json.RawMessage, ranBefore func(step string) bool) (c call, err error) {
	c = call{uses: uses, with: map[string]any{}}
	if c.op, err = co.operation(uses); err != nil {
		return c, under(err, "uses")
	}
	source, err := schema.ParseArguments(with)
	if err != nil {
		return c, Mistakef("with", "expected the operation's arguments, as keys and values (%v)", err)
	}
	for _, name := range slices.Sorted(maps.Keys(source)) {
		c.with[name], err = jsonvalue.MapLeaves(source[name], func(leaf any) (any, error) {
			text, _ := leaf.(string)
			t, err := co.scope.Template(text)
			if err != nil || t.Literal() {
				return leaf, err
			}
			return t, c.admit(t, c.op.fields[name], ranBefore)
		})
		if err != nil {
			return c, under(err, "with", name)
		}
	}
	return c, under(cmp.Or(checkKeys(source), co.findSlips(c)), "with")
}

func (c *call) admit(t expr.Template, field Field, ranBefore func(string) bool) error {
	if field.Escape != nil && t[0].Text == "" {
		return errors.New(`values are escaped here, so it must start with your own text, as in "/orders/${{ args.order }}"`)
	}
	for _, part := range t {
		switch {
		case part.Expr != nil:
			c.mentions = append(c.mentions, part.Expr.Mentions...)
		case part.Reference == "":
		case !field.Later:
			return errors.New("a step's result can be used only in the path or body of a later http step")
		case !ranBefore(referencePath(part.Reference)[1]):
			return fmt.Errorf("%s names no earlier step; give that step a name, and put it first", part.Reference)
		}
	}
	return nil
}

// arguments evaluates the call's arguments, taking the value of each reference from refer.
func (c *call) arguments(vars expr.Vars, refer func(reference string) (any, error)) (json.RawMessage, error) {
	source := c.with
	if source == nil {
		source, _ = vars["args"].(map[string]any)
	}
	valueOf := func(p expr.Part) (any, error) {
		if p.Expr == nil {
			return refer(p.Reference)
		}
		return p.Expr.Eval(vars)
	}
	object := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(source)) {
		field, value, err := c.op.fields[name], source[name], error(nil)
		if c.with == nil {
			err = field.guard(value)
		} else {
			value, err = jsonvalue.MapLeaves(value, func(leaf any) (any, error) {
				t, ok := leaf.(expr.Template)
				if !ok {
					return leaf, nil
				}
				value, err := t.Value(valueOf, field.Escape)
				if err == nil && t[0].Text == "" {
					err = field.guard(value)
				}
				return value, err
			})
		}
		if err == nil {
			object[name] = value
		} else if !errors.Is(err, expr.ErrAbsent) {
			return nil, err
		}
	}
	return c.op.validArguments(object)
}

// validArguments puts values through all the checks that an agent's own arguments get.
func (op *operation) validArguments(object any) (json.RawMessage, error) {
	data, err := approval.Encode(object)
	if err == nil {
		_, err = op.schema.Parse(data)
	}
	return data, err
}

func (f Field) guard(value any) error {
	if f.Guard == nil {
		return nil
	}
	_, err := jsonvalue.MapLeaves(value, func(leaf any) (any, error) {
		text, _ := expr.Scalar(leaf)
		return nil, f.Guard(text)
	})
	return err
}
