package bolt

import (
	"bytes"
	"encoding/binary"
	"os"

	"go.etcd.io/bbolt"
)

// The layout of bbolt's pages, in the machine's byte order. A header is followed by the elements,
// and those by each element's key and value in turn. An element's pos is from itself to its key.
//
//	header          id (8 bytes), flags (2), count of elements (2), count of further pages (4)
//	branch element  pos (4), key size (4), child's id (8)
//	leaf element    flags (4), pos (4), key size (4), value size (4)
//	bucket's value  root's id (8), sequence (8), and with a root of 0 its only leaf
const (
	headerSize, elementSize, bucketHeaderSize = 16, 16, 16

	branchPage, leafPage = 1, 2
	bucketElement        = 1
)

var native = binary.NativeEndian

// checkPages returns ErrDamaged unless the pages that tx can reach form well-ordered trees.
//
// bbolt trusts its pages. Opening a file to write, like Tx.Check, follows them in a goroutine of
// its own, where a bad offset or a cycle ends the process. So this reads the file and not its mapping.
func checkPages(tx *bbolt.Tx) error {
	file, err := os.Open(tx.DB().Path())
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < tx.Size() {
		return damaged("it has %d of its %d bytes, as after a copy that did not finish", info.Size(), tx.Size())
	}
	pageSize := int64(tx.DB().Info().PageSize)
	c := pageChecker{file: file, pageSize: pageSize, reached: make([]bool, tx.Size()/pageSize)}
	return c.checkPage(uint64(tx.Cursor().Bucket().Root()), subtree{ofBuckets: true})
}

type pageChecker struct {
	file     *os.File
	pageSize int64
	reached  []bool // by page id
}

// subtree is what a parent says of the keys below one of its children.
type subtree struct {
	// first is the first key, and all keys are below limit. Either is nil if there is no such bound.
	first, limit []byte
	// ofBuckets is set in the file's top tree. A store has buckets there and nowhere else.
	ofBuckets bool
}

// A node is a page with the further pages that it fills, or the leaf inside a small bucket's value.
type node struct {
	id   uint64
	size int64
	// head is the node's beginning. The rest is mostly large values, which are not read.
	head []byte
}

func (n node) flags() uint16 { return native.Uint16(n.head[8:]) }
func (n node) count() int64  { return int64(native.Uint16(n.head[10:])) }

type element struct {
	key   []byte
	child uint64 // in a branch
	// These are in a leaf.
	flags              uint32
	valueAt, valueSize int64
}

func (c *pageChecker) checkPage(id uint64, want subtree) error {
	pages := uint64(len(c.reached))
	if id < 2 || id >= pages {
		return damaged("it refers to page %d, and has pages 2 to %d", id, pages-1)
	}
	head, err := c.readFile(id, 0, c.pageSize)
	if err != nil {
		return err
	}
	span := 1 + uint64(native.Uint32(head[12:]))
	if native.Uint64(head) != id || id+span > pages {
		return damaged("page %d has a wrong header", id)
	}
	for page := id; page < id+span; page++ {
		if c.reached[page] {
			return damaged("page %d is used twice", page)
		}
		c.reached[page] = true
	}
	return c.checkNode(node{id: id, size: int64(span) * c.pageSize, head: head}, want)
}

func (c *pageChecker) checkNode(n node, want subtree) error {
	elements, err := c.elements(n)
	if err != nil {
		return err
	}
	if len(elements) == 0 && (n.flags() == branchPage || want.first != nil) {
		return damaged("page %d has lost its keys", n.id)
	}
	for i, e := range elements {
		limit := want.limit
		if i+1 < len(elements) {
			limit = elements[i+1].key
		}
		switch {
		case i == 0 && want.first != nil && !bytes.Equal(e.key, want.first), limit != nil && bytes.Compare(e.key, limit) >= 0:
			err = damaged("page %d has keys out of order", n.id)
		case n.flags() == branchPage:
			err = c.checkPage(e.child, subtree{first: e.key, limit: limit, ofBuckets: want.ofBuckets})
		case want.ofBuckets && e.flags == bucketElement:
			err = c.checkBucket(n, e)
		case want.ofBuckets || e.flags != 0:
			err = damaged("page %d has a value of the wrong kind", n.id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// elements returns a node's elements, and checks that their keys and values follow one another inside the node.
func (c *pageChecker) elements(n node) ([]element, error) {
	if n.flags() != branchPage && n.flags() != leafPage {
		return nil, damaged("page %d has a wrong header", n.id)
	}
	table, err := c.read(n, headerSize, n.count()*elementSize)
	if err != nil {
		return nil, err
	}
	elements := make([]element, n.count())
	next := headerSize + int64(len(table))
	for i := range n.count() {
		e, fields := &elements[i], table[i*elementSize:]
		if n.flags() == leafPage {
			e.flags, e.valueSize = native.Uint32(fields), int64(native.Uint32(fields[12:]))
			fields = fields[4:]
		} else {
			e.child = native.Uint64(fields[8:])
		}
		keyAt := headerSize + i*elementSize + int64(native.Uint32(fields))
		keySize := int64(native.Uint32(fields[4:]))
		e.valueAt = keyAt + keySize
		if keyAt != next || keySize == 0 || keySize > bbolt.MaxKeySize || e.valueAt+e.valueSize > n.size {
			return nil, damaged("page %d has a key or a value out of place", n.id)
		}
		e.key, err = c.read(n, keyAt, keySize)
		if err != nil {
			return nil, err
		}
		next = e.valueAt + e.valueSize
	}
	return elements, nil
}

func (c *pageChecker) checkBucket(n node, e element) error {
	if e.valueSize < bucketHeaderSize || e.valueSize > c.pageSize {
		return damaged("page %d has a bucket of the wrong size", n.id)
	}
	value, err := c.read(n, e.valueAt, e.valueSize)
	if err != nil {
		return err
	}
	root, rest := native.Uint64(value), value[bucketHeaderSize:]
	inline := node{id: n.id, size: int64(len(rest)), head: rest}
	switch {
	case root != 0 && len(rest) == 0:
		return c.checkPage(root, subtree{})
	case root == 0 && len(rest) >= headerSize && inline.flags() == leafPage:
		return c.checkNode(inline, subtree{})
	}
	return damaged("page %d has a bucket with a wrong header", n.id)
}

// read returns a part of a node.
func (c *pageChecker) read(n node, offset, size int64) ([]byte, error) {
	switch end := offset + size; {
	case end > n.size:
		return nil, damaged("page %d has a key or a value out of place", n.id)
	case end <= int64(len(n.head)):
		return n.head[offset:end], nil
	}
	return c.readFile(n.id, offset, size)
}

func (c *pageChecker) readFile(page uint64, offset, size int64) ([]byte, error) {
	data := make([]byte, size)
	if _, err := c.file.ReadAt(data, int64(page)*c.pageSize+offset); err != nil {
		return nil, damaged("page %d cannot be read: %w", page, err)
	}
	return data, nil
}
