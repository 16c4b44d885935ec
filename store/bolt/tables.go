package bolt

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"go.etcd.io/bbolt"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
)

// The buckets, as key -> value. Numbers are 8 bytes, big-endian, so that keys sort by them.
const (
	requests    = "requests"    // seq -> request, as JSON
	terms       = "terms"       // term, 0, ^seq or ^position -> nothing
	texts       = "texts"       // position -> what a search looks in
	due         = "due"         // deadline in Unix nanoseconds, ^seq -> nothing
	leaves      = "log"         // index -> count of hashes (1 byte), hashes, entry
	contents    = "content"     // index -> salt, content; no key once it is erased. putContent adds padding
	credentials = "credentials" // key -> credential, as JSON
	holders     = "holders"     // person, 0, key -> nothing
	outbox      = "outbox"      // id -> notice, as JSON
	queues      = "queues"      // channel, 0, due in Unix nanoseconds, id -> nothing
	leases      = "leases"      // channel -> lease, as JSON
)

var buckets = []string{requests, terms, texts, due, leaves, contents, credentials, holders, outbox, queues, leases}

// tables reads and writes the buckets within one transaction. It implements approval.Reader.
type tables struct{ tx *bbolt.Tx }

func (t tables) bucket(name string) *bbolt.Bucket { return t.tx.Bucket([]byte(name)) }

func number(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

func lastNumber(key []byte) int64 { return int64(binary.BigEndian.Uint64(key[len(key)-8:])) }

func prefix(name string) []byte { return append([]byte(name), 0) }

// termKey inverts seq so that newest first is a forward scan. Going backwards, a bbolt cursor can
// stop early at a page that the same transaction has emptied.
func termKey(term approval.Term, seq int64) []byte {
	return append(prefix(string(term)), number(^seq)...)
}

func holderKey(c *approval.Credential) []byte { return append(prefix(c.Person), c.Key...) }

// indexed returns the request whose seq ends an index key.
func (t tables) indexed(key []byte) (*approval.Request, error) {
	r, err := decode[approval.Request](t.bucket(requests), number(^lastNumber(key)))
	if err == nil && r == nil {
		err = damaged("an index names a request that is not stored")
	}
	return r, err
}

// keysWith yields the keys that have the prefix, in order, starting at from.
func (t tables) keysWith(bucket string, prefix, from []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		c := t.bucket(bucket).Cursor()
		for k, _ := c.Seek(from); k != nil && bytes.HasPrefix(k, prefix) && yield(k); {
			k, _ = c.Next()
		}
	}
}

func (t tables) Requests(term approval.Term, before int64) iter.Seq2[*approval.Request, error] {
	return func(yield func(*approval.Request, error) bool) {
		if before <= 0 {
			return
		}
		for k := range t.keysWith(terms, prefix(string(term)), termKey(term, before-1)) {
			if !yield(t.indexed(k)) {
				return
			}
		}
	}
}

func (t tables) Count(term approval.Term) (n int, _ error) {
	for range t.keysWith(terms, prefix(string(term)), termKey(term, approval.Newest)) {
		n++
	}
	return n, nil
}

func (t tables) Due(now time.Time) iter.Seq2[*approval.Request, error] {
	return func(yield func(*approval.Request, error) bool) {
		for k := range t.keysWith(due, nil, number(0)) {
			if bytes.Compare(k[:8], number(now.UnixNano())) > 0 || !yield(t.indexed(k)) {
				return
			}
		}
	}
}

func (t tables) LogSize() (int64, error) { return int64(t.bucket(leaves).Sequence()), nil }

func (t tables) Leaf(index int64) (audit.Leaf, error) {
	data := t.bucket(leaves).Get(number(index))
	if len(data) == 0 || data[0] == 0 || len(data) < 1+int(data[0])*tlog.HashSize {
		return audit.Leaf{}, damaged("log entry %d is missing", index)
	}
	end := 1 + int(data[0])*tlog.HashSize
	leaf := audit.Leaf{Data: bytes.Clone(data[end:])}
	for hash := range slices.Chunk(data[1:end], tlog.HashSize) {
		leaf.Hashes = append(leaf.Hashes, tlog.Hash(hash))
	}
	return leaf, nil
}

func (t tables) Content(index int64) (audit.Content, error) {
	data := bytes.Clone(t.bucket(contents).Get(number(index)))
	if data == nil && uint64(index) < t.bucket(leaves).Sequence() {
		return audit.Content{}, audit.ErrErased
	} else if len(data) < audit.SaltSize {
		return audit.Content{}, damaged("the content of log entry %d is missing", index)
	}
	content := audit.Content{Salt: data[:audit.SaltSize], Data: data[audit.SaltSize:]}
	if !content.BelongsTo(t.bucket(leaves).Get(number(index))) {
		return audit.Content{}, damaged("the content of log entry %d does not match its hash", index)
	}
	return content, nil
}

func (t tables) Credential(key string) (*approval.Credential, error) {
	return decode[approval.Credential](t.bucket(credentials), []byte(key))
}

func (t tables) Credentials(person string) ([]approval.Credential, error) {
	var all []approval.Credential
	for k := range t.keysWith(holders, prefix(person), prefix(person)) {
		c, err := t.Credential(string(k[len(person)+1:]))
		if err != nil {
			return nil, err
		}
		if c != nil {
			all = append(all, *c)
		}
	}
	return all, nil
}

func (t tables) AllCredentials() iter.Seq2[approval.Credential, error] {
	return func(yield func(approval.Credential, error) bool) {
		cursor := t.bucket(credentials).Cursor()
		for k, data := cursor.First(); k != nil; k, data = cursor.Next() {
			var c approval.Credential
			if err := decodeRow(data, &c); !yield(c, err) {
				return
			}
		}
	}
}
