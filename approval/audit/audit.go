// Package audit defines the log's format: entries in an RFC 6962 Merkle tree, signed checkpoints, and the
// lines of an export. It stores nothing itself. Package approval writes entries with [Seal], the stores
// implement [Log], and package verify checks an export offline. docs/log-format.md specifies the format.
package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	fast "github.com/segmentio/encoding/json"
	"golang.org/x/mod/sumdb/tlog"
)

// SaltSize is the length of a Content's salt, in bytes.
const SaltSize = 16

// Entry is what the tree commits to. It names its content only by a salted hash, so that the
// content can be erased while every proof still holds.
type Entry struct {
	Index   int64     `json:"index"`
	Time    time.Time `json:"time"`
	Type    string    `json:"type"`
	Request string    `json:"request,omitempty"`
	Actor   string    `json:"actor"`
	Hash    string    `json:"hash"`
}

// Leaf is the permanent half of a record.
type Leaf struct {
	// Data is the Entry as JSON. These very bytes are hashed; they are never encoded again.
	Data []byte
	// Hashes are the leaf's own hash, then the root of each subtree that this leaf completes.
	Hashes []tlog.Hash
}

// Content is the erasable half of a record.
type Content struct {
	Salt []byte
	Data []byte
}

func (c Content) hash() string {
	h := sha256.New()
	h.Write(c.Salt)
	h.Write(c.Data)
	return hex.EncodeToString(h.Sum(nil))
}

// BelongsTo reports whether entry has the content's hash. entry is a Leaf's Data, or ends with one.
func (c Content) BelongsTo(entry []byte) bool { return bytes.Contains(entry, []byte(c.hash())) }

// Record is one entry, ready to be stored.
type Record struct {
	Index   int64
	Leaf    Leaf
	Content Content
}

// Log reads stored records. Indexes start at 0 and have no gaps.
type Log interface {
	LogSize() (int64, error)
	Leaf(index int64) (Leaf, error)
	// Content returns ErrErased for an entry that no longer has any.
	Content(index int64) (Content, error)
}

// ErrErased means that an entry's content and salt are gone.
var ErrErased = errors.New("its content was erased")

// Seal returns the record that appends e to the log, with the entry's index and hash filled in.
func Seal(log Log, e Entry, c Content) (Record, error) {
	size, err := log.LogSize()
	if err != nil {
		return Record{}, err
	}
	e.Index, e.Hash = size, c.hash()
	data, err := json.Marshal(e)
	if err != nil {
		return Record{}, err
	}
	hashes, err := tlog.StoredHashes(size, data, hashReader{log})
	return Record{Index: size, Leaf: Leaf{Data: data, Hashes: hashes}, Content: c}, err
}

// Read returns the entry at index.
func Read(log Log, index int64) (Entry, error) {
	var e Entry
	leaf, err := log.Leaf(index)
	if err == nil && fast.Unmarshal(leaf.Data, &e) != nil { // whose error would quote the damaged bytes
		err = fmt.Errorf("entry %d cannot be read", index)
	}
	return e, err
}

// Head returns the log's size and root hash.
func Head(log Log) (tlog.Tree, error) {
	size, err := log.LogSize()
	if err != nil {
		return tlog.Tree{}, err
	}
	root, err := tlog.TreeHash(size, hashReader{log})
	return tlog.Tree{N: size, Hash: root}, err
}

// hashReader reads the tree's hashes from a Log. Each hash is stored with the last leaf below it.
type hashReader struct{ log Log }

func (r hashReader) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		last := (n+1)<<level - 1
		leaf, err := r.log.Leaf(last)
		if err != nil {
			return nil, err
		}
		if level >= len(leaf.Hashes) {
			return nil, fmt.Errorf("entry %d lacks its level %d hash", last, level)
		}
		hashes[i] = leaf.Hashes[level]
	}
	return hashes, nil
}
