package migrations

import (
	"errors"
	"fmt"
	"strconv"

	"go.etcd.io/bbolt"
)

// boltSteps[n] takes a file from format n to format n+1. Format 0 is an empty file. Package
// store/bolt describes what the buckets hold.
var boltSteps = []func(*bbolt.Tx) error{
	createBuckets("meta", "requests", "terms", "due", "log", "content", "credentials", "holders"),
	createBuckets("outbox", "queues", "leases"),
	createBuckets("texts"),
	rebuildCatalog, // for the terms of decisions, of every type of entry, and of the clock's small steps back
}

var metaBucket, formatKey = []byte("meta"), []byte("format")

func createBuckets(names ...string) func(*bbolt.Tx) error {
	return func(tx *bbolt.Tx) error {
		for _, name := range names {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return nil
	}
}

// rebuildCatalog marks the log's first entry as the next to be indexed. Package approval then goes through the
// log at the start, in many transactions.
func rebuildCatalog(tx *bbolt.Tx) error {
	const markAtPositionZero = "log/next\x00\xff\xff\xff\xff\xff\xff\xff\xff"
	if tx.Bucket([]byte("log")).Sequence() == 0 {
		return nil
	}
	return tx.Bucket([]byte("terms")).Put([]byte(markAtPositionZero), []byte{})
}

// Bolt upgrades a bbolt file to the current format. It writes nothing to a file that is current, newer, or
// not Assent's.
func Bolt(db *bbolt.DB) error { return migrate(db, boltSteps) }

func migrate(db *bbolt.DB, steps []func(*bbolt.Tx) error) error {
	var format int
	err := db.View(func(tx *bbolt.Tx) (err error) {
		format, err = formatOf(tx)
		return err
	})
	switch {
	case err != nil:
		return err
	case format > len(steps):
		return Newer(int64(format), int64(len(steps)))
	case format == len(steps):
		return nil
	}
	// One transaction for all steps, so that a failure leaves a file that the old binary still opens.
	return db.Update(func(tx *bbolt.Tx) error {
		for n := format; n < len(steps); n++ {
			if err := steps[n](tx); err != nil {
				return fmt.Errorf("upgrading to format %d failed, and nothing was changed: %w", n+1, err)
			}
		}
		return tx.Bucket(metaBucket).Put(formatKey, []byte(strconv.Itoa(len(steps))))
	})
}

// formatOf returns the file's format, which is 0 for an empty file. It fails for a file that is not Assent's.
func formatOf(tx *bbolt.Tx) (int, error) {
	if first, _ := tx.Cursor().First(); first == nil {
		return 0, nil
	}
	if meta := tx.Bucket(metaBucket); meta != nil {
		if format, err := strconv.Atoi(string(meta.Get(formatKey))); err == nil && format > 0 {
			return format, nil
		}
	}
	return 0, errors.New("it is not an Assent store; nothing was changed")
}
