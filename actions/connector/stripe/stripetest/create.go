package stripetest

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

func (s *Server) createPayment(form url.Values, fault Fault) reply {
	a := &s.account
	customer, method := a.Customers[form.Get("customer")], a.Methods[form.Get("payment_method")]
	if customer == nil || method == nil || method.Customer != customer.ID {
		return refusal(http.StatusBadRequest, "resource_missing", "The customer has no such payment method.")
	}
	id := fmt.Sprint("pi_", len(a.Payments))
	p := &Payment{
		ID: id, ClientSecret: id + "_secret_x", Status: "succeeded", Currency: form.Get("currency"),
		Created: time.Now().Unix(), Customer: customer, Metadata: metadata(form),
	}
	a.Payments = append(a.Payments, p)
	switch fault {
	case Decline:
		p.Decline()
		e := *p.LastError
		e.Payment = p
		return e.reply(http.StatusPaymentRequired)
	case Unfinished:
		p.Status = "processing"
	}
	p.Charge = &Charge{Captured: amount(form), Created: p.Created, Method: *method}
	s.effects = append(s.effects, fmt.Sprint("charge ", amount(form), " ", p.Currency, " ", method.ID))
	return newReply(http.StatusOK, p)
}

// Decline ends a payment as the customer's bank would.
func (p *Payment) Decline() {
	p.Status = "requires_payment_method"
	p.LastError = &apiError{Type: "card_error", Code: "card_declined", DeclineCode: "insufficient_funds", Message: "The card is short of funds."}
}

func (s *Server) createRefund(form url.Values, fault Fault) reply {
	a := &s.account
	p := a.Payment(form.Get("payment_intent"))
	if p == nil || p.Charge == nil || amount(form) > p.Charge.Captured-p.Charge.Refunded {
		return refusal(http.StatusBadRequest, "amount_too_large", "There is not that much to refund.")
	}
	rf := &Refund{ID: fmt.Sprint("re_", len(a.Refunds)+1), Status: "succeeded", Payment: p.ID, Metadata: metadata(form)}
	a.Refunds = append(a.Refunds, rf)
	switch fault {
	case Decline:
		rf.Status, rf.FailureReason = "failed", "declined"
		return newReply(http.StatusOK, rf)
	case Unfinished:
		rf.Status = "pending"
	}
	p.Charge.Refunded += amount(form)
	s.effects = append(s.effects, fmt.Sprint("refund ", amount(form), " ", p.Currency, " ", p.ID))
	return newReply(http.StatusOK, rf)
}

func amount(form url.Values) int64 {
	n, _ := strconv.ParseInt(form.Get("amount"), 10, 64)
	return n
}

func metadata(form url.Values) map[string]string {
	entries := map[string]string{}
	for name := range form {
		if key, ok := strings.CutPrefix(name, "metadata["); ok {
			entries[strings.TrimSuffix(key, "]")] = form.Get(name)
		}
	}
	return entries
}
