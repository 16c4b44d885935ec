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
	a := newAPI(t, answer("application/json", `{"orders": "from `+hook+`"}`))
	a.action = longForm(t, `{
		"lookups": {"old": {"uses": "shop.request", "with": {"method": "GET", "path": "/x"}}},
		"steps": [{"uses": "shop.request", "with": {"method": "POST", "path": "/x"}}]
	}`)
	base := a.server.URL + path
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
		a.configure(httpapi.Config{BaseURL: c.base}, c.supplied)
		plan := a.plan(`{}`)
		a.equal(a.server.URL+"/[secret]/x", shownURL(plan))
		if stored := encode(plan); strings.Contains(stored, hook) {
			t.Errorf("%+v: the plan holds the token: %s", c, stored)
		}
		a.equal(`{"orders":"from [secret]"}`, string(plan.Lookups[0].Value))
		a.equal("POST "+path+"/x HTTP/1.1", a.sent(plan).Line)
	}
}

func TestOriginFromTheEnvironmentHidesNoPath(t *testing.T) {
	t.Parallel()
	a := newAPI(t, nil)
	for _, supplied := range []string{a.server.URL, a.server.URL + "/", "127.0.0.1", token} {
		a.configure(httpapi.Config{}, supplied)
		a.equal(a.server.URL+"/v1/x", shownURL(a.plan(simple)))
	}
}

func TestSecretWithinAHeaderIsBlankedOutByItself(t *testing.T) {
	t.Parallel()
	a := newAPI(t, answer("text/plain", "wrong key "+token+" for 2026-01-01"))
	a.configure(httpapi.Config{Headers: map[string]string{"Authorization": `Token key="` + token + `"`, "Api-Version": "2026-01-01"}}, token, "2026-01-01")
	result, err := a.confirm(a.plan(simple))
	a.must(err)
	a.equal(`{"body":"wrong key [secret] for 2026-01-01","status":200}`, result)
}
