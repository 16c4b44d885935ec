package stripe

import (
	"context"
	"strings"
	"time"

	sdk "github.com/stripe/stripe-go/v85"
)

// payment is a PaymentIntent that has succeeded, with its charge and customer expanded.
type payment struct{ *sdk.PaymentIntent }

func (c client) readPayment(ctx context.Context, id string) (payment, error) {
	p, err := c.V1PaymentIntents.Retrieve(ctx, id, &sdk.PaymentIntentRetrieveParams{Expand: []*string{new("customer"), new("latest_charge")}})
	switch {
	case err != nil || p.ID == "":
		return payment{}, ineligibleIfMissing(err, ineligibleError{paymentLabel, "Not found", invalid("Stripe has no payment %s in this account and mode.", id)})
	case p.Status != sdk.PaymentIntentStatusSucceeded || p.LatestCharge == nil:
		return payment{}, ineligibleError{paymentLabel, string(p.Status), invalid("The payment %s has collected nothing to refund: its status is %s.", id, p.Status)}
	}
	_, err = unitOf(payment{p}.currency())
	return payment{p}, err
}

func (p payment) currency() string { return strings.ToUpper(string(p.Currency)) }

func (p payment) refundable() money {
	return money{p.LatestCharge.AmountCaptured - p.LatestCharge.AmountRefunded, p.currency()}
}

// payer returns the payment's customer or, for a guest, one made from the billing details.
func (p payment) payer() *sdk.Customer {
	if p.Customer != nil {
		return p.Customer
	}
	if billing := p.LatestCharge.BillingDetails; billing != nil {
		return &sdk.Customer{Name: billing.Name, Email: billing.Email}
	}
	return &sdk.Customer{}
}

func (p payment) method() string {
	switch m := p.LatestCharge.PaymentMethodDetails; {
	case m == nil:
		return "Not recorded"
	case m.Card != nil:
		return describeMethod(string(m.Card.Brand), m.Card.Last4)
	case m.SEPADebit != nil:
		return describeMethod(string(m.Type), m.SEPADebit.Last4)
	case m.USBankAccount != nil:
		return describeMethod(string(m.Type), m.USBankAccount.Last4)
	default:
		return describeMethod(string(m.Type), "")
	}
}

func (p payment) facts() facts {
	paid := money{p.LatestCharge.AmountCaptured, p.currency()}.String() + " on " + time.Unix(p.LatestCharge.Created, 0).UTC().Format("2 Jan 2006")
	disputed := "No"
	if p.LatestCharge.Disputed {
		disputed = "Yes"
	}
	return facts{
		{Label: customerLabel, Value: describeCustomer(p.payer())},
		{Label: methodLabel, Value: p.method()},
		{Label: paymentLabel, Value: joinFact(paid, p.Description, p.ID)},
		{Label: "Left to refund", Value: p.refundable().String()},
		{Label: "Disputed", Value: disputed},
		modeFact(p.Livemode),
	}
}
