package httpapi_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/actions/connector/httpapi"
)

func TestBasePathFromTheEnvironmentIsSentButNotShown(t *testing.T) {
	t.Parallel()
	const hook = "T0ken-of-a-webhook"
	const path = "/hooks/" + hook + "/orders"
	h := newHarness(t, respondWith("application/json", `{"orders": "from `+hook+`"}`))
	h.action = longForm(t, `{
		"lookups": {"old": {"uses": "shop.request", "with": {"method": "GET", "path": "/x"}}},
		"steps": [{"uses": "shop.request", "with": {"method": "POST", "path": "/x"}}]
	}`)
	base := h.server.URL + path
	shouted := strings.Replace(base, "http", "HTTP", 1)
	for _, c := range []struct{ base, supplied string }{
		{base, hook},
		{base, path},
		{base, base},
		{base + "/", base + "/"},
		{shouted, shouted},
		{base, strings.TrimPrefix(base, "http://")},
		{base, strings.TrimPrefix(base, "http://127.0.0.1:")},
	} {
		h.configure(httpapi.Config{BaseURL: c.base}, c.supplied)
		plan := h.plan(`{}`)
		h.equal(h.server.URL+"/[secret]/x", shownURL(plan))
		if stored := encode(plan); strings.Contains(stored, hook) {
			t.Errorf("%+v: the plan holds the token: %s", c, stored)
		}
		h.equal(`{"orders":"from [secret]"}`, string(plan.Lookups[0].Value))
		h.equal("POST "+path+"/x HTTP/1.1", h.sent(plan).Line)
	}
}

func TestOriginFromTheEnvironmentHidesNoPath(t *testing.T) {
	t.Parallel()
	h := newHarness(t, nil)
	for _, supplied := range []string{h.server.URL, h.server.URL + "/", "127.0.0.1", token} {
		h.configure(httpapi.Config{}, supplied)
		h.equal(h.server.URL+"/v1/x", shownURL(h.plan(simple)))
	}
}

func TestSecretWithinAHeaderIsBlankedOutByItself(t *testing.T) {
	t.Parallel()
	h := newHarness(t, respondWith("text/plain", "wrong key "+token+" for 2026-01-01"))
	h.configure(httpapi.Config{Headers: map[string]string{"Authorization": `Token key="` + token + `"`, "Api-Version": "2026-01-01"}}, token, "2026-01-01")
	result, err := h.confirm(h.plan(simple))
	h.must(err)
	h.equal(`{"body":"wrong key [secret] for 2026-01-01","status":200}`, result)
}
