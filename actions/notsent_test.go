package actions_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/assent/assent/actions"
)

func TestOnlyARequestWithNoConnectionCountsAsNotSent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start func(*httptest.Server)
		sent  bool
	}{
		"the certificate is not trusted": {(*httptest.Server).StartTLS, false},
		"the reply is lost":              {(*httptest.Server).Start, true},
	} {
		var arrived atomic.Bool
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			arrived.Store(true)
			panic(http.ErrAbortHandler)
		}))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		c.start(server)
		t.Cleanup(server.Close)

		ctx, connected := actions.TraceConnection(t.Context())
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, nil)
		if err != nil {
			t.Fatal(err)
		}
		if resp, err := new(http.Transport).RoundTrip(req); err == nil {
			resp.Body.Close()
			t.Fatalf("%s: got %s, want an error", name, resp.Status)
		}
		if connected() != c.sent || arrived.Load() != c.sent {
			t.Errorf("%s: connected is %v and arrived is %v, want both %v", name, connected(), arrived.Load(), c.sent)
		}
	}
}
