package httpapi_test

import (
	"flag"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/assent/assent/approval"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	m.Run()
}

func TestPathsThatCouldLeaveTheBaseAreRefused(t *testing.T) {
	t.Parallel()
	h := newHarness(t, nil)
	for want, paths := range map[string][]string{
		"start with one /": {"orders", "//x", "/a//b", h.server.URL + "/x", "@x"},
		"? or #":           {"/a?b=1", "/a#b"},
		"backslash":        {`/a\b`, `/..\x`},
		"%25":              {"/100%", "/%zz", "/%u002e"},
		"control":          {"/a\r\nX: y", "/a\x7f", "/a\u0085", "/a%00", "/a%0d%0a", "/%c0%ae%c0%ae/x"},
		"segment": {
			"/..", "/../x", "/a/./b", "/a/../../x", "/%2e%2E/x", "/.%2e/x", "/..%2fx", "/a%2F..%2F..%2Fx", "/..%5cx",
			"/%252e%252e/x", "/%25252e%25252e%25252fx", "/%25%32%65%25%32%65/x", "/50%25/%252e%252e", "/%25u002e%25u002e/x",
			"/..;/x", "/..;a=b/x", "/..%3b/x", "/..%3f", "/..%20/x", "/..%2500/x", "/．．/x", "/%25c0%25ae%25c0%25ae/x",
			"/%" + strings.Repeat("25", 1000) + "2e",
		},
	} {
		for _, p := range paths {
			_, err := h.tryPlan(withPath(p))
			h.wantError(err, approval.CodeInvalidInput, want)
		}
	}
	h.equal(0, len(h.requests()))
}

func TestPathIsSentAsShown(t *testing.T) {
	t.Parallel()
	h := newHarness(t, nil)
	for given, want := range map[string]string{
		"/": "/", "/a%2Fb/": "/a%2Fb/", "/A%201": "/A%201", "/%41%2f": "/%41%2f", "/100%25": "/100%25",
		"/.well-known/a..b;v=1:go@(x)": "/.well-known/a..b;v=1:go@(x)",
		"/a%2Fb é[\u202e]":             "/a%2Fb%20%C3%A9%5B%E2%80%AE%5D",
	} {
		plan := h.plan(withPath(given))
		h.equal(h.server.URL+"/v1"+want, shownURL(plan))
		h.equal("POST /v1"+want+" HTTP/1.1", h.sent(plan).Line)
	}
}

func TestNoAcceptedPathLeavesTheBase(t *testing.T) {
	t.Parallel()
	h := newHarness(t, nil)
	piece := rapid.SampledFrom([]string{
		"/", "/", ".", "..", "..", "a", "é", " ", ";", "@", ":", `\`, "?", "#", "%", "25", "2e",
		"%2e", "%2E", "%2f", "%5c", "%3b", "%25", "%252e", "%252f", "%255c",
	})
	parameter := regexp.MustCompile(`;[^/]*`)
	rapid.Check(t, func(t *rapid.T) {
		plan, err := h.tryPlan(withPath("/" + strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), "")))
		if err != nil {
			return
		}
		target := strings.Fields(h.sent(plan).Line)[1]
		if h.server.URL+target != shownURL(plan) {
			t.Fatalf("sent %s, but showed %s", target, shownURL(plan))
		}
		// A lax server, behind any number of proxies that each decode once.
		for last := ""; err == nil && target != last; {
			resolved := path.Clean(parameter.ReplaceAllString(strings.ReplaceAll(target, `\`, "/"), ""))
			if !strings.HasPrefix(resolved+"/", "/v1/") {
				t.Fatalf("%s resolves to %s", shownURL(plan), resolved)
			}
			last = target
			target, err = url.PathUnescape(target)
		}
	})
}
