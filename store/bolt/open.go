package bolt

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bberrors "go.etcd.io/bbolt/errors"

	"github.com/assent/assent/migrations"
	"github.com/assent/assent/store/internal/batch"
)

// ErrInUse means that another process has the file open.
var ErrInUse = errors.New("another process is using it")

// Open opens the file, creating or upgrading it as needed. It changes nothing if it refuses the file.
func Open(path string) (*Store, error) { return openTolerating(path, nil) }

// openTolerating is like Open, but does not refuse a file for the tolerated error.
func openTolerating(path string, tolerated error) (*Store, error) {
	s, err := openStore(path, tolerated)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return s, nil
}

func openStore(path string, tolerated error) (*Store, error) {
	if err := checkServable(path); err != nil && !errors.Is(err, tolerated) {
		return nil, err
	}
	db, err := openToWrite(path)
	if err != nil {
		return nil, err
	}
	s := &Store{path: path, db: db}
	if err := catchPanic(func() error { return s.initialize(tolerated) }); err != nil {
		db.Close()
		return nil, err
	}
	s.committing.Store(&commit{txID: -1})
	if err := s.advanceMark(); err != nil {
		return nil, errors.Join(err, s.closeFiles())
	}
	removeCopies(path)
	s.queue = batch.Start(s.write)
	return s, nil
}

// initialize checks the file under its lock, upgrades it, and opens its mark.
func (s *Store) initialize(tolerated error) error {
	// Again, since the file was not locked in between.
	if err := checkNotMoved(s.db); err != nil && !errors.Is(err, tolerated) {
		return err
	}
	acknowledged, err := readMark(s.path)
	if err != nil {
		return err
	}
	if err := s.db.View(func(tx *bbolt.Tx) error { return newTables(tx).checkReached(acknowledged) }); err != nil {
		return err
	}
	s.limitGrowth(sizeOf(s.path))
	if err := migrations.Bolt(s.db); err != nil {
		return err
	}
	if err := s.db.View(func(tx *bbolt.Tx) error { return newTables(tx).checkBuckets() }); err != nil {
		return err
	}
	// A killed process may have left its last commit unsynced, and the mark must never be ahead of the disk.
	if err := errors.Join(s.db.Sync(), syncDir(filepath.Dir(s.path))); err != nil {
		return err
	}
	s.mark, err = openMark(s.path)
	return err
}

func openToWrite(path string) (*bbolt.DB, error) {
	// The free list is rebuilt at each start instead of being written with every commit; no data depends on it.
	options := bbolt.Options{NoFreelistSync: true, FreelistType: bbolt.FreelistMapType, InitialMmapSize: mappingSize(path)}
	db, err := openFile(path, options)
	if errors.Is(err, syscall.ENOMEM) { // under a limit on address space
		options.InitialMmapSize = 0
		return openFile(path, options)
	}
	return db, err
}

// mappingSize returns a size for the memory mapping that leaves the file room to grow. A commit that
// outgrows the mapping waits for every reader, and so for a backup's whole snapshot. The room is only
// address space.
func mappingSize(path string) int {
	const room = 16 << 30
	if runtime.GOOS == "windows" || math.MaxInt < room { // Windows would make the file that long
		return 0
	}
	return int(sizeOf(path) + room)
}

// sizeOf returns a file's size, or 0 if the file is missing.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func openFile(path string, options bbolt.Options) (db *bbolt.DB, err error) {
	options.Timeout = 100 * time.Millisecond // or a file that is in use would be waited for without end
	isNew := sizeOf(path) == 0
	err = catchPanic(func() (err error) {
		db, err = bbolt.Open(path, 0o600, &options)
		return err
	})
	switch {
	case isNew && isWriteError(err):
		os.Remove(path) // a full disk leaves part of the first pages, which the next start would take for a damaged store
	case errors.Is(err, bberrors.ErrTimeout):
		err = ErrInUse
	case errors.Is(err, bberrors.ErrInvalid), errors.Is(err, bberrors.ErrChecksum), errors.Is(err, bberrors.ErrVersionMismatch):
		err = fmt.Errorf("%w, or it is not an Assent store", ErrDamaged)
	case err != nil && !isNew && sizeOf(path) < 2*int64(os.Getpagesize()) && !errors.Is(err, os.ErrPermission):
		err = damaged("it has only %d bytes", sizeOf(path))
	}
	return db, err
}

func isWriteError(err error) bool {
	e, ok := errors.AsType[*os.PathError](err)
	return ok && e.Op == "write"
}

// InUse reports whether a process has the file open to write.
func InUse(path string) bool {
	db, err := openFile(path, bbolt.Options{ReadOnly: true})
	if err == nil {
		db.Close()
	}
	return errors.Is(err, ErrInUse)
}

// checkServable returns nil for a store that may be opened to write, and for a path where one may be made.
func checkServable(path string) error {
	_, markErr := os.Lstat(path + markSuffix) // first, since a first start makes the mark last
	info, err := os.Stat(path)
	absent := errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0
	switch {
	case absent && markErr == nil:
		return ErrLost
	case absent:
		return nil
	}
	return withReadOnly(path, func(db *bbolt.DB) error {
		files, err := backupFiles(db)
		switch {
		case err != nil:
			return err
		case files != nil:
			return ErrBackup
		}
		return checkNotMoved(db)
	})
}

// withReadOnly opens a file read-only, checks its pages, and runs fn. Nobody can write to the file meanwhile.
func withReadOnly(path string, fn func(*bbolt.DB) error) error {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return errors.New("it is empty")
	}
	db, err := openFile(path, bbolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	return catchPanic(func() error {
		if err := db.View(checkPages); err != nil {
			return err
		}
		return fn(db)
	})
}

// syncDir makes a new file's name as durable as its content.
func syncDir(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
