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
		forBoth(t, name, func(b *billing, plan *approval.Plan, _ string) {
			b.crashDuring(plan, c.fault)
			b.DropKeys()
			posts := b.posts()
			for _, age := range []time.Duration{time.Second, 3 * day, -time.Hour} {
				b.result = nil
				want(b.t, b.reconcile(plan, age), c.code, "declined")
				equal(b.t, strings.Contains(string(b.result), `_1"`), true)
			}
			equal(b.t, b.posts(), posts)
		})
	}
}

func TestAStepThatNeverArrivedIsSentUnderItsKey(t *testing.T) {
	forBoth(t, "", func(b *billing, plan *approval.Plan, effect string) {
		must(b.t, b.reconcile(plan, 23*time.Hour-time.Second))
		must(b.t, b.execute(plan)) // the first attempt, arriving late
		equal(b.t, b.Effects(), effect)
	})
}

func TestNothingIsResentOnceTheKeyMayHaveBeenDropped(t *testing.T) {
	forBoth(t, "", func(b *billing, plan *approval.Plan, _ string) {
		for _, age := range []time.Duration{23 * time.Hour, 30 * day, -time.Second} {
			want(b.t, b.reconcile(plan, age), unknown, "Stripe lists nothing with the metadata assent_key=request-1")
		}
		equal(b.t, b.posts(), 0)
	})
}

func TestNothingIsResentOnceSomebodyHasRefundedByHand(t *testing.T) {
	b := newBilling(t)
	plan := b.plan(aRefund)
	b.Change(func(a *account) {
		a.Payment("pi_paid").Charge.Refunded = 12_50
		a.Refunds = append(a.Refunds, &st.Refund{ID: "re_manual", Status: "succeeded", Payment: "pi_paid"})
	})
	want(t, b.reconcile(plan, time.Hour), unknown, "left to refund")
	equal(t, b.posts(), 0)
}

func TestNothingIsResentWhileStripeCannotBeRead(t *testing.T) {
	forBoth(t, "", func(b *billing, plan *approval.Plan, _ string) {
		b.Change(func(a *account) { a.Unreadable = true })
		want(b.t, b.reconcile(plan, time.Second), approval.CodeUnavailable, "500")
		equal(b.t, b.posts(), 0)
	})
}

func TestAResendThatIsTurnedAwaySettlesNothing(t *testing.T) {
	forBoth(t, "", func(b *billing, plan *approval.Plan, _ string) {
		for _, fault := range (faults{st.Unauthorized, st.RateLimit, st.Invalid}) {
			b.Next(fault)
			want(b.t, b.reconcile(plan, time.Second), unknown, "An earlier attempt")
		}
	})
}

func TestAReplayedRefusalIsFailed(t *testing.T) {
	forBoth(t, "", func(b *billing, plan *approval.Plan, _ string) {
		b.crashDuring(plan, st.Refuse)
		want(b.t, b.reconcile(plan, time.Second), failed, "too small")
		equal(b.t, b.Effects(), "")
	})
}

func TestAKept500StaysUnknownUntilStripeFinishesIt(t *testing.T) {
	b := newBilling(t)
	plan := b.plan(aCharge)
	b.crashDuring(plan, st.ErrorBefore)
	first := b.reconcile(plan, time.Minute)
	want(t, first, unknown, "500")
	equal(t, b.reconcile(plan, time.Hour).Error(), first.Error()) // or each inquiry would be logged
	b.DropKeys()
	want(t, b.reconcile(plan, 2*day), unknown, "not sent again")

	b.Change(func(a *account) {
		a.Payments = append(a.Payments, &st.Payment{
			ID: "pi_late", Status: "succeeded", Created: time.Now().Unix(), Customer: a.Customers["cus_ada"], Metadata: map[string]string{"assent_key": key},
		})
	})
	must(t, b.reconcile(plan, 3*day))
	equal(t, b.Effects(), "")
}

func TestAStepInFlightIsWaitedFor(t *testing.T) {
	forBoth(t, "", func(b *billing, plan *approval.Plan, effect string) {
		want(b.t, b.abandon(plan), unknown, "")
		want(b.t, b.reconcile(plan, time.Second), unknown, "409")
		b.Release()
		must(b.t, b.reconcile(plan, time.Minute))
		equal(b.t, b.Effects(), effect)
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
			b := newBilling(t)
			plan := b.plan(c.sample)
			b.Next(st.Unfinished)
			want(t, b.execute(plan), unknown, "Stripe has accepted it")
			want(t, b.reconcile(plan, time.Minute), unknown, "Stripe has accepted it")
			b.Change(c.change)
			want(t, b.reconcile(plan, time.Hour), c.code, c.text)
			reads := b.Requests(http.MethodGet)
			equal(t, strings.HasSuffix(reads[len(reads)-1].URI, "_1"), true)
			equal(t, b.posts(), 1)
		})
	}
}

func TestAChargeIsFoundAmongManyLaterOnes(t *testing.T) {
	b := newBilling(t)
	plan := b.plan(aCharge)
	b.crashDuring(plan)
	b.Change(func(a *account) {
		for i := range 250 {
			other := *a.Payment("pi_1")
			other.ID, other.Metadata = fmt.Sprint("pi_other", i), map[string]string{"assent_key": fmt.Sprint(key, i)}
			a.Payments = append(a.Payments, &other)
		}
	})
	must(t, b.reconcile(plan, 2*day))
	equal(t, strings.Contains(string(b.result), `"pi_1"`), true)
}

// The tests above count on the stand-in to pay twice where Stripe would.
func TestTheStandInPaysAgainForADroppedKey(t *testing.T) {
	forBoth(t, "", func(b *billing, plan *approval.Plan, effect string) {
		must(b.t, b.execute(plan))
		b.DropKeys()
		must(b.t, b.execute(plan))
		equal(b.t, b.Effects(), effect+"\n"+effect)
	})
}
