package migrations

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
)

type step = func(*bbolt.Tx) error

func addBucket(name string) step {
	return func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucket([]byte(name)) // fails if the step runs twice
		return err
	}
}

func withMoreSteps(steps ...step) []step { return slices.Concat(boltSteps, steps) }

func TestOnlyAnOlderStoreIsChanged(t *testing.T) {
	for name, c := range map[string]struct {
		make    func(*bbolt.DB) error
		steps   []step
		changed bool
		refusal string
	}{
		"empty":   {func(*bbolt.DB) error { return nil }, boltSteps, true, "<nil>"},
		"first":   {func(db *bbolt.DB) error { return migrate(db, boltSteps[:1]) }, boltSteps, true, "<nil>"},
		"current": {Bolt, boltSteps, false, "<nil>"},
		"older":   {func(db *bbolt.DB) error { return migrate(db, withMoreSteps(addBucket("a"))) }, withMoreSteps(addBucket("a"), addBucket("b")), true, "<nil>"},
		"newer":   {func(db *bbolt.DB) error { return migrate(db, withMoreSteps(addBucket("a"))) }, boltSteps, false, "run a newer Assent"},
		"foreign": {func(db *bbolt.DB) error { return db.Update(addBucket("theirs")) }, boltSteps, false, "not an Assent store"},
		"a step fails halfway": {Bolt, withMoreSteps(addBucket("a"), func(tx *bbolt.Tx) error {
			return errors.Join(addBucket("b")(tx), errors.New("disk on fire"))
		}), false, "nothing was changed: disk on fire"},
	} {
		t.Run(name, func(t *testing.T) {
			db, err := bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			if err := c.make(db); err != nil {
				t.Fatal(err)
			}
			before, _ := os.ReadFile(db.Path())
			err = migrate(db, c.steps)
			after, _ := os.ReadFile(db.Path())
			if !strings.Contains(fmt.Sprint(err), c.refusal) || bytes.Equal(before, after) == c.changed {
				t.Errorf("got %v, changed %v; want %s, changed %v", err, !bytes.Equal(before, after), c.refusal, c.changed)
			}
			if err == nil && migrate(db, c.steps) != nil {
				t.Error("the new format was not recorded")
			}
		})
	}
}
