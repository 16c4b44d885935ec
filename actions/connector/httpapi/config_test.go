package httpapi_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/httpapi"
	"github.com/assent/assent/approval"
)

func TestConfigMistakesNameTheKeyAndNoSecret(t *testing.T) {
	t.Parallel()
	const base = "https://localhost"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "junk.pem"), []byte("hunter2"), 0o600); err != nil {
		t.Fatal(err)
	}
	headers := func(h map[string]string) httpapi.Config { return httpapi.Config{BaseURL: base, Headers: h} }
	for _, c := range []struct {
		cfg  httpapi.Config
		want string
	}{
		{httpapi.Config{}, "base_url: give an http"},
		{httpapi.Config{BaseURL: "localhost:9000"}, "base_url: give an http"},
		{httpapi.Config{BaseURL: "ftp://localhost"}, "base_url: give an http"},
		{httpapi.Config{BaseURL: "http://a:hunter2@localhost/%zz"}, "base_url: give an http"},
		{httpapi.Config{BaseURL: "http://a:hunter2@localhost"}, "base_url: it holds a user"},
		{httpapi.Config{BaseURL: base + "?key=hunter2"}, "base_url: it has a query"},
		{httpapi.Config{BaseURL: base + "/#"}, "base_url: it has a query"},
		{httpapi.Config{BaseURL: base + ":65536"}, "base_url: its port"},
		{httpapi.Config{BaseURL: base + "/v1/.."}, "base_url: its path"},
		{httpapi.Config{BaseURL: base, Timeout: -time.Second}, "timeout: it is negative"},
		{httpapi.Config{BaseURL: base, CAFile: "missing.pem"}, "ca_file: open"},
		{httpapi.Config{BaseURL: base, CAFile: "junk.pem"}, "holds no certificate"},
		{httpapi.Config{BaseURL: "http://localhost", CAFile: "junk.pem"}, "ca_file: it has no effect"},
		{headers(map[string]string{"Authorization hunter2": "x"}), "headers: a name has"},
		{headers(map[string]string{"X-Key": "hunter2\r\nX: y"}), "headers.X-Key: the value has a line break"},
		{headers(map[string]string{"X-Key": " "}), "headers.X-Key: the value is empty"},
		{headers(map[string]string{"X-Key": "hunter2", "x-key": "b"}), "headers.x-key: this header is given twice"},
		{headers(map[string]string{"idempotency-key": "hunter2"}), "Assent sets this header"},
		{headers(map[string]string{"Host": "hunter2"}), "Assent sets this header"},
	} {
		_, err := open(dir, c.cfg, shortForm)
		if _, ok := errors.AsType[*actions.Mistake](err); !ok || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v, want %q", c.cfg, err, c.want)
		}
	}
}

func TestOtherHeadersOrAnotherHiddenPathMakeThePlanStale(t *testing.T) {
	t.Parallel()
	h := newHarness(t, nil)
	configure := func(path string, headers map[string]string) {
		h.configure(httpapi.Config{BaseURL: h.server.URL + "/" + path, Headers: headers}, path)
	}
	configure("hook-one", map[string]string{"X-Key": "one"})
	plan := h.plan(simple)
	for _, c := range []struct {
		path    string
		headers map[string]string
		want    approval.Code
	}{
		{"hook-one", map[string]string{"x-key": "one"}, ""},
		{"hook-two", map[string]string{"X-Key": "one"}, approval.CodeStale},
		{"hook-one", map[string]string{"X-Key": "two"}, approval.CodeStale},
		{"hook-one", map[string]string{"X-Key": "one", "X-Tenant": "b"}, approval.CodeStale},
	} {
		configure(c.path, c.headers)
		h.equal(c.want, approval.CodeOf(h.catalog.Check(t.Context(), plan, 0)))
	}
}

func TestOnlyLoopbackNeedsNoEgress(t *testing.T) {
	t.Parallel()
	for base, want := range map[string]string{
		"http://127.0.0.1:9000/v1":     "",
		"http://[::1]:9000":            "",
		"https://localhost":            "",
		"https://api.invalid":          "api.invalid",
		"http://localhost@api.invalid": "api.invalid",
	} {
		if got := (&httpapi.Config{BaseURL: base}).Egress(); got != want {
			t.Errorf("%s: got %q, want %q", base, got, want)
		}
	}
}
