package postgres

import (
	"fmt"
	"strings"
	"testing"
)

func TestNoPartOfAPasswordIsShown(t *testing.T) {
	for url, valid := range map[string]bool{
		"postgres://assent:hush%40hush@127.0.0.1/assent":             true,
		"postgresql://127.0.0.1:1,127.0.0.1:2/assent?password=hush":  true,
		"postgres:///assent?host=/run/postgresql":                    true,
		"postgres://assent:hush@hush@127.0.0.1/assent":               false,
		"postgres://assent:12/hush@127.0.0.1/assent":                 false,
		"postgres://assent:hush%zz@127.0.0.1/assent":                 false,
		"postgres://assent:hush@127.0.0.1/assent?sslmode=carelessly": false,
		"mysql://assent:hush@127.0.0.1/assent":                       false,
		"password=hush hush":                                         false,
		"":                                                           false,
	} {
		address, err := ParseAddress(url)
		if shown := fmt.Sprintf("%v %+v %#[2]v", err, address); valid != (err == nil) || strings.Contains(shown, "hush") {
			t.Errorf("%s: %s", url, shown)
		}
	}
}
