package httpapi

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
)

func FuzzAValueStaysInItsSegmentOfThePath(f *testing.F) {
	for _, value := range []string{"A-1042", "a/b?c#d", "../admin", "%2e%2e", "é .;x"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		segment, err := escapeSegment(value)
		if err != nil {
			return
		}
		sent, err := escapePath("/orders/" + segment + "/refund")
		if err != nil {
			return
		}
		u, err := url.Parse("http://shop.example" + sent)
		if err != nil {
			t.Fatal(err)
		}
		segments := strings.Split(u.EscapedPath(), "/")
		for i := range segments {
			segments[i], _ = url.PathUnescape(segments[i])
		}
		// Clean stands for a server that decodes first, and resolves dots afterwards.
		if !slices.Equal(segments, []string{"", "orders", value, "refund"}) || !strings.HasPrefix(path.Dir(path.Clean(u.Path)), "/orders/") {
			t.Fatalf("%q is sent as %s", value, sent)
		}
	})
}
