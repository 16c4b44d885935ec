package stripe

import (
	"context"
	"iter"
	"time"

	"github.com/assent/assent/actions"
)

const (
	// readTimeout keeps a plan or a check within what hosts will wait for a call.
	readTimeout = 10 * time.Second
	// keyField is the metadata entry that holds a step's key, and outlasts Stripe's own memory of it.
	keyField = "assent_key"
	// pageSize is the most that Stripe lists at once.
	pageSize = 100
)

// effect is a planned charge or refund.
type effect interface {
	// check returns CodeStale if Stripe no longer reports the facts that were shown.
	check(ctx context.Context, c client) error
	// create makes one attempt. Its parameters must depend only on the plan and the key, in every
	// version of Assent, or Stripe will not replay the first answer.
	create(ctx context.Context, c client, key string) (*receipt, error)
	retrieve(ctx context.Context, c client, id string) (*receipt, error)
	// candidates lists the objects among which this one must be, if Stripe has made it.
	candidates(ctx context.Context, c client) iter.Seq2[*receipt, error]
}

// operation builds the operation for one kind of effect.
func operation[Args any, E effect](c client, description, schema string, plan func(context.Context, Args) (actions.Draft[E], error)) actions.Operation {
	return actions.Op[Args, E]{
		Description: description,
		Schema:      schema,
		Plan: func(ctx context.Context, args Args) (actions.Draft[E], error) {
			ctx, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			return plan(ctx, args)
		},
		Check: func(ctx context.Context, e E) error {
			ctx, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			return e.check(ctx, c)
		},
		Execute: func(ctx context.Context, call actions.Call[E]) (any, error) {
			return c.execute(ctx, call.Input, call.Key)
		},
		Reconcile: func(ctx context.Context, d actions.Doubt[E]) (any, error) {
			return c.reconcile(ctx, d.Input, d.Key, d.Age, d.Result)
		},
	}
}
