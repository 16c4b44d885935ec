package bolt

import (
	"bytes"
	"context"
	"errors"

	"github.com/assent/assent/approval"
)

// Check reads the whole store, and returns ErrDamaged unless its parts agree with one another.
func (s *Store) Check(ctx context.Context) error {
	return s.view(func(t tables) error { return t.check(ctx) })
}

func (t tables) check(ctx context.Context) error {
	for _, check := range []func() error{t.checkBuckets, t.checkPositions, t.checkRequests, t.checkCredentials, t.checkOutbox, t.checkLeases} {
		if err := check(); err != nil {
			return err
		}
	}
	err := approval.CheckStore(ctx, t)
	if err == nil || ctx.Err() != nil || errors.Is(err, ErrDamaged) {
		return err
	}
	return damaged("%w", err)
}

func (t tables) checkBuckets() error {
	for _, name := range buckets {
		if t.bucket(name) == nil {
			return damaged("it lacks the bucket %q", name)
		}
	}
	return nil
}

// checkPositions checks that every key which names a place in the log names one that exists.
func (t tables) checkPositions() error {
	size := t.bucket(logBucket).Sequence()
	for _, name := range []string{logBucket, contentBucket, textsBucket} {
		for key := range t.keysWithPrefix(name, nil, nil) {
			if name == contentBucket && isPadding(key) {
				key = key[:8]
			}
			if len(key) != 8 || uint64(trailingInt(key)) >= size {
				return damaged("the bucket %q has a key that names no log entry", name)
			}
		}
	}
	for key := range t.keysWithPrefix(termsBucket, nil, nil) {
		if end := bytes.IndexByte(key, 0); end < 0 || len(key) != end+1+8 || uint64(^trailingInt(key)) >= size {
			return damaged("the bucket %q has a key that names no log entry", termsBucket)
		}
	}
	return nil
}

func (t tables) checkRequests() error {
	return checkRows(t, requestsBucket, dueBucket, func(r *approval.Request) (key []byte, indexKeys []string) {
		if len(r.Entries) == 0 {
			return nil, nil
		}
		return encodeInt(r.Seq()), dueKeys(r)
	})
}

func (t tables) checkCredentials() error {
	return checkRows(t, credentialsBucket, holdersBucket, func(c *approval.Credential) (key []byte, indexKeys []string) {
		return []byte(c.Key), []string{string(holderKey(c))}
	})
}

func (t tables) checkOutbox() error {
	return checkRows(t, outboxBucket, queuesBucket, func(n *approval.Notice) (key []byte, indexKeys []string) {
		return []byte(n.ID()), []string{string(queueKey(n))}
	})
}

func (t tables) checkLeases() error {
	return t.bucket(leasesBucket).ForEach(func(key, data []byte) error {
		var l approval.Lease
		if err := decodeRow(data, &l); err != nil {
			return err
		}
		if l.Channel != string(key) {
			return damaged("the bucket %q has a row under another's key", leasesBucket)
		}
		return nil
	})
}

// checkRows checks that each row of a bucket is under its own key, and that the index has the rows' keys and no others.
func checkRows[T any](t tables, bucket, index string, keysOf func(*T) (key []byte, indexKeys []string)) error {
	indexed := 0
	err := t.bucket(bucket).ForEach(func(storedKey, data []byte) error {
		var row T
		if err := decodeRow(data, &row); err != nil {
			return err
		}
		key, indexKeys := keysOf(&row)
		if !bytes.Equal(key, storedKey) {
			return damaged("the bucket %q has a row under another's key", bucket)
		}
		for _, indexKey := range indexKeys {
			if t.bucket(index).Get([]byte(indexKey)) == nil {
				return damaged("the index %q lacks a row of %q", index, bucket)
			}
		}
		indexed += len(indexKeys)
		return nil
	})
	if err == nil && t.bucket(index).Stats().KeyN != indexed {
		return damaged("the index %q names a row that %q lacks", index, bucket)
	}
	return err
}
