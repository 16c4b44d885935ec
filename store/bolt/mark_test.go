package bolt

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/assent/assent/approval"
)

// flipNewestMeta flips a bit in the meta page of the commit with that id.
func flipNewestMeta(t *testing.T, path string, txID int) {
	offset := txID%2*os.Getpagesize() + headerSize + 20
	overwrite(t, path, offset, []byte{readFile(t, path)[offset] ^ 1})
}

func wantRefusedUnchanged(t *testing.T, path string, want error) {
	t.Helper()
	store, mark := readFile(t, path), readFile(t, path+markSuffix)
	_, err := Open(path)
	wantError(t, "Open", err, want)
	if !bytes.Equal(store, readFile(t, path)) || !bytes.Equal(mark, readFile(t, path+markSuffix)) {
		t.Error("the refusal changed the store or its mark")
	}
}

func TestAStoreThatLacksAnyKindOfCommitIsRefused(t *testing.T) {
	for name, commit := range map[string]func(*testing.T, *Store) error{
		"a log entry":         func(t *testing.T, s *Store) error { return logEntry(t, s, "last") },
		"only a credential":   func(t *testing.T, s *Store) error { return s.Update(t.Context(), addCredential) },
		"the start of a move": func(_ *testing.T, s *Store) error { return s.Leave("elsewhere") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, path := storeWithEntries(t, 2)
			old := readFile(t, path)
			must(t, commit(t, s))
			// The mark as a kill at this moment would leave it.
			mark, txID := readFile(t, path+markSuffix), commits(s)
			must(t, s.Close())
			must(t, os.WriteFile(path+markSuffix, mark, 0o600))

			flipNewestMeta(t, path, txID)
			wantRefusedUnchanged(t, path, ErrBehind)
			must(t, os.WriteFile(path, old, 0o600))
			wantRefusedUnchanged(t, path, ErrBehind)
		})
	}
}

func TestAnotherStoreIsRefusedEvenIfItIsLonger(t *testing.T) {
	t.Parallel()
	own, path := storeWithEntries(t, 2)
	other, otherPath := storeWithEntries(t, 5)
	must(t, errors.Join(own.Close(), other.Close(), os.Rename(otherPath, path)))
	wantRefusedUnchanged(t, path, ErrBehind)
}

func TestAStoreIsAdoptedIfItsMarkIsMissingTornOrEarlier(t *testing.T) {
	t.Parallel()
	s, path := storeWithEntries(t, 1)
	earlier := readFile(t, path+markSuffix)
	must(t, errors.Join(logEntry(t, s, "last"), s.Close()))
	whole := readFile(t, path+markSuffix)
	torn := append(bytes.Clone(whole[:20]), earlier[20:]...)
	for name, mark := range map[string][]byte{
		"missing": nil, "empty": {}, "short": whole[:9], "zeros": make([]byte, len(whole)), "ones": bytes.Repeat([]byte{0xff}, len(whole)), "torn": torn, "earlier": earlier,
	} {
		must(t, os.Remove(path+markSuffix))
		if mark != nil {
			must(t, os.WriteFile(path+markSuffix, mark, 0o600))
		}
		must(t, open(t, path).Close())
		if got := readFile(t, path+markSuffix); !bytes.Equal(got, whole) {
			t.Errorf("after a mark that was %s: got %x, want %x", name, got, whole)
		}
	}
}

func TestNothingIsAcknowledgedOrShownUntilItIsInTheMark(t *testing.T) {
	t.Parallel()
	s, path := storeWithEntries(t, 1)
	defer s.Close()
	must(t, s.mark.file.Close())
	wantError(t, "the update", s.Update(t.Context(), addCredential), os.ErrClosed)
	wantError(t, "a view", s.View(t.Context(), noopView), os.ErrClosed)
	wantError(t, "an update that only reads", s.Update(t.Context(), func(approval.Reader) (approval.Change, error) { return approval.Change{}, nil }), os.ErrClosed)

	reopened, err := openMark(path)
	must(t, err)
	s.mark.file = reopened.file
	must(t, s.View(t.Context(), noopView))
	if got, err := readMark(path); err != nil || got.Commits != 2 {
		t.Errorf("the mark has %d commits, and the error %v; want 2", got.Commits, err)
	}
}

func TestAStoreThatFallsBackWhileOpenStopsServing(t *testing.T) {
	t.Parallel()
	s, path := storeWithEntries(t, 2)
	defer s.Close()
	flipNewestMeta(t, path, commits(s))
	wantError(t, "an update", s.Update(t.Context(), addCredential), ErrBehind)
	wantError(t, "a view", s.View(t.Context(), noopView), ErrBehind)
}

func TestTheMarkHoldsThroughCompactionAndRestore(t *testing.T) {
	t.Parallel()
	s, path := storeWithEntries(t, 2)
	old := readFile(t, path)
	must(t, errors.Join(s.Update(t.Context(), addCredential), s.Compact()))
	must(t, open(t, path).Close())
	newest := readFile(t, path)

	must(t, os.WriteFile(path, old, 0o600))
	wantRefusedUnchanged(t, path, ErrBehind)
	must(t, Restore(path, path, func(s *Store, _ Files) error { return logEntry(t, s, "restored") }))
	restored := readFile(t, path)
	must(t, os.WriteFile(path, newest, 0o600))
	wantRefusedUnchanged(t, path, ErrBehind)
	must(t, os.WriteFile(path, restored, 0o600))
	must(t, open(t, path).Close())
}

func TestAStoreThatHasGoneIsNotMadeAnew(t *testing.T) {
	t.Parallel()
	s, path := storeWithEntries(t, 1)
	must(t, errors.Join(s.Close(), os.Truncate(path, 0)))
	wantRefusedUnchanged(t, path, ErrLost)
	must(t, os.Remove(path))
	_, err := Open(path)
	wantError(t, "Open", err, ErrLost)
}
