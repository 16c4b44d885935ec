package stripe

import (
	"context"
	"errors"
	"net/http"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/assent/assent/actions/internal/outcome"
)

const (
	maxAttempts = 3
	// retryPause grows with each attempt.
	retryPause = 250 * time.Millisecond
)

// proof is what an attempt that brought no receipt shows about a step.
type proof int

const (
	// inDoubt: Stripe may have acted.
	inDoubt proof = iota
	// turnedAway: this attempt did nothing. It may not have got as far as the key, so it says
	// nothing about earlier ones.
	turnedAway
	// keyFailed: this is the answer that Stripe keeps for the key, so no attempt did or will do anything.
	keyFailed
)

// setback is an attempt that brought no receipt.
type setback struct {
	proof     proof
	retryable bool
	reason    string
	// status and header are those of Stripe's answer, if there was one.
	status int
	header http.Header
}

// execute sends a step, always under the same key, until Stripe's answer is clear or the attempts run out.
func (c client) execute(ctx context.Context, e effect, key string) (*receipt, error) {
	doubted := false
	for n := 1; ; n++ {
		r, s := c.attempt(ctx, e, key)
		if r != nil {
			return r, r.verdict
		}
		if !s.retryable || n == maxAttempts || !pause(ctx, time.Duration(n)*retryPause) {
			return nil, s.verdict(doubted)
		}
		doubted = doubted || s.proof == inDoubt
	}
}

// attempt returns a receipt, or else the setback.
func (c client) attempt(ctx context.Context, e effect, key string) (*receipt, setback) {
	r, err := e.create(ctx, c, key)
	if err == nil && r.ID != "" {
		return r, setback{}
	}
	s := setback{proof: inDoubt, retryable: true, reason: explain(err)}
	if answer, ok := errors.AsType[*sdk.Error](err); ok {
		s.proof, s.retryable = weigh(answer)
		s.status, s.header = answer.HTTPStatusCode, answer.LastResponse.Header
	} else if _, ok := errors.AsType[unsent](err); ok {
		s.proof = turnedAway
	}
	return nil, s
}

func weigh(answer *sdk.Error) (_ proof, retryable bool) {
	status, header := answer.HTTPStatusCode, answer.LastResponse.Header
	retryable = header.Get("Stripe-Should-Retry") != "false"
	switch {
	case status >= 500, status == http.StatusConflict, status == http.StatusFailedDependency, answer.Type == sdk.ErrorTypeAPI:
		return inDoubt, retryable
	case answer.Type == sdk.ErrorTypeIdempotency:
		return inDoubt, false // something has run under this key, and Stripe will not say what
	case status == http.StatusTooManyRequests:
		return turnedAway, retryable
	case status == http.StatusPaymentRequired, header.Get("Idempotent-Replayed") == "true":
		return keyFailed, false
	}
	return turnedAway, false
}

// verdict judges a step by its last attempt, given whether an earlier one may have taken effect.
func (s setback) verdict(doubted bool) error {
	switch {
	case s.proof == inDoubt:
		return unknown("%s The money may have moved.", s.reason)
	case s.proof == turnedAway && doubted:
		return unknown("An earlier attempt may have moved the money, and a retry did not settle that. %s", s.reason)
	case s.retryable:
		return outcome.Refusal(s.status, s.header, "%s", s.reason)
	}
	return failed("%s", s.reason)
}

// pause reports whether the time passed before the context ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
