package httpapi_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/actions/connector/httpapi"
	"github.com/assent/assent/approval"
)

func answer(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func TestStatusDecidesTheOutcomeOfOneRequest(t *testing.T) {
	t.Parallel()
	for want, statuses := range map[approval.Code][]int{
		"":                   {200, 202, 299},
		approval.CodeFailed:  {400, 401, 402, 403, 404, 412, 422, 429},
		approval.CodeUnknown: {207, 301, 303, 307, 308, 406, 408, 409, 418, 423, 424, 460, 499, 500, 503},
	} {
		for _, status := range statuses {
			a := newAPI(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
				_, _ = io.WriteString(w, "why")
			})
			result, err := a.confirm(a.plan(simple))
			a.equal(want, approval.CodeOf(err))
			a.equal(want == "", err == nil)
			a.equal(fmt.Sprintf(`{"body":"why","status":%d}`, status), result)
			a.equal(1, len(a.requests()))
		}
	}
}

func TestLostReplyIsUnknownAndNotResent(t *testing.T) {
	t.Parallel()
	a := newAPI(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/drop" {
			panic(http.ErrAbortHandler)
		}
	})
	a.sent(a.plan(simple)) // would leave a connection to reuse
	result, err := a.confirm(a.plan(withPath("/drop")))
	a.wantError(err, approval.CodeUnknown, "was lost")
	a.equal("", result)
	a.equal(2, len(a.requests()))
}

func TestTimeoutIsUnknown(t *testing.T) {
	t.Parallel()
	a := newAPI(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	a.equal(30*time.Second, a.plan(simple).Steps[0].Timeout)
	a.configure(httpapi.Config{Timeout: 500 * time.Millisecond})
	_, err := a.confirm(a.plan(simple))
	a.wantError(err, approval.CodeUnknown, "did not reply within 500ms")
}

func TestEndedContextIsFailedOnlyBeforeConnecting(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	a := newAPI(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	for _, want := range []approval.Code{approval.CodeUnknown, approval.CodeFailed} {
		_, err := a.catalog.Execute(ctx, a.plan(simple).Steps[0], key)
		a.wantError(err, want, "canceled")
		a.equal(1, len(a.requests()))
	}
}

func TestTLSIsVerifiedAndStaysOnHTTP1(t *testing.T) {
	t.Parallel()
	a := unstarted(t, nil)
	a.server.EnableHTTP2 = true
	a.server.StartTLS()
	a.configure(httpapi.Config{})
	_, err := a.confirm(a.plan(simple))
	a.wantError(err, approval.CodeFailed, "certificate")
	a.equal(0, len(a.requests()))

	a.must(os.WriteFile(filepath.Join(a.dir, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.server.Certificate().Raw}), 0o600))
	a.configure(httpapi.Config{CAFile: "ca.pem"})
	a.equal("POST /v1/x HTTP/1.1", a.sent(a.plan(simple)).Line)
}

// It is not parallel, so that no other test's server can take over the port.
func TestRefusedConnectionIsFailed(t *testing.T) {
	a := newAPI(t, nil)
	a.server.Close()
	_, err := a.confirm(a.plan(simple))
	a.wantError(err, approval.CodeFailed, "No connection")
}

func TestSuccessWithABrokenBodyStillSucceeded(t *testing.T) {
	t.Parallel()
	a := newAPI(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "half of "+token[:10])
	})
	result, err := a.confirm(a.plan(simple))
	a.must(err)
	a.equal(`{"body":"half of ","status":200,"truncated":true}`, result)
}

func TestBodyIsJSONOnlyIfNothingIsLost(t *testing.T) {
	t.Parallel()
	deep := strings.Repeat("[", 64) + strings.Repeat("]", 64)
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", `{"id": 9007199254740993, "n": 1.10}`, `{"id":9007199254740993,"n":1.10}`},
		{"application/problem+json; charset=utf-8", `42`, `42`},
		{"text/plain", `[1]`, `[1]`},
		{"text/plain", `42`, `"42"`},
		{"application/json", ``, `""`},
		{"application/json", `[1] [2]`, `"[1] [2]"`},
		{"application/json", `{"a":1,"a":2}`, `"{\"a\":1,\"a\":2}"`},
		{"application/json", deep, deep},
		{"application/json", "[" + deep + "]", `"[` + deep + `]"`},
	} {
		a := newAPI(t, answer(c.contentType, c.body))
		result, err := a.confirm(a.plan(simple))
		a.must(err)
		a.equal(`{"body":`+c.want+`,"status":200}`, result)
	}
}

func TestReplyIsCutPastOneMiB(t *testing.T) {
	t.Parallel()
	for size, cut := range map[int]bool{1 << 20: false, 1<<20 + 1: true} {
		a := newAPI(t, answer("text/plain", strings.Repeat("x", size)))
		result, err := a.confirm(a.plan(simple))
		a.must(err)
		var got struct {
			Body      string
			Truncated bool
		}
		a.must(json.Unmarshal([]byte(result), &got))
		a.equal([]any{1 << 20, cut}, []any{len(got.Body), got.Truncated})
	}
}

func TestEchoedHeadersAreBlankedOut(t *testing.T) {
	t.Parallel()
	a := newAPI(t, answer("text/plain", "Bearer "+token+", "+token+`, s3cr3t\/t0ken+value, api-key-1, password, cookie-1, application/json, 2026-01-01`))
	a.configure(httpapi.Config{Headers: map[string]string{
		"Authorization": "Bearer " + token, "X-Api-Key": "api-key-1\n", "X-Login": "Basic dXNlcjpwYXNzd29yZA==",
		"Cookie": "session=cookie-1; a=b", "Accept": "application/json", "Api-Version": "2026-01-01",
	}})
	plan := a.plan(simple)
	if stored, _ := json.Marshal(plan); strings.Contains(string(stored), "s3cr3t") {
		t.Errorf("the plan holds the token: %s", stored)
	}
	result, err := a.confirm(plan)
	a.must(err)
	a.equal(`{"body":"`+strings.Repeat("[secret], ", 6)+`application/json, 2026-01-01","status":200}`, result)
}
