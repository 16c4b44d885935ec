package stripe

import (
	"context"
	"iter"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

const refundDescription = "Refunds all or part of a Stripe payment, to the payment method that it came from." +
	" It cannot refund more than is left of the payment."

const refundSchema = `{
	"type": "object",
	"additionalProperties": false,
	"required": ["payment_intent"],
	"properties": {
		"payment_intent": {"type": "string", "pattern": "^pi_[A-Za-z0-9_]+$", "maxLength": 255, "description": "The payment's id, which starts with pi_."},
		"amount": {"type": "string", "maxLength": 32, "description": "` + amountDescription + ` Leave it out to refund all that is left."},
		"currency": {"type": "string", "pattern": "^[A-Za-z]{3}$", "description": "The currency that you expect, such as EUR. A payment in any other is refused."},
		"reason": {
			"type": "string", "enum": ["duplicate", "fraudulent", "requested_by_customer"],
			"description": "Why it is refunded. With fraudulent, Stripe also blocks the card and the email address."
		}
	}
}`

type refundArguments struct {
	PaymentIntent string `json:"payment_intent"`
	// Amount is a pointer so that an empty one is refused, rather than taken for "all".
	Amount   *string `json:"amount"`
	Currency string  `json:"currency"`
	Reason   string  `json:"reason"`
}

// refund is a planned Refund. It always names its amount, so that it cannot grow.
type refund struct {
	PaymentIntent string `json:"payment_intent"`
	Amount        money  `json:"amount"`
	Reason        string `json:"reason,omitempty"`
	Facts         facts  `json:"facts"`
}

func (c client) planRefund(ctx context.Context, args refundArguments) (draft actions.Draft[refund], _ error) {
	if strings.Contains(args.PaymentIntent, "_secret_") {
		return draft, invalid("payment_intent is a client secret. Give the payment's id, which is the part before _secret_.")
	}
	p, err := c.readPayment(ctx, args.PaymentIntent)
	if err != nil {
		return draft, err
	}
	amount, err := args.amountToRefund(p.refundable())
	if err != nil {
		return draft, err
	}
	rf := refund{PaymentIntent: args.PaymentIntent, Amount: amount, Reason: args.Reason, Facts: p.facts()}
	return actions.Draft[refund]{
		Summary: summary("Refund", amount, p.payer(), p.Livemode),
		Title:   "Refund through Stripe", Size: "A refund of " + amount.String(),
		Blocks: rf.blocks(p), Targets: []string{rf.PaymentIntent}, Input: rf,
	}, nil
}

// amountToRefund returns the amount that the arguments ask for, which must not exceed what is left.
func (args refundArguments) amountToRefund(left money) (money, error) {
	switch {
	case args.Currency != "" && !strings.EqualFold(args.Currency, left.Currency):
		return money{}, invalid("The payment %s is in %s, not %s.", args.PaymentIntent, left.Currency, strings.ToUpper(args.Currency))
	case left.Minor <= 0:
		return money{}, invalid("The payment %s has already been refunded in full.", args.PaymentIntent).Then("Tell the user.")
	case args.Amount == nil:
		return left, nil
	}
	amount, err := parseMoney(*args.Amount, left.Currency)
	if err == nil && amount.Minor > left.Minor {
		return money{}, invalid("Only %v of the payment %s is left to refund; you asked for %v.", left, args.PaymentIntent, amount)
	}
	return amount, err
}

func (rf refund) blocks(p payment) []approval.Block {
	blocks := []approval.Block{{Kind: approval.MoneyBlock, Text: rf.Amount.String()}, {Kind: approval.FactsBlock, Items: rf.Facts}}
	if rf.Reason != "" {
		blocks = append(blocks, approval.Block{Kind: approval.TextBlock, Label: "Reason", Text: strings.ReplaceAll(rf.Reason, "_", " ")})
	}
	if rf.Reason == string(sdk.RefundReasonFraudulent) {
		blocks = append(blocks, approval.Block{Kind: approval.WarningBlock, Text: "This refund reports the payment as fraud. Stripe will also block the card and the email address."})
	}
	if p.LatestCharge.Disputed {
		blocks = append(blocks, approval.Block{Kind: approval.WarningBlock, Text: "This payment has been disputed, so the customer's bank may return the money as well."})
	}
	return blocks
}

func (rf refund) check(ctx context.Context, c client) error {
	p, err := c.readPayment(ctx, rf.PaymentIntent)
	if err != nil {
		return rf.Facts.staleIfIneligible(err)
	}
	return rf.Facts.compare(p.facts())
}

func (rf refund) create(ctx context.Context, c client, key string) (*receipt, error) {
	r, err := c.V1Refunds.Create(ctx, &sdk.RefundCreateParams{
		Params:        sdk.Params{IdempotencyKey: &key},
		Metadata:      map[string]string{keyField: key},
		PaymentIntent: &rf.PaymentIntent,
		Amount:        &rf.Amount.Minor,
		Reason:        optional(rf.Reason),
	})
	return rf.receipt(r), err
}

func (rf refund) retrieve(ctx context.Context, c client, id string) (*receipt, error) {
	r, err := c.V1Refunds.Retrieve(ctx, id, nil)
	return rf.receipt(r), err
}

func (rf refund) candidates(ctx context.Context, c client) iter.Seq2[*receipt, error] {
	return receipts(c.V1Refunds.List(ctx, &sdk.RefundListParams{
		ListParams:    sdk.ListParams{Limit: new(int64(pageSize))},
		PaymentIntent: &rf.PaymentIntent,
	}).All(ctx), rf.receipt)
}
