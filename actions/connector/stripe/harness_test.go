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

// harness is a stand-in for Stripe, and a connector for it.
type harness struct {
	*stripetest.Server
	t       *testing.T
	catalog *actions.Catalog
	// result is the last that Execute or Reconcile returned, which the Service keeps.
	result json.RawMessage
}

func newHarness(t *testing.T) *harness {
	t.Parallel()
	h := &harness{Server: stripetest.New(t), t: t}
	h.connect(h.URL, stripetest.Key)
	return h
}

// forChargeAndRefund runs a test with a planned charge, and with a planned refund.
func forChargeAndRefund(t *testing.T, name string, test func(h *harness, plan *approval.Plan, effect string)) {
	for _, s := range []sample{aCharge, aRefund} {
		t.Run(strings.TrimSpace(s.action+" "+name), func(t *testing.T) {
			h := newHarness(t)
			test(h, h.plan(s), s.effect)
		})
	}
}

func (h *harness) connect(url, apiKey string) {
	h.t.Helper()
	var err error
	h.catalog, err = actions.NewCatalog(actions.Site{},
		map[string]actions.ConnectorConfig{"billing": {Type: "stripe", Settings: &stripe.Config{APIKey: apiKey, BaseURL: url}}},
		map[string]actions.ActionConfig{"charge": {Uses: "billing.charge"}, "refund": {Uses: "billing.refund"}})
	must(h.t, err)
}

func (h *harness) tryPlan(s sample) (*approval.Plan, error) {
	intent, err := h.catalog.Parse(s.action, []byte(s.arguments))
	if err != nil {
		return nil, err
	}
	plan, err := h.catalog.Plan(h.t.Context(), intent)
	stored, _ := json.Marshal(plan)
	h.wantNoSecret(stored, err)
	return plan, err
}

func (h *harness) plan(s sample) *approval.Plan {
	h.t.Helper()
	plan, err := h.tryPlan(s)
	must(h.t, err)
	return plan
}

func (h *harness) check(plan *approval.Plan) error { return h.catalog.Check(h.t.Context(), plan, 0) }

func (h *harness) execute(plan *approval.Plan) error { return h.executeUntil(h.t.Context(), plan) }

func (h *harness) executeUntil(ctx context.Context, plan *approval.Plan) error {
	return h.recordResult(h.catalog.Execute(ctx, plan.Steps[0], key))
}

func (h *harness) reconcile(plan *approval.Plan, age time.Duration) error {
	return h.recordResult(h.catalog.Reconcile(h.t.Context(), approval.Doubt{Plan: plan, Key: key, Age: age, Result: h.result}))
}

// crashDuring runs a step, and loses what came of it.
func (h *harness) crashDuring(plan *approval.Plan, faults ...stripetest.Fault) {
	h.Next(faults...)
	_ = h.execute(plan)
	h.result = nil
}

func (h *harness) recordResult(result json.RawMessage, err error) error {
	h.wantNoSecret(result, err)
	if result != nil {
		h.result = result
	}
	return err
}

func (h *harness) wantNoSecret(data []byte, err error) {
	text := string(data)
	if err != nil {
		text += err.Error()
	}
	if strings.Contains(text, "sk_test_") || strings.Contains(text, "_secret_x") {
		h.t.Errorf("a secret is in: %s", text)
	}
}

func (h *harness) posts() int { return len(h.Requests(http.MethodPost)) }

func wantError(t *testing.T, err error, code approval.Code, text string) {
	t.Helper()
	if code == succeeded {
		must(t, err)
	} else if approval.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %s: %v\nwant %s with %q", approval.CodeOf(err), err, code, text)
	}
}

func wantContains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is missing from %s", part, text)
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
