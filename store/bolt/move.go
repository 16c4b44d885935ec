package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"

	"go.etcd.io/bbolt"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
)

var (
	// ErrMoved means that the store lives on elsewhere, so that the file's open requests may have run since.
	ErrMoved = errors.New("it has been copied to a database, where its open requests may have run since")
	// ErrMoving means that a move was interrupted, and may or may not have arrived.
	ErrMoving = errors.New("its copy to a database was interrupted")
)

// The meta bucket has movingKey, with the destination, from just before a copy is committed. Then movedKey joins it.
var movingKey, movedKey = []byte("moving"), []byte("moved")

// Moved reports whether there is no store at path that has yet to move.
func Moved(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist) || errors.Is(checkServable(path), ErrMoved)
}

func checkHere(db *bbolt.DB) error {
	return db.View(func(tx *bbolt.Tx) error {
		switch meta := tx.Bucket(metaBucket); {
		case meta != nil && meta.Get(movedKey) != nil:
			return ErrMoved
		case meta != nil && meta.Get(movingKey) != nil:
			return ErrMoving
		}
		return nil
	})
}

// OpenToMove is Open, and also opens a file whose move was interrupted, giving its destination.
func OpenToMove(path string) (s *Store, destination string, err error) {
	if s, err = openDespite(path, ErrMoving); err != nil {
		return nil, "", err
	}
	err = s.view(func(t tables) error {
		destination = string(t.tx.Bucket(metaBucket).Get(movingKey))
		return nil
	})
	return s, destination, err
}

// Leave makes Open refuse the file. Call it before a copy is committed, so that the two never both serve.
func (s *Store) Leave(destination string) error { return s.putMeta(movingKey, destination) }

// Arrived makes OpenToMove refuse it too.
func (s *Store) Arrived() error { return s.putMeta(movedKey, "yes") }

func (s *Store) putMeta(key []byte, value string) error {
	return s.update(func(t tables) (bool, error) { return true, t.tx.Bucket(metaBucket).Put(key, []byte(value)) })
}

// A Change of a dump ends at this many rows, or after about this many bytes.
const dumpRows, dumpBytes = 2000, 4 << 20

// Dump calls save with changes that make an empty store the same as this one, and how many rows of all they have covered.
func (s *Store) Dump(save func(c approval.Change, done, total int64) error) error {
	return s.view(func(t tables) error {
		var done, total int64
		for name := range t.dumpers() {
			total += int64(t.bucket(name).Stats().KeyN)
		}
		for name, add := range t.dumpers() {
			var c approval.Change
			rows, size, cursor := 0, 0, t.bucket(name).Cursor()
			for k, v := cursor.First(); k != nil; {
				if err := add(&c, k, v); err != nil {
					return fmt.Errorf("reading %s: %w", name, err)
				}
				rows, size, done = rows+1, size+len(v), done+1
				if name == leaves {
					size += len(t.bucket(contents).Get(k))
				}
				if k, v = cursor.Next(); k == nil || rows == dumpRows || size >= dumpBytes {
					if err := save(c, done, total); err != nil {
						return err
					}
					c, rows, size = approval.Change{}, 0, 0
				}
			}
		}
		return nil
	})
}

// A dumper adds one row of a bucket to a change.
type dumper func(c *approval.Change, key, value []byte) error

// dumpers yields one for each bucket that is not derived from another.
func (t tables) dumpers() iter.Seq2[string, dumper] {
	return func(yield func(string, dumper) bool) {
		_ = yield(leaves, t.dumpRecord) &&
			yield(requests, func(c *approval.Change, _, v []byte) error { return appendJSON(&c.Requests, v) }) &&
			yield(credentials, func(c *approval.Change, _, v []byte) error { return appendJSON(&c.Credentials, v) }) &&
			yield(outbox, func(c *approval.Change, _, v []byte) error { return appendJSON(&c.Notices, v) }) &&
			yield(leases, func(c *approval.Change, _, v []byte) error { return appendJSON(&c.Leases, v) }) &&
			yield(terms, func(c *approval.Change, k, _ []byte) error {
				term := approval.Term(k[:bytes.IndexByte(k, 0)])
				c.Cards = append(c.Cards, approval.Card{Position: ^lastNumber(k), Add: []approval.Term{term}})
				return nil
			}) &&
			yield(texts, func(c *approval.Change, k, v []byte) error {
				c.Cards = append(c.Cards, approval.Card{Position: lastNumber(k), Text: string(v)})
				return nil
			})
	}
}

func (t tables) dumpRecord(c *approval.Change, key, _ []byte) error {
	index := lastNumber(key)
	leaf, leafErr := t.Leaf(index)
	content, err := t.Content(index)
	if errors.Is(err, audit.ErrErased) {
		c.Erased, err = append(c.Erased, index), nil
	}
	c.Records = append(c.Records, audit.Record{Index: index, Leaf: leaf, Content: content})
	return errors.Join(leafErr, err)
}

func appendJSON[T any](all *[]T, data []byte) error {
	var value T
	err := decodeRow(data, &value)
	*all = append(*all, value)
	return err
}
