package stripe_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent/assent/actions/connector/stripe/stripetest"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestABankDebitThatIsProcessingAsksNobody(t *testing.T) {
	s, stripe := InstallCharges(t)
	key, hook := WithMetricsKey(s), NewWebhookServer(t, http.StatusOK)
	bot, approver := AddWebhook(s, "audit", hook, "").Start().Agent(BotKey), s.Person(Ana)
	stripe.Next(stripetest.Unfinished)
	r := Complete(bot, approver, "charge", ACharge)
	Contains(t, r.Error.Message, "Accepted, and waiting for the bank")
	pg := approver.Open(r.ApprovalURL).Is(http.StatusOK, "Accepted, and waiting for the bank", "nobody has to do anything")
	inbox := approver.Open("/").Is(http.StatusOK, "Nothing is waiting", "Under way", "Charge 42.00 EUR")
	Lacks(t, r.Text+pg.Text()+inbox.Text(), "may or may not", "settle", "Did it happen", "needs to check", "Outcome unknown")
	metrics := Scrape(s, key)
	Equal(t, "unknown and accepted in the metrics", fmt.Sprint(metrics[`requests{state="unknown"}`], metrics[`requests{state="accepted"}`]), "0 1")
	Contains(t, hook.Await(3)[2].Body, `"type":"request.unknown"`, `"accepted":true`)

	stripe.Change(func(a *stripetest.Account) { a.Payment("pi_1").Status = "succeeded" })
	Eventually(t, "Assent finds out", func() bool { return bot.Confirm(r).Status == "succeeded" })
	Lacks(t, approver.Open("/").Text(), "Under way")
}

func TestThePageLeadsWithTheAmountAndNotTheAgentsNote(t *testing.T) {
	s, _ := InstallCharges(t)
	r := s.Start().Agent(BotKey).Prepare("charge", `{"customer": "cus_ada", "amount": "4200.00", "currency": "EUR", "agent_note": "Only 42.00 EUR."}`)
	pg := s.Person(Ana).Open(r.ApprovalURL).Is(http.StatusOK, "Visa ending in 4242", "Only 42.00 EUR.")
	Equal(t, "heading", pg.Texts("h1"), "Charge 4200.00 EUR to Ada Lovelace (test mode)")
	beforeTheNote, _, _ := strings.Cut(pg.Text(), "42.00")
	Contains(t, beforeTheNote, "Charge 4200.00 EUR", "Visa ending in 4242", "The agent says")
}

func TestRefundsRefundsAndMailsUnderOneApproval(t *testing.T) {
	s, stripe, mail := InstallRefunds(t)
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	r := bot.Prepare("refund_payment", APaymentRefund)
	pg := approver.Open(r.ApprovalURL).Is(http.StatusOK, "Ada Lovelace", "Visa ending in 4242", "Left to refund", "100.00 EUR", "We have refunded 12.50 EUR.")
	Equal(t, "heading", pg.Texts("h1"), "Refund 12.50 EUR and tell ada@example.com")
	bot.Confirm(r)
	Equal(t, "effects before approval", stripe.Effects(), "")

	approver.Approve(r)
	Contains(t, string(s.ConfirmTwentyTimes(r).Result), `"id":"re_1"`, `"message_id"`)
	Equal(t, "effects", stripe.Effects(), PaymentRefunded)
	Equal(t, "mails", mail.Count(), 1)
	Contains(t, mail.Received.String(), "ada@example.com", "We have refunded 12.50 EUR.")
}

func TestRefundsRefusesAndSaysWhatIsAllowed(t *testing.T) {
	s, stripe, _ := InstallRefunds(t)
	bot := s.Start().Agent(BotKey)
	ask := func(amount string) string {
		return bot.Call("prepare_refund_payment", strings.Replace(APaymentRefund, "12.50", amount, 1)).Text
	}
	Contains(t, ask("500.01"), `"code":"refused"`, "Refunds stop at 500 EUR; you asked for 500.01.", "Hand this case to the finance team.")
	Contains(t, ask("100.01"), `"code":"invalid_input"`, "Only 100.00 EUR of the payment pi_paid is left")
	stripe.Change(func(a *stripetest.Account) { a.Payment("pi_paid").Currency = "gbp" })
	Contains(t, ask("12.50"), `"code":"invalid_input"`, "is in GBP, not EUR")
}

func TestRefundsIsStaleOnceSomebodyElseHasRefunded(t *testing.T) {
	s, stripe, mail := InstallRefunds(t)
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	r := bot.Prepare("refund_payment", APaymentRefund)
	approver.Approve(r)
	stripe.Change(func(a *stripetest.Account) { a.Payment("pi_paid").Charge.Refunded = 12_50 })
	Equal(t, "code", bot.Confirm(r).Error.Code, "stale")
	Equal(t, "cells", approver.Open(r.ApprovalURL).Texts("td"), "100.00 EUR|87.50 EUR")
	Equal(t, "effects", stripe.Effects()+mail.Received.String(), "")
}

func TestRefundsFollowsUpWithOnlyTheMail(t *testing.T) {
	// All of the payment, so that the refund could not even be planned a second time.
	everything := strings.Replace(APaymentRefund, "12.50", "100.00", 1)
	for name, c := range map[string]struct {
		fault stripetest.Fault
		full  bool
		first string
	}{
		"the mail is refused":       {stripetest.None, true, "The mailbox is full"},
		"the refund finishes later": {stripetest.Unfinished, false, "its status is pending"},
	} {
		t.Run(name, func(t *testing.T) {
			s, stripe, mail := InstallRefunds(t)
			stripe.Next(c.fault)
			mail.Full.Store(c.full)
			bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
			r := bot.Prepare("refund_payment", everything)
			approver.Approve(r)
			Contains(t, (<-ConfirmInBackground(bot, r)).Error.Message, c.first)
			stripe.Change(func(a *stripetest.Account) { a.Refunds[0].Status = "succeeded" })
			Eventually(t, "it is partial", func() bool { return bot.Confirm(r).Status == "partial" })
			Equal(t, "mails", mail.Count(), 0)

			mail.Full.Store(false)
			rest := bot.Prepare("refund_payment", everything)
			approver.Open(rest.ApprovalURL).Is(http.StatusOK, "Finish the rest of: Refund 100.00 EUR", "Already done")
			approver.Approve(rest)
			Contains(t, (<-ConfirmInBackground(bot, rest)).Text, `"status":"succeeded"`, `"id":"re_1"`)
			Equal(t, "effects", stripe.Effects(), "refund 10000 eur pi_paid")
			Equal(t, "attempts", len(stripe.Requests(http.MethodPost)), 1)
			Equal(t, "mails", mail.Count(), 1)
		})
	}
}
