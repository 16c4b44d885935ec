package bolt

import (
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/assent/assent/approval"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func overwrite(t *testing.T, path string, offset int, data []byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt(data, int64(offset))
	must(t, errors.Join(err, file.Close()))
}

func logEntry(t *testing.T, s *Store, reason string) error {
	ledger := approval.Ledger{Store: s, Now: time.Now, Rand: rand.Reader, Logger: slog.New(slog.DiscardHandler)}
	return ledger.Record(t.Context(), approval.Event{Type: approval.EventExported, Actor: approval.Operator, Detail: approval.Detail{Reason: reason}})
}

func noopView(approval.Reader) error { return nil }

// storeWithEntries returns an open store with that many log entries.
func storeWithEntries(t *testing.T, entries int) (s *Store, path string) {
	path = filepath.Join(t.TempDir(), "db")
	s = open(t, path)
	for range entries {
		must(t, logEntry(t, s, "first"))
	}
	return s, path
}

func open(t *testing.T, path string) *Store {
	store, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func addCredential(approval.Reader) (approval.Change, error) {
	return approval.Change{Credentials: []approval.Credential{{Key: "key"}}}, nil
}

func commits(s *Store) (n int) {
	_ = s.db.View(func(tx *bbolt.Tx) error {
		n = tx.ID()
		return nil
	})
	return n
}
