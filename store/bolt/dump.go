package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
)

// A Change of a dump ends at this many rows, or after about this many bytes.
const dumpRows, dumpBytes = 2000, 4 << 20

// Dump calls save with changes that make an empty store the same as this one. done and total count rows.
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
				rows++
				done++
				size += len(v)
				if name == logBucket {
					size += len(t.bucket(contentBucket).Get(k))
				}
				k, v = cursor.Next()
				if k == nil || rows == dumpRows || size >= dumpBytes {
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

// dumpers yields the name and dumper of each bucket that is not derived from another.
func (t tables) dumpers() iter.Seq2[string, dumper] {
	return func(yield func(string, dumper) bool) {
		_ = yield(logBucket, t.dumpRecord) &&
			yield(requestsBucket, func(c *approval.Change, _, v []byte) error { return appendJSON(&c.Requests, v) }) &&
			yield(credentialsBucket, func(c *approval.Change, _, v []byte) error { return appendJSON(&c.Credentials, v) }) &&
			yield(outboxBucket, func(c *approval.Change, _, v []byte) error { return appendJSON(&c.Notices, v) }) &&
			yield(leasesBucket, func(c *approval.Change, _, v []byte) error { return appendJSON(&c.Leases, v) }) &&
			yield(termsBucket, func(c *approval.Change, k, _ []byte) error {
				term := approval.Term(k[:bytes.IndexByte(k, 0)])
				c.Cards = append(c.Cards, approval.Card{Position: ^trailingInt(k), Add: []approval.Term{term}})
				return nil
			}) &&
			yield(textsBucket, func(c *approval.Change, k, v []byte) error {
				c.Cards = append(c.Cards, approval.Card{Position: trailingInt(k), Text: string(v)})
				return nil
			})
	}
}

func (t tables) dumpRecord(c *approval.Change, key, _ []byte) error {
	index := trailingInt(key)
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
