package stripe

import (
	"cmp"
	"iter"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/assent/assent/approval"
)

// receipt is a step's result: all of a PaymentIntent or a Refund that leaves this package.
type receipt struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Amount   string `json:"amount"`
	Currency string `json:"currency"`

	key string
	// verdict is nil once the money has moved.
	verdict error
}

func newReceipt(id, status string, amount money, metadata map[string]string) *receipt {
	return &receipt{
		ID: id, Status: status, Amount: amount.decimal(), Currency: amount.Currency, key: metadata[keyField],
		verdict: approval.Errorf(approval.CodeUnknown, "Stripe has accepted it as %s, but has not finished: its status is %s.", id, status),
	}
}

func (ch charge) receipt(p *sdk.PaymentIntent) *receipt {
	r := newReceipt(p.ID, string(p.Status), ch.Amount, p.Metadata)
	switch {
	case p.Status == sdk.PaymentIntentStatusSucceeded:
		r.verdict = nil
	case p.Status == sdk.PaymentIntentStatusCanceled:
		r.verdict = failed("The payment %s was cancelled.", p.ID)
	case p.Status == sdk.PaymentIntentStatusProcessing:
		r.verdict = waitingForBank(r)
	// Every payment starts in this status, so only the error shows that it has been tried.
	case p.Status == sdk.PaymentIntentStatusRequiresPaymentMethod && p.LastPaymentError != nil:
		r.verdict = declined(p.ID, p.LastPaymentError)
	}
	return r
}

func (rf refund) receipt(p *sdk.Refund) *receipt {
	r := newReceipt(p.ID, string(p.Status), rf.Amount, p.Metadata)
	switch p.Status {
	case sdk.RefundStatusSucceeded:
		r.verdict = nil
	case sdk.RefundStatusPending:
		r.verdict = waitingForBank(r)
	case sdk.RefundStatusCanceled:
		r.verdict = failed("The refund %s was cancelled.", p.ID)
	case sdk.RefundStatusFailed:
		r.verdict = failed("The refund %s did not go through (%s).", p.ID, cmp.Or(string(p.FailureReason), "no reason given"))
	}
	return r
}

// receipts converts a listing, which ends at its first error.
func receipts[T any](objects sdk.Seq2[T, error], convert func(T) *receipt) iter.Seq2[*receipt, error] {
	return func(yield func(*receipt, error) bool) {
		for object, err := range objects {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(convert(object), nil) {
				return
			}
		}
	}
}

// waitingForBank returns the verdict on a payment or refund that Stripe will finish by itself.
func waitingForBank(r *receipt) error {
	err := approval.Errorf(approval.CodeUnknown, "Accepted, and waiting for the bank. Stripe has accepted it as %s, and its status is %s, which can last several business days.", r.ID, r.Status)
	err.Accepted = true
	return err
}

func declined(id string, e *sdk.Error) error {
	return failed("The payment %s was declined: %s", id, reasonOf(e))
}

func failed(format string, args ...any) error {
	return approval.Errorf(approval.CodeFailed, format, args...)
}

func unknown(format string, args ...any) error {
	return approval.Errorf(approval.CodeUnknown, format, args...)
}
