package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/assent/assent/approval"
)

// churn adds or removes runs of keys, so that pages split, merge, empty, overflow and move into their bucket's value.
func churn(db *bbolt.DB, rng *rand.Rand, keys int) error {
	return db.Update(func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists(fmt.Append(nil, rng.IntN(3)))
		start, remove := rng.IntN(keys), rng.IntN(2) == 0
		for n := range rng.IntN(keys) {
			key := fmt.Appendf(nil, "%0200d", (start+n)%keys)
			if remove {
				err = errors.Join(err, b.Delete(key))
			} else {
				err = errors.Join(err, b.Put(key, make([]byte, 1<<rng.IntN(14)>>rng.IntN(8))))
			}
		}
		return err
	})
}

func openScratchDB(t *testing.T) *bbolt.DB {
	db, err := bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, NoFreelistSync: true})
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestWhateverBboltWritesPassesThePageCheck(t *testing.T) {
	t.Parallel()
	db, rng := openScratchDB(t), rand.New(rand.NewPCG(1, 0))
	for range 80 {
		must(t, churn(db, rng, 600))
		must(t, db.View(checkPages))
	}
}

// If a bad file passed, bbolt's own check would report it, or end the process.
func TestWhateverPassesThePageCheckIsSafeForBbolt(t *testing.T) {
	t.Parallel()
	db, rng := openScratchDB(t), rand.New(rand.NewPCG(2, 0))
	for range 8 {
		must(t, churn(db, rng, 60))
	}
	path, pageSize := db.Path(), os.Getpagesize()
	must(t, db.Close())
	whole, refused := readFile(t, path), 0
	for page := 2 * pageSize; page < len(whole); page += pageSize {
		for range 10 {
			offset := page + rng.IntN(headerSize+3*elementSize)
			overwrite(t, path, offset, []byte{whole[offset] ^ 1<<rng.IntN(8)})
			err := withReadOnly(path, func(db *bbolt.DB) error { return db.View(func(tx *bbolt.Tx) error { return <-tx.Check() }) })
			if err != nil && (!errors.Is(err, ErrDamaged) || isPanic(err)) {
				t.Fatalf("with a bit flipped at %d: %v", offset, err)
			}
			if err != nil {
				refused++
			}
			overwrite(t, path, offset, whole[offset:offset+1])
		}
	}
	if refused < 25 {
		t.Errorf("only %d flips were refused", refused)
	}
}

func TestAFileThatIsDamagedWhileOpenStopsServing(t *testing.T) {
	pageSize := os.Getpagesize()
	for name, damage := range map[string]func(t *testing.T, path string){
		"its pages are zeroed":      func(t *testing.T, path string) { overwrite(t, path, 2*pageSize, make([]byte, 30*pageSize)) },
		"its meta pages are zeroed": func(t *testing.T, path string) { overwrite(t, path, 0, make([]byte, 2*pageSize)) },
		"it is cut short":           func(t *testing.T, path string) { must(t, os.Truncate(path, int64(2*pageSize))) },
		"it is emptied":             func(t *testing.T, path string) { must(t, os.Truncate(path, 0)) },
	} {
		for _, first := range []string{"a view", "an update"} {
			t.Run(name+" before "+first, func(t *testing.T) {
				t.Parallel()
				s, path := storeWithEntries(t, 3)
				defer s.Close()
				damage(t, path)
				var err error
				if first == "a view" {
					err = s.Check(t.Context())
				} else {
					err = logEntry(t, s, "more")
				}
				wantError(t, first, err, ErrDamaged)
				if text := err.Error(); strings.Count(text, path) != 1 || !strings.Contains(text, "assent restore") || strings.Contains(text, "\n") {
					t.Errorf("got %q, want one line with the file and the way on", text)
				}
				wantError(t, "a later view", s.View(t.Context(), noopView), ErrDamaged)
				wantError(t, "a later update", s.Update(t.Context(), addCredential), ErrDamaged)
			})
		}
	}
}

func TestAChangedValueIsNotBelieved(t *testing.T) {
	t.Parallel()
	s, path := storeWithEntries(t, 1)
	defer s.Close()
	must(t, s.Update(t.Context(), func(approval.Reader) (approval.Change, error) {
		return approval.Change{Credentials: []approval.Credential{{Key: "key", Kind: "first"}}}, nil
	}))
	overwrite(t, path, 0, bytes.ReplaceAll(readFile(t, path), []byte("first"), []byte("firsu")))
	must(t, s.View(t.Context(), func(rd approval.Reader) error {
		_, err := rd.Credential("key")
		wantError(t, "a row", err, ErrDamaged)
		_, err = rd.Content(0)
		wantError(t, "an entry's content", err, ErrDamaged)
		return nil
	}))
}
