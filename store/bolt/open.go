package bolt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"go.etcd.io/bbolt"
	bberrors "go.etcd.io/bbolt/errors"

	"github.com/assent/assent/migrations"
	"github.com/assent/assent/store/internal/batch"
)

// ErrInUse means that another process has the file open.
var ErrInUse = errors.New("another process is using it")

// Open opens the file, creating or upgrading it as needed.
func Open(path string) (*Store, error) { return openDespite(path, nil) }

func openDespite(path string, tolerated error) (*Store, error) {
	var db *bbolt.DB
	err := checkServable(path)
	if err == nil || errors.Is(err, tolerated) {
		// The free list is rebuilt at each start instead of being written with every commit; no data depends on it.
		db, err = openFile(path, bbolt.Options{NoFreelistSync: true, FreelistType: bbolt.FreelistMapType})
	}
	if err == nil {
		// Again, since the file was not locked in between.
		if err = checkHere(db); err == nil || errors.Is(err, tolerated) {
			err = errors.Join(migrations.Bolt(db), syncFolder(filepath.Dir(path)))
		}
		if err != nil {
			db.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	removeCopies(path)
	s := &Store{db: db}
	s.committing.Store(&commit{txID: -1})
	s.queue = batch.Start(s.write)
	return s, nil
}

func openFile(path string, options bbolt.Options) (*bbolt.DB, error) {
	options.Timeout = 100 * time.Millisecond // or a file that is in use would be waited for without end
	before, _ := os.Stat(path)
	db, err := bbolt.Open(path, 0o600, &options)
	switch {
	case (before == nil || before.Size() == 0) && isWriteError(err):
		os.Remove(path) // a full disk leaves part of the first pages, which the next start would take for a damaged store
	case errors.Is(err, bberrors.ErrTimeout):
		err = ErrInUse
	case errors.Is(err, bberrors.ErrInvalid):
		err = errors.New("it is not an Assent store")
	}
	return db, err
}

func isWriteError(err error) bool {
	e, ok := errors.AsType[*os.PathError](err)
	return ok && e.Op == "write"
}

// InUse reports whether a process has the file open to write.
func InUse(path string) bool { return errors.Is(checkServable(path), ErrInUse) }

func checkServable(path string) error {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return nil // opening it makes the file, or says what is wrong
	}
	db, err := openToRead(path)
	if err != nil {
		return err
	}
	defer db.Close()
	files, err := filesIn(db)
	if files != nil {
		return ErrBackup
	} else if err != nil {
		return err
	}
	return checkHere(db)
}

// openToRead refuses a file that has lost its end, on which bbolt would crash.
func openToRead(path string) (*bbolt.DB, error) {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return nil, errors.New("it is empty")
	}
	db, err := openFile(path, bbolt.Options{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	err = db.View(func(tx *bbolt.Tx) error {
		info, err := os.Stat(path) // now that no writer can grow it
		if err == nil && info.Size() < tx.Size() {
			return fmt.Errorf("it is damaged: it has %d of its %d bytes, as after a copy that did not finish; put back a whole copy", info.Size(), tx.Size())
		}
		return err
	})
	if err != nil {
		db.Close()
	}
	return db, err
}

// syncFolder makes a new file's name as durable as its content.
func syncFolder(path string) error {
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
