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
	// rejected: this attempt did nothing. It may not have got as far as the key, so it says
	// nothing about earlier ones.
	rejected
	// keyFailed: this is the answer that Stripe keeps for the key, so no attempt did or will do anything.
	keyFailed
)

// attemptFailure is an attempt that brought no receipt.
type attemptFailure struct {
	proof     proof
	retryable bool
	reason    string
	// status and header are those of Stripe's answer, if there was one.
	status int
	header http.Header
}

// execute sends a step, always under the same key, until Stripe's answer is clear or the attempts run out.
func (c client) execute(ctx context.Context, e effect, key string) (*receipt, error) {
	earlierInDoubt := false
	for n := 1; ; n++ {
		r, f := c.attempt(ctx, e, key)
		if r != nil {
			return r, r.verdict
		}
		if !f.retryable || n == maxAttempts || !sleep(ctx, time.Duration(n)*retryPause) {
			return nil, f.verdict(earlierInDoubt)
		}
		earlierInDoubt = earlierInDoubt || f.proof == inDoubt
	}
}

// attempt sends a step once, and returns a receipt or else how the attempt failed.
func (c client) attempt(ctx context.Context, e effect, key string) (*receipt, attemptFailure) {
	r, err := e.create(ctx, c, key)
	if err == nil && r.ID != "" {
		return r, attemptFailure{}
	}
	f := attemptFailure{proof: inDoubt, retryable: true, reason: describeError(err)}
	if answer, ok := errors.AsType[*sdk.Error](err); ok {
		f.proof, f.retryable = classifyError(answer)
		f.status, f.header = answer.HTTPStatusCode, answer.LastResponse.Header
	} else if _, ok := errors.AsType[notSentError](err); ok {
		f.proof = rejected
	}
	return nil, f
}

// classifyError returns what an error from Stripe proves, and whether another attempt could help.
func classifyError(answer *sdk.Error) (_ proof, retryable bool) {
	status, header := answer.HTTPStatusCode, answer.LastResponse.Header
	retryable = header.Get("Stripe-Should-Retry") != "false"
	switch {
	case status >= 500, status == http.StatusConflict, status == http.StatusFailedDependency, answer.Type == sdk.ErrorTypeAPI:
		return inDoubt, retryable
	case answer.Type == sdk.ErrorTypeIdempotency:
		return inDoubt, false // something has run under this key, and Stripe will not say what
	case status == http.StatusTooManyRequests:
		return rejected, retryable
	case status == http.StatusPaymentRequired, header.Get("Idempotent-Replayed") == "true":
		return keyFailed, false
	}
	return rejected, false
}

// verdict judges a step by its last attempt, given whether an earlier one may have taken effect.
func (f attemptFailure) verdict(earlierInDoubt bool) error {
	switch {
	case f.proof == inDoubt:
		return unknown("%s The money may have moved.", f.reason)
	case f.proof == rejected && earlierInDoubt:
		return unknown("An earlier attempt may have moved the money, and a retry did not settle that. %s", f.reason)
	case f.retryable:
		return outcome.Refusal(f.status, f.header, "%s", f.reason)
	}
	return failed("%s", f.reason)
}

// sleep waits for d, and reports false if the context ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
