package stripe_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	st "github.com/assent/assent/actions/connector/stripe/stripetest"
	"github.com/assent/assent/approval"
)

const day = 24 * time.Hour

func TestWhatHappenedIsFoundWithoutResendingEvenAfterTheKeyIsDropped(t *testing.T) {
	for name, c := range map[string]struct {
		fault st.Fault
		code  approval.Code
	}{"success": {st.None, succeeded}, "kept 500": {st.ErrorAfter, succeeded}, "decline": {st.Decline, failed}} {
		forChargeAndRefund(t, name, func(h *harness, plan *approval.Plan, _ string) {
			h.crashDuring(plan, c.fault)
			h.DropKeys()
			posts := h.posts()
			for _, age := range []time.Duration{time.Second, 3 * day, -time.Hour} {
				h.result = nil
				wantError(h.t, h.reconcile(plan, age), c.code, "declined")
				wantContains(h.t, string(h.result), `_1"`)
			}
			equal(h.t, h.posts(), posts)
		})
	}
}

func TestAStepThatNeverArrivedIsSentUnderItsKey(t *testing.T) {
	forChargeAndRefund(t, "", func(h *harness, plan *approval.Plan, effect string) {
		must(h.t, h.reconcile(plan, 23*time.Hour-time.Second))
		must(h.t, h.execute(plan)) // the first attempt, arriving late
		equal(h.t, h.Effects(), effect)
	})
}

func TestNothingIsResentOnceTheKeyMayHaveBeenDropped(t *testing.T) {
	forChargeAndRefund(t, "", func(h *harness, plan *approval.Plan, _ string) {
		for _, age := range []time.Duration{23 * time.Hour, 30 * day, -time.Second} {
			wantError(h.t, h.reconcile(plan, age), unknown, "Stripe lists nothing with the metadata assent_key=request-1")
		}
		equal(h.t, h.posts(), 0)
	})
}

func TestNothingIsResentOnceSomebodyHasRefundedByHand(t *testing.T) {
	h := newHarness(t)
	plan := h.plan(aRefund)
	h.Change(func(a *account) {
		a.Payment("pi_paid").Charge.Refunded = 12_50
		a.Refunds = append(a.Refunds, &st.Refund{ID: "re_manual", Status: "succeeded", Payment: "pi_paid"})
	})
	wantError(t, h.reconcile(plan, time.Hour), unknown, "left to refund")
	equal(t, h.posts(), 0)
}

func TestNothingIsResentWhileStripeCannotBeRead(t *testing.T) {
	forChargeAndRefund(t, "", func(h *harness, plan *approval.Plan, _ string) {
		h.Change(func(a *account) { a.Unreadable = true })
		wantError(h.t, h.reconcile(plan, time.Second), approval.CodeUnavailable, "500")
		equal(h.t, h.posts(), 0)
	})
}

func TestAResendThatIsTurnedAwaySettlesNothing(t *testing.T) {
	forChargeAndRefund(t, "", func(h *harness, plan *approval.Plan, _ string) {
		for _, fault := range (faults{st.Unauthorized, st.RateLimit, st.Invalid}) {
			h.Next(fault)
			wantError(h.t, h.reconcile(plan, time.Second), unknown, "An earlier attempt")
		}
	})
}

func TestAReplayedRefusalIsFailed(t *testing.T) {
	forChargeAndRefund(t, "", func(h *harness, plan *approval.Plan, _ string) {
		h.crashDuring(plan, st.Refuse)
		wantError(h.t, h.reconcile(plan, time.Second), failed, "too small")
		equal(h.t, h.Effects(), "")
	})
}

func TestAKept500StaysUnknownUntilStripeFinishesIt(t *testing.T) {
	h := newHarness(t)
	plan := h.plan(aCharge)
	h.crashDuring(plan, st.ErrorBefore)
	first := h.reconcile(plan, time.Minute)
	wantError(t, first, unknown, "500")
	equal(t, h.reconcile(plan, time.Hour).Error(), first.Error()) // or each inquiry would be logged
	h.DropKeys()
	wantError(t, h.reconcile(plan, 2*day), unknown, "not sent again")

	h.Change(func(a *account) {
		a.Payments = append(a.Payments, &st.Payment{
			ID: "pi_late", Status: "succeeded", Created: time.Now().Unix(), Customer: a.Customers["cus_ada"], Metadata: map[string]string{"assent_key": key},
		})
	})
	must(t, h.reconcile(plan, 3*day))
	equal(t, h.Effects(), "")
}

func TestAStepInFlightIsWaitedFor(t *testing.T) {
	forChargeAndRefund(t, "", func(h *harness, plan *approval.Plan, effect string) {
		wantError(h.t, h.abandon(plan), unknown, "")
		wantError(h.t, h.reconcile(plan, time.Second), unknown, "409")
		h.Release()
		must(h.t, h.reconcile(plan, time.Minute))
		equal(h.t, h.Effects(), effect)
	})
}

func TestAnUnfinishedStepIsReadByIDUntilItsStatusIsFinal(t *testing.T) {
	for name, c := range map[string]struct {
		sample
		change func(*account)
		code   approval.Code
		text   string
	}{
		"paid":             {aCharge, func(a *account) { a.Payment("pi_1").Status = "succeeded" }, succeeded, ""},
		"declined":         {aCharge, func(a *account) { a.Payment("pi_1").Decline() }, failed, "insufficient_funds"},
		"cancelled":        {aCharge, func(a *account) { a.Payment("pi_1").Status = "canceled" }, failed, "cancelled"},
		"not tried yet":    {aCharge, func(a *account) { a.Payment("pi_1").Status = "requires_payment_method" }, unknown, "has not finished"},
		"a new status":     {aCharge, func(a *account) { a.Payment("pi_1").Status = "settling" }, unknown, "settling"},
		"not found":        {aCharge, func(a *account) { a.Payments = nil }, approval.CodeUnavailable, "404"},
		"refunded":         {aRefund, func(a *account) { a.Refunds[0].Status = "succeeded" }, succeeded, ""},
		"refund failed":    {aRefund, func(a *account) { a.Refunds[0].Status, a.Refunds[0].FailureReason = "failed", "lost_or_stolen_card" }, failed, "lost_or_stolen_card"},
		"refund cancelled": {aRefund, func(a *account) { a.Refunds[0].Status = "canceled" }, failed, "cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			plan := h.plan(c.sample)
			h.Next(st.Unfinished)
			wantError(t, h.execute(plan), unknown, "Stripe has accepted it")
			wantError(t, h.reconcile(plan, time.Minute), unknown, "Stripe has accepted it")
			h.Change(c.change)
			wantError(t, h.reconcile(plan, time.Hour), c.code, c.text)
			reads := h.Requests(http.MethodGet)
			if last := reads[len(reads)-1].URI; !strings.HasSuffix(last, "_1") {
				t.Fatalf("the last read was of %s, want the object whose id ends in _1", last)
			}
			equal(t, h.posts(), 1)
		})
	}
}

func TestAChargeIsFoundAmongManyLaterOnes(t *testing.T) {
	h := newHarness(t)
	plan := h.plan(aCharge)
	h.crashDuring(plan)
	h.Change(func(a *account) {
		for i := range 250 {
			other := *a.Payment("pi_1")
			other.ID, other.Metadata = fmt.Sprint("pi_other", i), map[string]string{"assent_key": fmt.Sprint(key, i)}
			a.Payments = append(a.Payments, &other)
		}
	})
	must(t, h.reconcile(plan, 2*day))
	wantContains(t, string(h.result), `"pi_1"`)
}

// The tests above count on the stand-in to pay twice where Stripe would.
func TestTheStandInPaysAgainForADroppedKey(t *testing.T) {
	forChargeAndRefund(t, "", func(h *harness, plan *approval.Plan, effect string) {
		must(h.t, h.execute(plan))
		h.DropKeys()
		must(h.t, h.execute(plan))
		equal(h.t, h.Effects(), effect+"\n"+effect)
	})
}
