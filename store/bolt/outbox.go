package bolt

import (
	"bytes"
	"errors"
	"iter"
	"slices"

	"github.com/assent/assent/approval"
)

func queueKey(n *approval.Notice) []byte {
	return slices.Concat(keyPrefix(n.Channel), encodeInt(n.Due.UnixNano()), []byte(n.ID()))
}

func (t tables) notice(id []byte) (approval.Notice, error) {
	var n approval.Notice
	err := decodeRow(t.bucket(outboxBucket).Get(id), &n)
	return n, err
}

func (t tables) Notices(channel string) iter.Seq2[approval.Notice, error] {
	return func(yield func(approval.Notice, error) bool) {
		start := keyPrefix(channel)
		for k := range t.keysWithPrefix(queuesBucket, start, start) {
			if !yield(t.notice(k[len(start)+8:])) {
				return
			}
		}
	}
}

func (t tables) NoticesAbout(request string) (all []approval.Notice, _ error) {
	start := []byte(request + "/")
	for id := range t.keysWithPrefix(outboxBucket, start, start) {
		n, err := t.notice(id)
		if err != nil {
			return nil, err
		}
		all = append(all, n)
	}
	return all, nil
}

func (t tables) Channels() (names []string, _ error) {
	c := t.bucket(queuesBucket).Cursor()
	for k, _ := c.Seek(nil); k != nil; {
		name := string(k[:bytes.IndexByte(k, 0)])
		names = append(names, name)
		k, _ = c.Seek(append([]byte(name), 1))
	}
	return names, nil
}

func (t tables) Lease(channel string) (approval.Lease, error) {
	l, err := getRow[approval.Lease](t.bucket(leasesBucket), []byte(channel))
	if l == nil {
		return approval.Lease{}, err
	}
	return *l, err
}

func (t tables) dropNotice(id string) error {
	old, err := getRow[approval.Notice](t.bucket(outboxBucket), []byte(id))
	if err != nil || old == nil {
		return err
	}
	return errors.Join(t.bucket(outboxBucket).Delete([]byte(id)), t.bucket(queuesBucket).Delete(queueKey(old)))
}

func (t tables) putNotice(n approval.Notice) error {
	return errors.Join(
		t.dropNotice(n.ID()),
		putRow(t.bucket(outboxBucket), []byte(n.ID()), n),
		t.bucket(queuesBucket).Put(queueKey(&n), []byte{}),
	)
}

func (t tables) putLease(l approval.Lease) error {
	return putRow(t.bucket(leasesBucket), []byte(l.Channel), l)
}
