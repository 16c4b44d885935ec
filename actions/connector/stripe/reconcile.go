package stripe

import (
	"context"
	"encoding/json"
	"time"

	"github.com/assent/assent/approval"
)

// resendWindow ends an hour before Stripe may drop a key, after which the same key would pay again.
const resendWindow = 23 * time.Hour

// reconcile finds out what became of a step. It lists rather than searches, as search lags behind.
func (c client) reconcile(ctx context.Context, e effect, key string, age time.Duration, last json.RawMessage) (*receipt, error) {
	var known receipt
	if json.Unmarshal(last, &known) == nil && known.ID != "" {
		r, err := e.retrieve(ctx, c, known.ID)
		if err != nil || r.ID != known.ID {
			return nil, unavailable(err)
		}
		return r, r.verdict
	}
	for r, err := range e.candidates(ctx, c) {
		if err != nil {
			return nil, unavailable(err)
		}
		if r.key == key {
			return r, r.verdict
		}
	}
	// An empty listing never means "failed": the first attempt may still be on its way, and
	// Stripe may finish one that it answered with a 500 at any later time.
	return c.resend(ctx, e, key, age)
}

// resend gets the key's first answer from Stripe or, if no attempt ever arrived, has the effect now.
func (c client) resend(ctx context.Context, e effect, key string, age time.Duration) (*receipt, error) {
	const notResent = "Stripe lists nothing with the metadata %s=%s so far, and it is not sent again. %s"
	switch {
	case age < 0:
		return nil, unknown(notResent, keyField, key, "The clock has gone back, so the age of its idempotency key is not known.")
	case age >= resendWindow:
		return nil, unknown(notResent, keyField, key, "Stripe may have dropped its idempotency key.")
	}
	// Hours may have passed, in which somebody may have done by hand what seemed to be stuck.
	err := e.check(ctx, c)
	if approval.CodeOf(err) == approval.CodeStale {
		return nil, unknown(notResent, keyField, key, err)
	}
	if err != nil {
		return nil, err
	}
	r, f := c.attempt(ctx, e, key)
	if r == nil {
		return nil, f.verdict(true)
	}
	return r, r.verdict
}
