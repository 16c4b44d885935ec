package e2e

import (
	"net/http"
	"testing"

	"github.com/assent/assent/actions/connector/stripe/stripetest"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestKillDuringAChargeEndsInOneChargeWithNoPerson(t *testing.T) {
	for name, fault := range map[string]stripetest.Fault{"Stripe has it": stripetest.Hold, "it never arrives": stripetest.Stall} {
		t.Run(name, func(t *testing.T) {
			s, stripe := InstallCharges(t)
			bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
			r := bot.Prepare("charge", ACharge)
			approver.Approve(r)
			stripe.Next(fault)
			broken := ConfirmInBackground(bot, r)
			<-stripe.Held()
			s.Kill()
			Equal(t, "reply from a killed server", (<-broken).Status, "")
			stripe.Release()

			bot = s.Start().Agent(BotKey)
			Eventually(t, "Assent finds out", func() bool { return bot.Confirm(r).Status == "succeeded" })
			Contains(t, string(bot.Confirm(r).Result), `"id":"pi_1"`)
			Equal(t, "effects", stripe.Effects(), "charge 4200 eur pm_visa")
			approver.Open(r.ApprovalURL).Is(http.StatusOK, "lost track of step 1", "checked on step 1, and recorded it as succeeded")
		})
	}
}

func TestAProcessingChargeIsFollowedToItsDeclineAcrossARestart(t *testing.T) {
	s, stripe := InstallCharges(t)
	bot := s.Start().Agent(BotKey)
	r := bot.Prepare("charge", ACharge)
	s.Person(Ana).Approve(r)
	stripe.Next(stripetest.Unfinished)
	Contains(t, (<-ConfirmInBackground(bot, r)).Text, `"code":"outcome_unknown"`, "Stripe has accepted it as pi_1", "processing")

	s.Kill()
	stripe.Change(func(a *stripetest.Account) { a.Payment("pi_1").Decline() })
	bot = s.Start().Agent(BotKey)
	Eventually(t, "Assent finds out", func() bool { return bot.Confirm(r).Status == "failed" })
	Contains(t, bot.Confirm(r).Error.Message, "insufficient_funds")
	Equal(t, "attempts", len(stripe.Requests(http.MethodPost)), 1)
}
