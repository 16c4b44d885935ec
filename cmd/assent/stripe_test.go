package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/assent/assent/actions/connector/stripe/stripetest"
	"github.com/assent/assent/actions/tools"
)

const aCharge = `{"customer": "cus_ada", "amount": "42.00", "currency": "EUR"}`

func installCharges(t *testing.T) (*server, *stripetest.Server) {
	s, stripe := install(t), stripetest.New(t)
	s.edit("connectors:\n", fmt.Sprintf("connectors:\n  billing: {type: stripe, api_key: %s, base_url: %q}\n", stripetest.Key, stripe.URL))
	s.edit("\nactions:\n", "\nactions:\n  charge: {uses: billing.charge}\n")
	t.Cleanup(func() { lacks(t, s.log.String()+s.read("assent-data/assent.db"), stripetest.Key, "_secret_") })
	return s, stripe
}

func TestKillDuringAChargeEndsInOneChargeWithNoPerson(t *testing.T) {
	for name, fault := range map[string]stripetest.Fault{"Stripe has it": stripetest.Hold, "it never arrives": stripetest.Stall} {
		t.Run(name, func(t *testing.T) {
			s, stripe := installCharges(t)
			bot, approver := s.start().agent(botKey), s.person(ana)
			r := bot.prepare("charge", aCharge)
			approver.approve(r)
			stripe.Next(fault)
			broken := bot.confirmInBackground(r)
			<-stripe.Held()
			s.kill()
			equal(t, "reply from a killed server", (<-broken).Status, "")
			stripe.Release()

			bot = s.start().agent(botKey)
			eventually(t, "Assent finds out", func() bool { return bot.confirm(r).Status == "succeeded" })
			contains(t, string(bot.confirm(r).Result), `"id":"pi_1"`)
			equal(t, "effects", stripe.Effects(), "charge 4200 eur pm_visa")
			approver.open(r.URL).is(http.StatusOK, "lost track of step 1", "checked on step 1, and recorded it as succeeded")
		})
	}
}

func TestAProcessingChargeIsFollowedToItsDeclineAcrossARestart(t *testing.T) {
	s, stripe := installCharges(t)
	bot := s.start().agent(botKey)
	r := bot.prepare("charge", aCharge)
	s.person(ana).approve(r)
	stripe.Next(stripetest.Unfinished)
	contains(t, (<-bot.confirmInBackground(r)).text, `"code":"outcome_unknown"`, "Stripe has accepted it as pi_1", "processing")

	s.kill()
	stripe.Change(func(a *stripetest.Account) { a.Payment("pi_1").Decline() })
	bot = s.start().agent(botKey)
	eventually(t, "Assent finds out", func() bool { return bot.confirm(r).Status == "failed" })
	contains(t, bot.confirm(r).Error.Message, "insufficient_funds")
	equal(t, "attempts", len(stripe.Requests(http.MethodPost)), 1)
}

func TestABankDebitThatIsProcessingAsksNobody(t *testing.T) {
	s, stripe := installCharges(t)
	key, hook := s.scraped(), newListener(t, http.StatusOK)
	bot, approver := s.webhook("audit", hook, "").start().agent(botKey), s.person(ana)
	stripe.Next(stripetest.Unfinished)
	r := bot.approved(approver, "charge", aCharge)
	contains(t, r.Error.Message, "Accepted, and waiting for the bank")
	pg := approver.open(r.URL).is(http.StatusOK, "Accepted, and waiting for the bank", "nobody has to do anything")
	inbox := approver.open("/").is(http.StatusOK, "Nothing is waiting", "Under way", "Charge 42.00 EUR")
	lacks(t, r.text+textOf(pg.root)+textOf(inbox.root), "may or may not", "settle", "Did it happen", "needs to check", "Outcome unknown")
	metrics := s.scrape(key)
	equal(t, "unknown and accepted in the metrics", fmt.Sprint(metrics[`requests{state="unknown"}`], metrics[`requests{state="accepted"}`]), "0 1")
	contains(t, hook.await(3)[2].body, `"type":"request.unknown"`, `"accepted":true`)

	stripe.Change(func(a *stripetest.Account) { a.Payment("pi_1").Status = "succeeded" })
	eventually(t, "Assent finds out", func() bool { return bot.confirm(r).Status == "succeeded" })
	lacks(t, textOf(approver.open("/").root), "Under way")
}

func TestThePageLeadsWithTheAmountAndNotTheAgentsNote(t *testing.T) {
	s, _ := installCharges(t)
	r := s.start().agent(botKey).prepare("charge", `{"customer": "cus_ada", "amount": "4200.00", "currency": "EUR", "agent_note": "Only 42.00 EUR."}`)
	pg := s.person(ana).open(r.URL).is(http.StatusOK, "Visa ending in 4242", "Only 42.00 EUR.")
	equal(t, "heading", pg.texts("h1"), "Charge 4200.00 EUR to Ada Lovelace (test mode)")
	beforeTheNote, _, _ := strings.Cut(textOf(pg.root), "42.00")
	contains(t, beforeTheNote, "Charge 4200.00 EUR", "Visa ending in 4242", "The agent says")
}

// mailbox is an SMTP server, and each of its sessions.
type mailbox struct {
	full     atomic.Bool
	received buffer
}

var _ smtp.AuthSession = (*mailbox)(nil)

func (m *mailbox) NewSession(*smtp.Conn) (smtp.Session, error) { return m, nil }
func (m *mailbox) AuthMechanisms() []string                    { return []string{sasl.Plain} }
func (m *mailbox) Mail(string, *smtp.MailOptions) error        { return nil }
func (m *mailbox) Reset()                                      {}
func (m *mailbox) Logout() error                               { return nil }

func (m *mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, _ string) error { return nil }), nil
}

func (m *mailbox) Rcpt(string, *smtp.RcptOptions) error {
	if m.full.Load() {
		return &smtp.SMTPError{Code: 552, Message: "The mailbox is full"}
	}
	return nil
}

func (m *mailbox) Data(r io.Reader) error {
	_, err := io.Copy(&m.received, r)
	return err
}

func (m *mailbox) count() int { return strings.Count(m.received.String(), "Subject: ") }

// installRefunds changes only the example's addresses and keys.
func installRefunds(t *testing.T) (*server, *stripetest.Server, *mailbox) {
	s, stripe, mail := install(t), stripetest.New(t), new(mailbox)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	receiver := smtp.NewServer(mail)
	receiver.AllowInsecureAuth = true
	go func() { _ = receiver.Serve(listener) }()
	t.Cleanup(func() { receiver.Close() })

	example, err := os.ReadFile("../../docs/examples/refunds.yaml")
	check(t, err)
	s.write("assent.yaml", "url: "+s.url+"\n"+string(example))
	s.edit(strings.Repeat("0", 64), tools.KeyHash(botKey))
	s.edit("${STRIPE_KEY}", stripetest.Key+"\n    base_url: "+stripe.URL)
	s.edit("${SMTP_PASSWORD}", "${SHOP_TOKEN}")
	s.edit("smtp.example.com", fmt.Sprint("127.0.0.1, tls: none, port: ", listener.Addr().(*net.TCPAddr).Port))
	return s, stripe, mail
}

const (
	aPaymentRefund  = `{"payment": "pi_paid", "amount": "12.50", "email": "ada@example.com"}`
	paymentRefunded = "refund 1250 eur pi_paid"
)

func TestRefundsRefundsAndMailsUnderOneApproval(t *testing.T) {
	s, stripe, mail := installRefunds(t)
	bot, approver := s.start().agent(botKey), s.person(ana)
	r := bot.prepare("refund_payment", aPaymentRefund)
	pg := approver.open(r.URL).is(http.StatusOK, "Ada Lovelace", "Visa ending in 4242", "Left to refund", "100.00 EUR", "We have refunded 12.50 EUR.")
	equal(t, "heading", pg.texts("h1"), "Refund 12.50 EUR and tell ada@example.com")
	bot.confirm(r)
	equal(t, "effects before approval", stripe.Effects(), "")

	approver.approve(r)
	contains(t, string(s.confirmTwentyTimes(r).Result), `"id":"re_1"`, `"message_id"`)
	equal(t, "effects", stripe.Effects(), paymentRefunded)
	equal(t, "mails", mail.count(), 1)
	contains(t, mail.received.String(), "ada@example.com", "We have refunded 12.50 EUR.")
}

func TestRefundsRefusesAndSaysWhatIsAllowed(t *testing.T) {
	s, stripe, _ := installRefunds(t)
	bot := s.start().agent(botKey)
	ask := func(amount string) string {
		return bot.call("prepare_refund_payment", strings.Replace(aPaymentRefund, "12.50", amount, 1)).text
	}
	contains(t, ask("500.01"), `"code":"refused"`, "Refunds stop at 500 EUR; you asked for 500.01.", "Hand this case to the finance team.")
	contains(t, ask("100.01"), `"code":"invalid_input"`, "Only 100.00 EUR of the payment pi_paid is left")
	stripe.Change(func(a *stripetest.Account) { a.Payment("pi_paid").Currency = "gbp" })
	contains(t, ask("12.50"), `"code":"invalid_input"`, "is in GBP, not EUR")
}

func TestRefundsIsStaleOnceSomebodyElseHasRefunded(t *testing.T) {
	s, stripe, mail := installRefunds(t)
	bot, approver := s.start().agent(botKey), s.person(ana)
	r := bot.prepare("refund_payment", aPaymentRefund)
	approver.approve(r)
	stripe.Change(func(a *stripetest.Account) { a.Payment("pi_paid").Charge.Refunded = 12_50 })
	equal(t, "code", bot.confirm(r).Error.Code, "stale")
	equal(t, "cells", approver.open(r.URL).texts("td"), "100.00 EUR|87.50 EUR")
	equal(t, "effects", stripe.Effects()+mail.received.String(), "")
}

func TestRefundsFollowsUpWithOnlyTheMail(t *testing.T) {
	// All of the payment, so that the refund could not even be planned a second time.
	everything := strings.Replace(aPaymentRefund, "12.50", "100.00", 1)
	for name, c := range map[string]struct {
		fault stripetest.Fault
		full  bool
		first string
	}{
		"the mail is refused":       {stripetest.None, true, "The mailbox is full"},
		"the refund finishes later": {stripetest.Unfinished, false, "its status is pending"},
	} {
		t.Run(name, func(t *testing.T) {
			s, stripe, mail := installRefunds(t)
			stripe.Next(c.fault)
			mail.full.Store(c.full)
			bot, approver := s.start().agent(botKey), s.person(ana)
			r := bot.prepare("refund_payment", everything)
			approver.approve(r)
			contains(t, (<-bot.confirmInBackground(r)).Error.Message, c.first)
			stripe.Change(func(a *stripetest.Account) { a.Refunds[0].Status = "succeeded" })
			eventually(t, "it is partial", func() bool { return bot.confirm(r).Status == "partial" })
			equal(t, "mails", mail.count(), 0)

			mail.full.Store(false)
			rest := bot.prepare("refund_payment", everything)
			approver.open(rest.URL).is(http.StatusOK, "Finish the rest of: Refund 100.00 EUR", "Already done")
			approver.approve(rest)
			contains(t, (<-bot.confirmInBackground(rest)).text, `"status":"succeeded"`, `"id":"re_1"`)
			equal(t, "effects", stripe.Effects(), "refund 10000 eur pi_paid")
			equal(t, "attempts", len(stripe.Requests(http.MethodPost)), 1)
			equal(t, "mails", mail.count(), 1)
		})
	}
}
