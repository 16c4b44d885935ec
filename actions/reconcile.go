package actions

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// ReconcileConfig tells from a lookup whether a step in doubt happened. In its conditions,
// current is the lookup's value now, or null if the thing is not there.
type ReconcileConfig struct {
	Lookup   string `yaml:"lookup" json:",omitempty"`
	Happened string `yaml:"happened" json:",omitempty"`
	// DidNotHappen is optional. Without it, only a person can say that the step did nothing.
	DidNotHappen *string `yaml:"did_not_happen" json:",omitempty"`
}

type probe struct {
	lookup                 string
	happened, didNotHappen expr.Condition
}

func (co compiler) probe(cfg ReconcileConfig) (*probe, error) {
	if !slices.Contains(co.variables["lookups"], cfg.Lookup) {
		return nil, Mistakef("lookup", "name one of this action's lookups: %s", strings.Join(co.variables["lookups"], ", "))
	}
	variables := maps.Clone(co.variables)
	variables["current"] = nil
	scope, err := expr.NewScope(variables)
	if err != nil {
		return nil, err
	}
	p := &probe{lookup: cfg.Lookup}
	if p.happened, err = scope.Condition(cfg.Happened); err != nil {
		return nil, under(err, "happened")
	}
	if cfg.DidNotHappen == nil {
		cfg.DidNotHappen = new("false")
	}
	p.didNotHappen, err = scope.Condition(*cfg.DidNotHappen)
	return p, under(err, "did_not_happen")
}

// Reconcile implements approval.Actions.
func (c *Catalog) Reconcile(ctx context.Context, d approval.Doubt) (json.RawMessage, error) {
	step := d.Plan.Steps[d.Step]
	op, err := c.unchanged(step.Uses, step.Destination, step.Account)
	if err != nil {
		return nil, err
	} else if op.reconcile != nil {
		return op.reconcile(ctx, d)
	}
	a, err := c.unchangedAction(d.Plan)
	if err != nil {
		return nil, err
	} else if a.steps[d.Step].probe == nil {
		return nil, approval.Errorf(approval.CodeRefused, "%s cannot find out what became of a step.", step.Uses)
	}
	return nil, c.probe(ctx, a.steps[d.Step].probe, d)
}

var errNoEvidence = errors.New("the lookup does not show whether it happened")

func (c *Catalog) probe(ctx context.Context, p *probe, d approval.Doubt) error {
	vars := newVars(d.Plan)
	var source approval.Lookup
	for _, l := range d.Plan.Lookups {
		if addLookup(vars, l); l.Name == p.lookup {
			source = l
		}
	}
	// What held before the step is no evidence of it.
	vars["current"], _ = expr.Decode(source.Value)
	if already, _ := p.happened.Holds(vars); already {
		return errNoEvidence
	}
	var err error
	if vars["current"], err = c.reread(ctx, source); err != nil && approval.CodeOf(err) != approval.CodeNotFound {
		return err
	}
	if happened, err := p.happened.Holds(vars); happened || err != nil {
		return err
	}
	// The call may still be at work in the provider, for a while after we gave up on it.
	if didNot, err := p.didNotHappen.Holds(vars); err != nil {
		return err
	} else if didNot && d.Age >= 2*d.Plan.Steps[d.Step].Timeout {
		return approval.Errorf(approval.CodeFailed, "The lookup %s shows that it did not happen.", p.lookup)
	}
	return errNoEvidence
}
