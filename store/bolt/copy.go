package bolt

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"

	"go.etcd.io/bbolt"
)

// ErrBackup means that a file was written by Backup, and has not been through Restore.
var ErrBackup = errors.New("it is a backup, in which requests that have run since would still be open")

// Files are kept beside a store, by name, and travel inside its backup.
type Files map[string][]byte

// A backup is a store whose meta bucket has backupKey, with the Files as JSON.
var metaBucket, backupKey = []byte("meta"), []byte("backup")

// copySuffix starts the end of the name of a copy that is being made.
const copySuffix = ".copy-"

// filesIn returns nil unless db is a backup.
func filesIn(db *bbolt.DB) (files Files, err error) {
	err = db.View(func(tx *bbolt.Tx) error {
		if meta := tx.Bucket(metaBucket); meta != nil && meta.Get(backupKey) != nil {
			return json.Unmarshal(meta.Get(backupKey), &files)
		}
		return nil
	})
	return files, err
}

// copyBeside writes one snapshot of db to a new file beside path. It has only live data, and
// nothing that was deleted. Unless files is nil, it is a backup.
func copyBeside(db *bbolt.DB, path string, files Files) (name string, err error) {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+copySuffix)
	if err != nil {
		return "", err
	}
	file.Close()
	to, err := bbolt.Open(file.Name(), 0o600, &bbolt.Options{NoSync: true, NoFreelistSync: true})
	if err == nil {
		err = errors.Join(bbolt.Compact(to, db, 16<<20), mark(to, files), to.Sync(), to.Close())
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return file.Name(), err
}

func mark(db *bbolt.DB, files Files) error {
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

// Backup writes one snapshot of the store, with the files, in a form that Open refuses. Updates go on meanwhile.
func (s *Store) Backup(w io.Writer, files Files) error {
	name, err := copyBeside(s.db, s.db.Path(), files)
	if err != nil {
		return err
	}
	defer os.Remove(name)
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err = io.Copy(io.MultiWriter(w, sum), file); err == nil {
		_, err = w.Write(sum.Sum(nil))
	}
	return err
}

// checkSum checks the SHA-256 that ends a backup. A plain store has none, and is whole pages long.
func checkSum(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size()%512 != sha256.Size {
		return err
	}
	sum := sha256.New()
	_, copyErr := io.CopyN(sum, file, info.Size()-sha256.Size)
	want, err := io.ReadAll(file)
	if err = errors.Join(copyErr, err); err == nil && !bytes.Equal(sum.Sum(nil), want) {
		return errors.New("it is damaged: it does not match its checksum")
	}
	return err
}

// Restore puts a copy of a backup, or of a plain store, at path. First mend gets the copy, with the
// backup's files; only if it succeeds is there anything that Open accepts.
func Restore(from, path string, mend func(*Store, Files) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil { // which is bbolt's answer to a damaged page
			removeCopies(path)
			err = fmt.Errorf("cannot read %s: it is damaged: %v", from, fault)
		}
	}()
	var db *bbolt.DB
	if err = checkSum(from); err == nil {
		db, err = openToRead(from)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", from, err)
	}
	files, err := filesIn(db)
	var name string
	if err == nil {
		name, err = copyBeside(db, path, nil)
	}
	if db.Close(); err != nil {
		return fmt.Errorf("cannot copy %s: %w", from, err)
	}
	defer os.Remove(name)
	s, err := Open(name)
	if err != nil {
		return err
	}
	if err := errors.Join(mend(s, files), s.Close()); err != nil {
		return err
	}
	return replace(path, name)
}

// Compact closes the store, and rewrites its file without the bytes of what was deleted.
func (s *Store) Compact() error {
	path := s.db.Path()
	name, err := copyBeside(s.db, path, nil)
	if err != nil {
		return errors.Join(err, s.Close())
	}
	defer os.Remove(name)
	// Replacing it under the lock keeps a server from starting on the old file. Windows cannot.
	if replace(path, name) == nil {
		return s.Close()
	}
	return errors.Join(s.Close(), replace(path, name))
}

func replace(path, with string) error {
	if err := os.Rename(with, path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}
