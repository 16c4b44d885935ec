package bolt

import (
	"crypto/rand"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/approval"
)

func TestALargeContentIsWrittenOnce(t *testing.T) {
	t.Parallel()
	const count, size = 6, 1 << 20
	path := filepath.Join(t.TempDir(), "db")
	s, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	ledger := approval.Ledger{Store: s, Now: time.Now, Rand: rand.Reader, Logger: slog.New(slog.DiscardHandler)}
	for i := range count {
		// Each is followed by another number of small entries.
		for _, reason := range append([]string{strings.Repeat("x", size)}, make([]string, i)...) {
			if err := ledger.Record(t.Context(), approval.Event{Type: approval.EventRefused, Actor: "agent:bot", Detail: approval.Detail{Reason: reason}}); err != nil {
				t.Fatal(err)
			}
		}
	}
	stats := s.db.Stats()
	if written := float64(stats.TxStats.GetPageAlloc()) / (count * size); written > 1.2 {
		t.Errorf("the commits wrote %.2f times the content, want little more than once", written)
	}
	if err := s.Check(t.Context()); err != nil {
		t.Error(err)
	}
}
