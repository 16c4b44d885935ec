package stripe_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/stripe"
	"github.com/assent/assent/actions/connector/stripe/stripetest"
	"github.com/assent/assent/approval"
)

const (
	key = "request-1"

	succeeded approval.Code = ""
	failed                  = approval.CodeFailed
	unknown                 = approval.CodeUnknown
)

// sample is a use of an operation, and the effect that it has.
type sample struct{ action, arguments, effect string }

var (
	aCharge = sample{"charge", `{"customer": "cus_ada", "amount": "42.00", "currency": "EUR"}`, "charge 4200 eur pm_visa"}
	aRefund = sample{"refund", `{"payment_intent": "pi_paid", "amount": "12.50"}`, "refund 1250 eur pi_paid"}
)

func (s sample) with(old, replacement string) sample {
	s.arguments = strings.Replace(s.arguments, old, replacement, 1)
	return s
}

func (s sample) plus(argument string) sample { return s.with("}", ", "+argument+"}") }

// billing is a stand-in for Stripe, and a connector for it.
type billing struct {
	*stripetest.Server
	t       *testing.T
	catalog *actions.Catalog
	// result is the last that Execute or Reconcile returned, which the Service keeps.
	result json.RawMessage
}

func newBilling(t *testing.T) *billing {
	t.Parallel()
	b := &billing{Server: stripetest.New(t), t: t}
	b.connect(b.URL, stripetest.Key)
	return b
}

// forBoth runs a test with a planned charge, and with a planned refund.
func forBoth(t *testing.T, name string, test func(b *billing, plan *approval.Plan, effect string)) {
	for _, s := range []sample{aCharge, aRefund} {
		t.Run(strings.TrimSpace(s.action+" "+name), func(t *testing.T) {
			b := newBilling(t)
			test(b, b.plan(s), s.effect)
		})
	}
}

func (b *billing) connect(url, apiKey string) {
	b.t.Helper()
	var err error
	b.catalog, err = actions.NewCatalog(actions.Site{},
		map[string]actions.ConnectorConfig{"billing": {Type: "stripe", Settings: &stripe.Config{APIKey: apiKey, BaseURL: url}}},
		map[string]actions.ActionConfig{"charge": {Uses: "billing.charge"}, "refund": {Uses: "billing.refund"}})
	must(b.t, err)
}

func (b *billing) try(s sample) (*approval.Plan, error) {
	intent, err := b.catalog.Parse(s.action, []byte(s.arguments))
	if err != nil {
		return nil, err
	}
	plan, err := b.catalog.Plan(b.t.Context(), intent)
	stored, _ := json.Marshal(plan)
	b.wantNoSecret(stored, err)
	return plan, err
}

func (b *billing) plan(s sample) *approval.Plan {
	b.t.Helper()
	plan, err := b.try(s)
	must(b.t, err)
	return plan
}

func (b *billing) check(plan *approval.Plan) error { return b.catalog.Check(b.t.Context(), plan, 0) }

func (b *billing) execute(plan *approval.Plan) error { return b.executeUntil(b.t.Context(), plan) }

func (b *billing) executeUntil(ctx context.Context, plan *approval.Plan) error {
	return b.keep(b.catalog.Execute(ctx, plan.Steps[0], key))
}

func (b *billing) reconcile(plan *approval.Plan, age time.Duration) error {
	return b.keep(b.catalog.Reconcile(b.t.Context(), approval.Doubt{Plan: plan, Key: key, Age: age, Result: b.result}))
}

// crashDuring runs a step, and loses what came of it.
func (b *billing) crashDuring(plan *approval.Plan, faults ...stripetest.Fault) {
	b.Next(faults...)
	_ = b.execute(plan)
	b.result = nil
}

func (b *billing) keep(result json.RawMessage, err error) error {
	b.wantNoSecret(result, err)
	if result != nil {
		b.result = result
	}
	return err
}

func (b *billing) wantNoSecret(data []byte, err error) {
	text := string(data)
	if err != nil {
		text += err.Error()
	}
	if strings.Contains(text, "sk_test_") || strings.Contains(text, "_secret_x") {
		b.t.Errorf("a secret is in: %s", text)
	}
}

func (b *billing) posts() int { return len(b.Requests(http.MethodPost)) }

func want(t *testing.T, err error, code approval.Code, text string) {
	t.Helper()
	if code == succeeded {
		must(t, err)
	} else if approval.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %s: %v\nwant %s with %q", approval.CodeOf(err), err, code, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}
