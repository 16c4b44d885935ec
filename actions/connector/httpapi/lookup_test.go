package httpapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assent/assent/actions/connector/httpapi"
	"github.com/assent/assent/approval"
)

const refund = `{
	"lookups": {"order": {
		"uses": "shop.request", "pin": ["total"],
		"with": {"method": "GET", "path": "/orders/${{ args.a }}", "query": {"id": "${{ args.a }}"}}
	}},
	"steps": [{"uses": "shop.request", "with": {"method": "POST", "path": "/refunds", "json": {"amount": "${{ lookups.order.total }}"}}}]
}`

func TestLookupIsOneGetAtPrepareAndOneAtConfirm(t *testing.T) {
	t.Parallel()
	h := newHarness(t, respondWith("application/json", `{"total": "12.50", "key": "`+token+`"}`)).useAction(refund)
	plan := h.plan(`{"a": "1/2&x=y"}`)
	h.equal(`{"key":"[secret]","total":"12.50"}`, string(plan.Lookups[0].Value))
	h.equal(1, len(h.requests()))

	_, err := h.confirm(plan)
	h.must(err)
	var got []string
	for _, r := range h.requests() {
		h.equal("Bearer "+token, r.Header.Get("Authorization"))
		got = append(got, r.Line, r.Header.Get("Idempotency-Key"), r.Body)
	}
	const get = "GET /v1/orders/1%2F2%26x%3Dy?id=1%2F2%26x%3Dy HTTP/1.1"
	h.equal([]string{get, "", "", get, "", "", "POST /v1/refunds HTTP/1.1", key, `{"amount":"12.50"}`}, got)
}

func TestLookupsStatusDecidesAtPrepareAndAtConfirm(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		statuses             []int
		atPrepare, atConfirm approval.Code
		want                 string
	}{
		{[]int{404, 410}, approval.CodeRefused, approval.CodeStale, "found nothing (%d"},
		{[]int{400, 422}, approval.CodeRefused, approval.CodeStale, "was refused with %d"},
		{[]int{302, 401, 403, 429, 500, 503}, approval.CodeUnavailable, approval.CodeUnavailable, "was answered with %d"},
	} {
		for _, status := range c.statuses {
			var asked atomic.Bool
			h := newHarness(t, func(w http.ResponseWriter, _ *http.Request) {
				if asked.Swap(true) {
					w.Header().Set("Location", "/elsewhere")
					w.WriteHeader(status)
				}
				fmt.Fprint(w, `{"total": 1}`)
			}).useAction(refund)
			plan := h.plan(`{"a": 1}`)
			h.wantError(h.catalog.Check(t.Context(), plan, 0), c.atConfirm, fmt.Sprintf(c.want, status))
			_, err := h.tryPlan(`{"a": 1}`)
			h.wantError(err, c.atPrepare, fmt.Sprintf(c.want, status))
			h.equal(3, len(h.requests()))
		}
	}
}

func TestLookupWithoutAWholeReplyIsUnavailable(t *testing.T) {
	t.Parallel()
	for want, handler := range map[string]http.HandlerFunc{
		"got no reply": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"broke off":    func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") },
		"1 MiB":        respondWith("application/json", `{"total": 1}`+strings.Repeat(" ", 1<<20)),
	} {
		h := newHarness(t, handler).useAction(refund)
		_, err := h.tryPlan(`{"a": 1}`)
		h.wantError(err, approval.CodeUnavailable, want)
		h.equal(1, len(h.requests()))
	}
}

// It is not parallel, so that no other test's server can take over the port.
func TestLookupWithoutAConnectionIsUnavailable(t *testing.T) {
	h := newHarness(t, nil).useAction(refund)
	h.server.Close()
	_, err := h.tryPlan(`{"a": 1}`)
	h.wantError(err, approval.CodeUnavailable, "No connection")
}

func TestLookupThatMightNotBeAGetIsAConfigMistake(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"POST", "DELETE", "${{ args.b }}", "GET${{ args.b }}"} {
		_, err := open(t.TempDir(), httpapi.Config{BaseURL: "http://127.0.0.1"}, longForm(t, strings.Replace(refund, "GET", method, 1)))
		if err == nil || !strings.Contains(err.Error(), "lookups.order.with.method: a lookup runs without approval") {
			t.Errorf("%s: got %v", method, err)
		}
	}
}
