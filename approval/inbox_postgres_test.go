//go:build outside

package approval_test

import (
	"path/filepath"
	"testing"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
	"github.com/assent/assent/store/postgres"
	"github.com/assent/assent/store/postgres/pgtest"
)

func TestTheInboxFollowsWhatAnotherReplicaDoes(t *testing.T) {
	t.Parallel()
	h := &harness{t: t, limits: Limits{OpenRequests: 1000, PreparesPerMinute: 1000}, spareDisk: ampleDisk}
	address, err := postgres.ParseAddress(pgtest.New(t).Database())
	h.must(err)
	replica := func() *Service {
		store, err := postgres.Open(t.Context(), address, filepath.Join(t.TempDir(), "seen"), postgres.Upgrade)
		h.must(err)
		t.Cleanup(func() { store.Close() })
		h.store = &faultyStore{Store: store}
		h.Service = h.serviceWithRules(h.ledger(), directory())
		return h.Service
	}
	h.checkInboxFollows(110, replica(), replica())
}
