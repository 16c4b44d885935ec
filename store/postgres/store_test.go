//go:build outside

package postgres

import (
	"path/filepath"
	"testing"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/store/postgres/pgtest"
	"github.com/assent/assent/store/storetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	cluster := pgtest.New(t)
	storetest.Run(t, func(t *testing.T) func() approval.Store {
		url, file := cluster.Database(), filepath.Join(t.TempDir(), "seen")
		store := mustOpen(t, url, file)
		t.Cleanup(func() { store.Close() })
		return func() approval.Store {
			store.Close()
			store = mustOpen(t, url, file)
			return store
		}
	})
}

func tryOpen(t *testing.T, url, seenFile string) (*Store, error) {
	address, err := ParseAddress(url)
	if err != nil {
		return nil, err
	}
	return Open(t.Context(), address, seenFile, Upgrade)
}

func mustOpen(t *testing.T, url, seenFile string) *Store {
	t.Helper()
	s, err := tryOpen(t, url, seenFile)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
