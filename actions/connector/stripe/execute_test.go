package stripe_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	st "github.com/assent/assent/actions/connector/stripe/stripetest"
	"github.com/assent/assent/approval"
)

type faults = []st.Fault

func TestAStepClaimsOnlyWhatItsAttemptsProve(t *testing.T) {
	for name, c := range map[string]struct {
		faults   faults
		code     approval.Code
		text     string
		attempts int
		happened bool
	}{
		"request lost":                  {faults{st.DropBefore}, succeeded, "", 2, true},
		"reply lost":                    {faults{st.DropAfter}, succeeded, "", 2, true},
		"reply garbled":                 {faults{st.Garble}, succeeded, "", 2, true},
		"rate limited once":             {faults{st.RateLimit}, succeeded, "", 2, true},
		"every request lost":            {faults{st.DropBefore, st.DropBefore, st.DropBefore}, unknown, "may have moved", 3, false},
		"every reply lost":              {faults{st.DropAfter, st.DropAfter, st.DropAfter}, unknown, "may have moved", 3, true},
		"every reply garbled":           {faults{st.Garble, st.Garble, st.Garble}, unknown, "unreadable", 3, true},
		"always redirected":             {faults{st.Redirect, st.Redirect, st.Redirect}, unknown, "not followed", 3, false},
		"500 before the effect":         {faults{st.ErrorBefore}, unknown, "Stripe answered 500", 2, false},
		"500 after the effect":          {faults{st.ErrorAfter}, unknown, "Stripe answered 500", 2, true},
		"declined":                      {faults{st.Decline}, failed, "declined", 1, false},
		"refused":                       {faults{st.Refuse}, failed, "The amount is too small (amount_too_small).", 1, false},
		"unauthorized":                  {faults{st.Unauthorized}, failed, "401", 1, false},
		"always rate limited":           {faults{st.RateLimit, st.RateLimit, st.RateLimit}, failed, "429", 3, false},
		"reply lost, then 401":          {faults{st.DropAfter, st.Unauthorized}, unknown, "An earlier attempt", 2, true},
		"reply lost, then 429":          {faults{st.DropAfter, st.RateLimit, st.RateLimit}, unknown, "An earlier attempt", 3, true},
		"reply lost, then a fresh 400":  {faults{st.DropAfter, st.Invalid}, unknown, "An earlier attempt", 2, true},
		"request lost, then a decline":  {faults{st.DropBefore, st.Decline}, failed, "declined", 2, false},
		"accepted, but not finished":    {faults{st.Unfinished}, unknown, "Accepted, and waiting for the bank", 1, true},
		"rate limited, then reply lost": {faults{st.RateLimit, st.RateLimit, st.DropAfter}, unknown, "may have moved", 3, true},
	} {
		forChargeAndRefund(t, name, func(h *harness, plan *approval.Plan, effect string) {
			h.Next(c.faults...)
			wantError(h.t, h.execute(plan), c.code, c.text)
			if !c.happened {
				effect = ""
			}
			equal(h.t, h.Effects(), effect)
			equal(h.t, h.posts(), c.attempts)
			for _, r := range h.Requests(http.MethodPost) {
				equal(h.t, r.Header.Get("Idempotency-Key"), key)
				equal(h.t, r.Header.Get("Connection"), "close")
			}
		})
	}
}

func TestARateLimitIsTemporaryOnlyIfNoAttemptIsInDoubt(t *testing.T) {
	for first, temporary := range map[st.Fault]bool{st.RateLimit: true, st.DropAfter: false, st.Refuse: false} {
		forChargeAndRefund(t, fmt.Sprint(first), func(h *harness, plan *approval.Plan, _ string) {
			h.Next(first, st.RateLimit, st.RateLimit)
			got, _ := errors.AsType[*approval.Error](h.execute(plan))
			equal(h.t, got.Temporary, temporary)
		})
	}
}

func TestADeclineGivesItsReasonAndThePayment(t *testing.T) {
	h := newHarness(t)
	h.Next(st.Decline)
	wantError(t, h.execute(h.plan(aCharge)), failed, "The payment pi_1 was declined: The card is short of funds (insufficient_funds).")
	equal(t, string(h.result), `{"amount":"42.00","currency":"EUR","id":"pi_1","status":"requires_payment_method"}`)
}

func TestNoConnectionIsFailed(t *testing.T) {
	forChargeAndRefund(t, "", func(h *harness, plan *approval.Plan, _ string) {
		h.connect(strings.Replace(h.URL, "http:", "https:", 1), st.Key) // the handshake fails
		wantError(h.t, h.execute(plan), failed, "No connection could be made")
	})
}

func TestAKeyThatWasUsedForSomethingElseIsUnknown(t *testing.T) {
	h := newHarness(t)
	must(t, h.execute(h.plan(aCharge)))
	wantError(t, h.execute(h.plan(aCharge.with("42.00", "43.00"))), unknown, "other parameters")
	equal(t, h.Effects(), aCharge.effect)
}

// abandon starts a step, and ends its context while Stripe is still at work on it.
func (h *harness) abandon(plan *approval.Plan) error {
	ctx, cancel := context.WithCancel(h.t.Context())
	defer cancel()
	h.Next(st.Hold)
	go func() {
		<-h.Held()
		cancel()
	}()
	return h.executeUntil(ctx, plan)
}

func TestAStepThatIsStillInFlightIsUnknown(t *testing.T) {
	forChargeAndRefund(t, "", func(h *harness, plan *approval.Plan, _ string) {
		wantError(h.t, h.abandon(plan), unknown, "may have moved")
		equal(h.t, h.posts(), 1)
		wantError(h.t, h.execute(plan), unknown, "Stripe answered 409")
	})
}

func TestStripeIsSentNoTelemetry(t *testing.T) {
	h := newHarness(t)
	must(t, h.execute(h.plan(aCharge)))
	equal(t, h.Requests(http.MethodPost)[0].Header.Get("X-Stripe-Client-Telemetry"), "")
}
