package bolt

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"go.etcd.io/bbolt"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() approval.Store {
		path := filepath.Join(t.TempDir(), "db")
		store := open(t, path)
		t.Cleanup(func() { store.Close() })
		return func() approval.Store {
			store.Close()
			store = open(t, path)
			return store
		}
	})
}

func TestQueuedUpdatesShareACommitAndEmptyOnesNeedNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, filepath.Join(t.TempDir(), "db"))
		defer s.Close()
		before, release := commits(s), make(chan struct{})
		var wg sync.WaitGroup
		for _, fn := range []func(approval.Reader) (approval.Change, error){
			func(approval.Reader) (approval.Change, error) {
				<-release
				return approval.Change{}, nil
			},
			addCredential, addCredential, addCredential,
		} {
			wg.Go(func() {
				if err := s.Update(t.Context(), fn); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		close(release)
		wg.Wait()
		if got := commits(s) - before; got != 1 || s.db.NoSync {
			t.Errorf("%d commits, with NoSync %v; want 1 that is synced", got, s.db.NoSync)
		}
	})
}

func TestAViewWaitsForTheSyncOfWhatItSees(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, filepath.Join(t.TempDir(), "db"))
		defer s.Close()
		syncing, viewed := &commit{txID: commits(s), done: make(chan struct{})}, make(chan error, 1)
		s.committing.Store(syncing)
		go func() { viewed <- s.View(t.Context(), func(approval.Reader) error { return nil }) }()
		synctest.Wait()
		if len(viewed) > 0 {
			t.Error("a view showed a commit that was not synced")
		}
		close(syncing.done)
		if err := <-viewed; err != nil {
			t.Error(err)
		}
	})
}

func TestAPanicFailsOnlyItsOwnUpdate(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "db"))
	if s.Update(t.Context(), func(approval.Reader) (approval.Change, error) { panic("bug") }) == nil {
		t.Error("the panic was not reported")
	}
	if err := errors.Join(s.Update(t.Context(), addCredential), s.Close()); err != nil {
		t.Error(err)
	}
	if s.Update(t.Context(), addCredential) == nil {
		t.Error("a closed store took an update")
	}
}

func TestADumpLeavesOutNoBucket(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "db"))
	defer s.Close()
	covered := []string{string(metaBucket), contentBucket, dueBucket, holdersBucket, queuesBucket} // these follow from the others
	for _, d := range (tables{}).dumpers() {
		covered = append(covered, d.bucket)
	}
	_ = s.db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(name []byte, _ *bbolt.Bucket) error {
			if !slices.Contains(covered, string(name)) {
				t.Errorf("copy-store would lose the bucket %s", name)
			}
			return nil
		})
	})
}

func TestAFileThatWasCutShortIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	if err := errors.Join(open(t, path).Close(), os.Truncate(path, int64(3*os.Getpagesize()))); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestAFileInUseOrOfAnotherKindIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	s := open(t, path)
	if _, err := Open(path); !errors.Is(err, ErrInUse) {
		t.Errorf("got %v, want ErrInUse", err)
	}
	if err := errors.Join(s.Close(), os.WriteFile(path, []byte("my notes"), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err := Open(path)
	if kept, _ := os.ReadFile(path); err == nil || string(kept) != "my notes" {
		t.Errorf("got %v, and the file holds %.20q", err, kept)
	}
}

func TestANewFileIsSmall(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "db")
	s, err := Open(path)
	must(t, err)
	defer s.Close()
	if size := sizeOf(path); size > 1<<20 {
		t.Errorf("the file has %d bytes, want at most 1 MiB", size)
	}
}
