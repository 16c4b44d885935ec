package bolt

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"
)

// copySuffix starts the end of the name of a copy that is being made.
const copySuffix = ".copy-"

// copyBatch is how many bytes of keys and values a copy keeps in memory before it writes them.
const copyBatch = 2 << 20

func createCopy(beside string) (*os.File, error) {
	return os.CreateTemp(filepath.Dir(beside), filepath.Base(beside)+copySuffix)
}

// copyBeside writes db to a new, unsynced file beside path. The copy has only live data, and
// nothing that was deleted. Unless files is nil, it is a backup.
//
// Nothing may write to db meanwhile: bbolt.Compact goes on using its bytes after its read transaction has ended.
func copyBeside(db *bbolt.DB, path string, files Files) (name string, err error) {
	file, err := createCopy(path)
	if err != nil {
		return "", err
	}
	file.Close()
	to, err := bbolt.Open(file.Name(), 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, NoFreelistSync: true})
	if err == nil {
		err = catch(func() error { return bbolt.Compact(to, db, copyBatch) })
		if err == nil {
			err = label(to, files)
		}
		err = errors.Join(err, to.Close())
	}
	if err != nil {
		os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// label makes a copy a backup with those files or, with none, a store that may serve.
func label(db *bbolt.DB, files Files) error {
	return db.Update(func(tx *bbolt.Tx) error {
		meta := tx.Bucket(metaBucket)
		if meta == nil {
			return errors.New("it is not an Assent store")
		} else if files == nil {
			return errors.Join(meta.Delete(backupKey), meta.Delete(movingKey), meta.Delete(movedKey))
		}
		data, err := json.Marshal(files)
		return errors.Join(err, meta.Put(backupKey, data))
	})
}

// removeCopies removes what a crash left beside the store, which can hold content that has since been erased.
func removeCopies(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, e := range entries {
		if left, _ := filepath.Match(filepath.Base(path)+copySuffix+"*", e.Name()); left {
			os.Remove(filepath.Join(filepath.Dir(path), e.Name()))
		}
	}
}

// Compact closes the store, and rewrites its file without the bytes of what was deleted.
// The new file has the same log and count of commits, so the mark holds for both.
func (s *Store) Compact() error {
	s.queue.Close()
	var name string
	err := s.guard(func() (err error) {
		if err := s.failed(); err != nil {
			return err
		}
		name, err = copyBeside(s.db, s.path, nil)
		return err
	})
	if err != nil {
		return errors.Join(err, s.closeFiles())
	}
	defer os.Remove(name)
	// Replacing it under the lock keeps a server from starting on the old file. Windows cannot.
	if replace(s.path, name) == nil {
		return s.closeFiles()
	}
	return errors.Join(s.closeFiles(), replace(s.path, name))
}

// replace durably puts the file with in the place of path.
func replace(path, with string) error {
	file, err := os.OpenFile(with, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(with, path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}
