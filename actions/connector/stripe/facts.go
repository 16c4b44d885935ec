package stripe

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

const (
	customerLabel = "Customer"
	methodLabel   = "Payment method"
	paymentLabel  = "Payment"
)

// facts are what Stripe reports about a step's target. The approver sees them, and all of them
// must read the same before the step is sent.
type facts []approval.Item

func (f facts) value(label string) string {
	if i := slices.IndexFunc(f, func(item approval.Item) bool { return item.Label == label }); i >= 0 {
		return f[i].Value
	}
	return ""
}

// compare returns CodeStale if the facts now read otherwise.
func (f facts) compare(now facts) error {
	var differences []approval.Difference
	var labels []string
	for _, item := range f {
		if value := now.value(item.Label); value != item.Value {
			differences = append(differences, approval.Difference{Label: item.Label, Was: item.Value, Now: value})
			labels = append(labels, item.Label)
		}
	}
	if differences == nil {
		return nil
	}
	return stale("This has changed at Stripe: "+strings.ToLower(strings.Join(labels, ", "))+".", differences...)
}

// staleIfIneligible converts an ineligibleError from reading the facts again to CodeStale. Other errors pass through.
func (f facts) staleIfIneligible(err error) error {
	if u, ok := errors.AsType[ineligibleError](err); ok {
		return stale(u.Error(), approval.Difference{Label: u.label, Was: f.value(u.label), Now: u.now})
	}
	return err
}

func stale(message string, differences ...approval.Difference) error {
	return &approval.Error{Code: approval.CodeStale, Message: message, Differences: differences}
}

// ineligibleError reports a fact that rules a step out: invalid input at prepare, and a difference afterwards.
type ineligibleError struct {
	label, now string
	cause      *approval.Error
}

func (u ineligibleError) Error() string { return u.cause.Message }

func (u ineligibleError) Unwrap() error { return u.cause }

// ineligibleIfMissing returns u if a read's error says that the object does not exist, and otherwise CodeUnavailable.
func ineligibleIfMissing(err error, u ineligibleError) error {
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusBadRequest {
		return u
	}
	return unavailable(err)
}

func modeFact(live bool) approval.Item {
	if live {
		return approval.Item{Label: "Mode", Value: "Live: real money moves"}
	}
	return approval.Item{Label: "Mode", Value: "Test: no real money moves"}
}

func summary(verb string, amount money, to *sdk.Customer, live bool) string {
	text := verb + " " + amount.String() + " to " + actions.Clip(cmp.Or(to.Name, to.Email, to.ID, "the payer"), 60)
	if !live {
		text += " (test mode)"
	}
	return text
}

func describeCustomer(c *sdk.Customer) string {
	if c.Deleted {
		return joinFact("Deleted", c.ID)
	}
	return cmp.Or(joinFact(c.Name, c.Email, c.ID), "Not recorded")
}

// describeMethod names a payment method, given a card's brand or another method's type in Stripe's spelling.
func describeMethod(kind, last4 string) string {
	kind = cases.Title(language.English).String(strings.ReplaceAll(kind, "_", " "))
	if last4 == "" {
		return kind
	}
	return kind + " ending in " + last4
}

func joinFact(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · ")
}
