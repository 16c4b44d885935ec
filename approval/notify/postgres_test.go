//go:build outside

package notify

import (
	"path/filepath"
	"testing"

	"github.com/assent/assent/store/postgres"
	"github.com/assent/assent/store/postgres/pgtest"
)

func (m *mailHarness) usePostgres(url string) {
	address, err := postgres.ParseAddress(url)
	m.must(err)
	store, err := postgres.Open(m.t.Context(), address, filepath.Join(m.t.TempDir(), "seen"), postgres.Upgrade)
	m.must(err)
	m.t.Cleanup(func() { store.Close() })
	m.store.Store = store
}

func TestADigestsWritesGrowWithPeoplePlusRequestsOnPostgres(t *testing.T) {
	t.Parallel()
	cluster := pgtest.New(t)
	checkDigestWrites(t, func(m *mailHarness) { m.usePostgres(cluster.Database()) })
}
