package web

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// The tests of the binary can connect only from loopback, so this one hands requests straight to the site.
func TestPlainHTTPIsServedOnlyToTheProxy(t *testing.T) {
	handler := NewHandler(Config{
		URL:            &url.URL{Scheme: "https", Host: "assent.example.com"},
		TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.4.0/24"), netip.MustParsePrefix("fe80::/10")},
		Accounts:       auth.New(approval.Ledger{}, auth.Config{URL: &url.URL{Host: "assent.example.com"}}),
		MCP:            http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
	})
	const plain, secure = "http://assent.example.com/mcp", "https://assent.example.com/mcp"
	for _, c := range []struct {
		peer, address, forwarded string
		want                     int
	}{
		{"203.0.113.1:9", secure, "http", http.StatusOK},
		{"203.0.113.1:9", plain, "", http.StatusForbidden},
		{"10.0.5.1:9", plain, "https", http.StatusForbidden},
		{"10.0.5.1:9", "http://10.0.4.7/healthz", "", http.StatusOK},
		{"127.0.0.1:9", plain, "", http.StatusOK},
		{"10.0.4.1:9", plain, "https", http.StatusOK},
		{"[::ffff:10.0.4.1]:9", plain, "", http.StatusOK},
		{"[fe80::1%eth0]:9", plain, "https", http.StatusOK},
		{"10.0.4.1:9", secure, "HTTP, https", http.StatusForbidden},
	} {
		r, w := httptest.NewRequest(http.MethodGet, c.address, nil), httptest.NewRecorder()
		r.RemoteAddr = c.peer
		r.Header.Set("X-Forwarded-Proto", c.forwarded)
		handler.ServeHTTP(w, r)
		if w.Code != c.want {
			t.Errorf("%+v: got %d %s", c, w.Code, w.Body)
		}
	}
}
