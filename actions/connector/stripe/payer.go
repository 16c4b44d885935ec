package stripe

import (
	"cmp"
	"context"

	sdk "github.com/stripe/stripe-go/v85"
)

// payer is a customer, and a payment method that is saved for them.
type payer struct {
	customer *sdk.Customer
	method   *sdk.PaymentMethod
}

// readPayer takes the customer's default method if methodID is empty.
func (c client) readPayer(ctx context.Context, customerID, methodID string) (p payer, err error) {
	switch p.customer, err = c.V1Customers.Retrieve(ctx, customerID, nil); {
	case err != nil || p.customer.ID == "":
		return p, missing(err, unfit{customerLabel, "Not found", invalid("Stripe has no customer %s in this account and mode.", customerID)})
	case p.customer.Deleted:
		return p, unfit{customerLabel, "Deleted", invalid("The customer %s has been deleted.", customerID)}
	}
	if methodID = cmp.Or(methodID, defaultMethod(p.customer)); methodID == "" {
		return p, invalid("The customer %s has no default payment method.", customerID).
			Then("Give the id of one of their saved payment methods as payment_method.")
	}
	// Read through the customer, so that Stripe finds only a method that is theirs.
	p.method, err = c.V1Customers.RetrievePaymentMethod(ctx, methodID, &sdk.CustomerRetrievePaymentMethodParams{Customer: &customerID})
	if err != nil || p.method.ID == "" {
		return p, missing(err, unfit{methodLabel, "Not this customer's", invalid("The customer %s has no saved payment method %s.", customerID, methodID)})
	}
	return p, nil
}

// defaultMethod picks as Stripe does for the customer's invoices.
func defaultMethod(c *sdk.Customer) string {
	switch {
	case c.InvoiceSettings != nil && c.InvoiceSettings.DefaultPaymentMethod != nil:
		return c.InvoiceSettings.DefaultPaymentMethod.ID
	case c.DefaultSource != nil:
		return c.DefaultSource.ID
	}
	return ""
}

func (p payer) facts() facts {
	kind, last4 := string(p.method.Type), ""
	switch m := p.method; {
	case m.Card != nil:
		kind, last4 = string(m.Card.Brand), m.Card.Last4
	case m.SEPADebit != nil:
		last4 = m.SEPADebit.Last4
	case m.USBankAccount != nil:
		last4 = m.USBankAccount.Last4
	}
	return facts{
		{Label: customerLabel, Value: describeCustomer(p.customer)},
		{Label: methodLabel, Value: joinFact(describeMethod(kind, last4), p.method.ID)},
		modeFact(p.customer.Livemode),
	}
}
