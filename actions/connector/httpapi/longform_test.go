package httpapi_test

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/assent/assent/actions/connector/httpapi"
	"github.com/assent/assent/approval"
)

// twoSteps is an action whose second step has these arguments, and can refer to steps.make.
func twoSteps(with string) string {
	return `{"steps": [
		{"name": "make", "uses": "shop.request", "with": {"method": "POST", "path": "/quotes"}},
		{"uses": "shop.request", "with": {"method": "POST", ` + with + `}}
	]}`
}

func TestResultEntersALaterStepAsOneValue(t *testing.T) {
	t.Parallel()
	const reply = `{"id": "a/b?c#\"&d=e", "items": [{"n": 9007199254740993}]}`
	const id, n = "${{ steps.make.result.id }}", "${{ steps.make.result.items[0].n }}"
	for _, c := range []struct{ with, summary, target, body string }{
		{`"path": "/quotes/` + id + `/send"`, "/quotes/⟨make.id⟩/send to %s", "/quotes/a%2Fb%3Fc%23%22%26d%3De/send", ""},
		{`"path": "/x", "json": {"id": "no. ` + id + `", "n": "` + n + `"}`, "/x to %s (id: no. ⟨make.id⟩, n: ⟨make.items.0.n⟩)", "/x", `{"id":"no. a/b?c#\"&d=e","n":9007199254740993}`},
		{`"path": "/x", "form": {"id": ["` + id + `"]}`, "/x to %s (id: ⟨make.id⟩)", "/x", "id=a%2Fb%3Fc%23%22%26d%3De"},
	} {
		h := newHarness(t, respondWith("application/json", reply)).useAction(twoSteps(c.with))
		plan := h.plan(`{}`)
		h.equal(fmt.Sprintf("POST /v1/quotes to %s; POST /v1"+c.summary, h.server.Listener.Addr(), h.server.Listener.Addr()), plan.Summary)
		h.must(h.runSteps(plan))
		got := h.requests()
		h.equal([]any{2, "POST /v1" + c.target + " HTTP/1.1", c.body}, []any{len(got), got[1].Line, got[1].Body})
	}
}

func TestValueThatWouldLeadToAnotherPathIsRefused(t *testing.T) {
	t.Parallel()
	for want, values := range map[string][]any{
		"is empty":          {"", " ", "\u00a0", "/", ` \/`},
		"segment":           {".", "..", "../x", "x/..", "%2e%2e", "..;x"},
		"control":           {"a\r\nX: y"},
		"number or boolean": {nil, []string{"a", "b"}, map[string]int{"a": 1}},
	} {
		for _, value := range values {
			h := newHarness(t, respondWith("application/json", encode(map[string]any{"id": value}))).
				useAction(twoSteps(`"path": "/quotes/${{ args.a }}/${{ steps.make.result.id }}"`))
			_, fromAgent := h.tryPlan(encode(map[string]any{"a": value}))
			fromResult := h.runSteps(h.plan(`{"a": 1}`))
			for _, err := range []error{fromAgent, fromResult} {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("%q: got %v, want %q", value, err, want)
				}
			}
			h.equal(1, len(h.requests()))
		}
	}
}

func TestAgentCannotWriteAPlaceholder(t *testing.T) {
	t.Parallel()
	h := newHarness(t, nil).useAction(twoSteps(`"path": "/${{ args.a }}", "json": ["${{ args.b }}", "${{ steps.make.result.id }}"]`))
	for _, arguments := range []string{`{"a": "~steps.make.result.id~", "b": 1}`, `{"a": 1, "b": {"x": "~steps.make.result.id~"}}`} {
		_, err := h.tryPlan(arguments)
		h.wantError(err, approval.CodeInvalidInput, "placeholder")
	}
}

func TestExpressionsInTheWrongPlaceAreConfigMistakes(t *testing.T) {
	t.Parallel()
	for with, want := range map[string]string{
		`"path": "${{ args.a }}"`:                                    "with.path: values are escaped here",
		`"path": "${{ steps.make.result.url }}/send"`:                "with.path: values are escaped here",
		`"path": "/x", "query": {"a": "${{ steps.make.result.a }}"}`: "with.query.a: a step's result can be used only",
	} {
		_, err := open(t.TempDir(), httpapi.Config{BaseURL: "http://127.0.0.1"}, longForm(t, twoSteps(with)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", with, err)
		}
	}
}

func TestNoValueChangesTheHostOrThePathsStructure(t *testing.T) {
	t.Parallel()
	var id atomic.Value
	h := newHarness(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, encode(map[string]any{"id": id.Load()}))
	})
	h.useAction(`{
		"lookups": {"old": {"uses": "shop.request", "with": {"method": "GET", "path": "/${{ args.a }}"}}},
		"steps": [
			{"name": "make", "uses": "shop.request", "with": {"method": "POST", "path": "/q/${{ args.a }}${{ args.b }}/new"}},
			{"uses": "shop.request", "with": {"method": "POST", "path": "/${{ steps.make.result.id }}/${{ args.b }}/send"}}
		]
	}`)
	host := h.server.Listener.Addr().String()
	piece := rapid.OneOf(rapid.StringN(1, 1, -1), rapid.SampledFrom([]string{
		"a", "/", "//", ".", "..", `\`, "?", "#", "@", ":", ";", "&", "+", " ", "%", "%2f", "%2e", "%252f", "／", "~", "${{", "http://" + host,
	}))
	value := rapid.Map(rapid.SliceOfN(piece, 0, 4), func(pieces []string) string { return strings.Join(pieces, "") })

	finished := 0
	rapid.Check(t, func(t *rapid.T) {
		x, y, result := value.Draw(t, "a"), value.Draw(t, "b"), value.Draw(t, "result")
		id.Store(result)
		plan, err := h.tryPlan(encode(map[string]string{"a": x, "b": y}))
		if err == nil {
			err = h.runSteps(plan)
		}
		got, want := h.take(), [][]string{{x}, {"q", x + y, "new"}, {result, y, "send"}}
		switch {
		case err == nil && len(got) == len(want):
			finished++
		case approval.CodeOf(err) != approval.CodeInvalidInput:
			t.Fatalf("this server got %d requests, and the error is %v", len(got), err)
		}
		for i, r := range got {
			target := strings.Fields(r.Line)[1]
			segments := strings.Split(strings.TrimPrefix(target, "/v1/"), "/")
			for n := range segments {
				segments[n], _ = url.PathUnescape(segments[n])
			}
			if r.Host != host || target != path.Clean(target) || strings.ContainsAny(target, `?#;\`) || !slices.Equal(segments, want[i]) {
				t.Fatalf("sent %s%s, want the segments %q", r.Host, target, want[i])
			}
		}
	})
	if finished == 0 {
		t.Error("every value was refused")
	}
}
