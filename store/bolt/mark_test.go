package bolt

import (
	"bytes"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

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

func contentOf(t *testing.T, path string) []byte {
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

func look(approval.Reader) error { return nil }

// usedStore returns an open store with that many log entries.
func usedStore(t *testing.T, entries int) (s *Store, path string) {
	path = filepath.Join(t.TempDir(), "db")
	s = open(t, path)
	for range entries {
		must(t, logEntry(t, s, "first"))
	}
	return s, path
}

// flipNewestMeta flips a bit in the meta page of the commit with that id.
func flipNewestMeta(t *testing.T, path string, txID int) {
	offset := txID%2*os.Getpagesize() + headerSize + 20
	overwrite(t, path, offset, []byte{contentOf(t, path)[offset] ^ 1})
}

func refusesUntouched(t *testing.T, path string, want error) {
	t.Helper()
	store, mark := contentOf(t, path), contentOf(t, path+markSuffix)
	_, err := Open(path)
	wantError(t, "Open", err, want)
	if !bytes.Equal(store, contentOf(t, path)) || !bytes.Equal(mark, contentOf(t, path+markSuffix)) {
		t.Error("the refusal changed the store or its mark")
	}
}

func TestAStoreThatLacksAnyKindOfCommitIsRefused(t *testing.T) {
	for name, commit := range map[string]func(*testing.T, *Store) error{
		"a log entry":         func(t *testing.T, s *Store) error { return logEntry(t, s, "last") },
		"only a credential":   func(t *testing.T, s *Store) error { return s.Update(t.Context(), grant) },
		"the start of a move": func(_ *testing.T, s *Store) error { return s.Leave("elsewhere") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, path := usedStore(t, 2)
			old := contentOf(t, path)
			must(t, commit(t, s))
			// The mark as a kill at this moment would leave it.
			mark, txID := contentOf(t, path+markSuffix), commits(s)
			must(t, s.Close())
			must(t, os.WriteFile(path+markSuffix, mark, 0o600))

			flipNewestMeta(t, path, txID)
			refusesUntouched(t, path, ErrBehind)
			must(t, os.WriteFile(path, old, 0o600))
			refusesUntouched(t, path, ErrBehind)
		})
	}
}

func TestAnotherStoreIsRefusedEvenIfItIsLonger(t *testing.T) {
	t.Parallel()
	own, path := usedStore(t, 2)
	other, otherPath := usedStore(t, 5)
	must(t, errors.Join(own.Close(), other.Close(), os.Rename(otherPath, path)))
	refusesUntouched(t, path, ErrBehind)
}

func TestAStoreIsAdoptedIfItsMarkIsMissingTornOrEarlier(t *testing.T) {
	t.Parallel()
	s, path := usedStore(t, 1)
	earlier := contentOf(t, path+markSuffix)
	must(t, errors.Join(logEntry(t, s, "last"), s.Close()))
	whole := contentOf(t, path+markSuffix)
	torn := append(bytes.Clone(whole[:20]), earlier[20:]...)
	for name, mark := range map[string][]byte{
		"missing": nil, "empty": {}, "short": whole[:9], "zeros": make([]byte, len(whole)), "ones": bytes.Repeat([]byte{0xff}, len(whole)), "torn": torn, "earlier": earlier,
	} {
		must(t, os.Remove(path+markSuffix))
		if mark != nil {
			must(t, os.WriteFile(path+markSuffix, mark, 0o600))
		}
		must(t, open(t, path).Close())
		if got := contentOf(t, path+markSuffix); !bytes.Equal(got, whole) {
			t.Errorf("after a mark that was %s: got %x, want %x", name, got, whole)
		}
	}
}

func TestNothingIsAcknowledgedOrShownUntilItIsInTheMark(t *testing.T) {
	t.Parallel()
	s, path := usedStore(t, 1)
	defer s.Close()
	must(t, s.mark.file.Close())
	wantError(t, "the update", s.Update(t.Context(), grant), os.ErrClosed)
	wantError(t, "a view", s.View(t.Context(), look), os.ErrClosed)
	wantError(t, "an update that only reads", s.Update(t.Context(), func(approval.Reader) (approval.Change, error) { return approval.Change{}, nil }), os.ErrClosed)

	reopened, err := openMark(path)
	must(t, err)
	s.mark.file = reopened.file
	must(t, s.View(t.Context(), look))
	if got, err := readMark(path); err != nil || got.Commits != 2 {
		t.Errorf("the mark has %d commits, and the error %v; want 2", got.Commits, err)
	}
}

func TestAStoreThatFallsBackWhileOpenStopsServing(t *testing.T) {
	t.Parallel()
	s, path := usedStore(t, 2)
	defer s.Close()
	flipNewestMeta(t, path, commits(s))
	wantError(t, "an update", s.Update(t.Context(), grant), ErrBehind)
	wantError(t, "a view", s.View(t.Context(), look), ErrBehind)
}

func TestTheMarkHoldsThroughCompactionAndRestore(t *testing.T) {
	t.Parallel()
	s, path := usedStore(t, 2)
	old := contentOf(t, path)
	must(t, errors.Join(s.Update(t.Context(), grant), s.Compact()))
	must(t, open(t, path).Close())
	newest := contentOf(t, path)

	must(t, os.WriteFile(path, old, 0o600))
	refusesUntouched(t, path, ErrBehind)
	must(t, Restore(path, path, func(s *Store, _ Files) error { return logEntry(t, s, "restored") }))
	restored := contentOf(t, path)
	must(t, os.WriteFile(path, newest, 0o600))
	refusesUntouched(t, path, ErrBehind)
	must(t, os.WriteFile(path, restored, 0o600))
	must(t, open(t, path).Close())
}

func TestAStoreThatHasGoneIsNotMadeAnew(t *testing.T) {
	t.Parallel()
	s, path := usedStore(t, 1)
	must(t, errors.Join(s.Close(), os.Truncate(path, 0)))
	refusesUntouched(t, path, ErrLost)
	must(t, os.Remove(path))
	_, err := Open(path)
	wantError(t, "Open", err, ErrLost)
}
