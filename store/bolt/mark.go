package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/mod/sumdb/tlog"
)

var (
	// ErrBehind means that the file lacks a commit which was acknowledged from its path.
	ErrBehind = errors.New("it lacks changes that were acknowledged in this folder, so requests that were denied or have run could be open again")
	// ErrLost means that there was a store at the path, and now there is none.
	ErrLost = errors.New("it is missing or empty, although this folder has been used")
)

// markSuffix follows the store's name in the name of its mark.
const markSuffix = ".mark"

// A mark is a high-water mark: how far a store had come. A store cannot tell that it has lost its last commit,
// or that it is an old copy, so the mark is kept in a file of its own.
type mark struct {
	// Commits counts those with no log entry too. Unlike bbolt's transaction id, it outlasts compaction.
	Commits uint64
	// LogSize and the hash of the last entry tell this store from any other, and from itself before a restore.
	LogSize  int64
	LastLeaf tlog.Hash
}

// countCommit increments the count of commits. The count is the meta bucket's sequence, which is on a page
// that every commit writes anyway.
func (t tables) countCommit() error {
	_, err := t.tx.Bucket(metaBucket).NextSequence()
	return err
}

// mark returns how far the store has come.
func (t tables) mark() (m mark, err error) {
	meta, log := t.tx.Bucket(metaBucket), t.bucket(logBucket)
	if meta == nil || log == nil { // a new file
		return m, nil
	}
	m.Commits, m.LogSize = meta.Sequence(), int64(log.Sequence())
	m.LastLeaf, err = t.lastLeafOf(m.LogSize)
	return m, err
}

func (t tables) lastLeafOf(size int64) (tlog.Hash, error) {
	if size == 0 {
		return tlog.Hash{}, nil
	}
	leaf, err := t.Leaf(size - 1)
	return tlog.RecordHash(leaf.Data), err
}

// checkReached returns ErrBehind unless the store has all that it had at the mark.
func (t tables) checkReached(want mark) error {
	got, err := t.mark()
	if err != nil {
		return err
	}
	if got.LogSize < want.LogSize {
		return fmt.Errorf("%w (its log has %d of %d entries)", ErrBehind, got.LogSize, want.LogSize)
	}
	leaf, err := t.lastLeafOf(want.LogSize)
	switch {
	case err != nil:
		return err
	case leaf != want.LastLeaf:
		return fmt.Errorf("%w (it has another log)", ErrBehind)
	case got.Commits < want.Commits:
		return fmt.Errorf("%w (it has %d of %d commits)", ErrBehind, got.Commits, want.Commits)
	}
	return nil
}

// encode returns the mark's bytes, which have a fixed length and end with a checksum.
func (m mark) encode() []byte {
	data, _ := binary.Append(nil, binary.BigEndian, m) // which has a fixed size
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// readMark reads a store's mark file. If the file is missing, empty or torn, it returns the zero mark,
// which every store has reached. The file is never synced, so a loss of power can leave it that way beside
// a good store.
func readMark(store string) (mark, error) {
	data, err := os.ReadFile(store + markSuffix)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return mark{}, err
	}
	var m mark
	if _, err := binary.Decode(data, binary.BigEndian, &m); err == nil && bytes.HasPrefix(data, m.encode()) {
		return m, nil
	}
	return mark{}, nil
}

// markFile is the mark of an open store.
type markFile struct {
	// txID is the transaction whose mark was last written.
	txID atomic.Int64

	mu   sync.Mutex
	file *os.File
}

// openMark opens a store's mark file, creating it if needed. Call it once the store is on disk for good.
func openMark(store string) (*markFile, error) {
	file, err := os.OpenFile(store+markSuffix, os.O_WRONLY|os.O_CREATE, 0o600)
	return &markFile{file: file}, err
}

// advance writes the mark of a commit that has been synced, unless a later one is there.
// It overwrites the last in place, which takes one system call and no new room on the disk.
func (f *markFile) advance(t tables) error {
	txID := int64(t.tx.ID())
	if txID <= f.txID.Load() {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if txID <= f.txID.Load() {
		return nil
	}
	m, err := t.mark()
	if err != nil {
		return err
	}
	if _, err := f.file.WriteAt(m.encode(), 0); err != nil {
		return err
	}
	f.txID.Store(txID)
	return nil
}

func (f *markFile) close() error { return f.file.Close() }
