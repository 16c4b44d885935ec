package bolt

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"os"

	"go.etcd.io/bbolt"
)

// ErrBackup means that a file was written by Backup, and has not been through Restore.
var ErrBackup = errors.New("it is a backup, in which requests that have run since would still be open")

// Files are the files that are kept beside a store, by name. A backup includes them.
type Files map[string][]byte

// A backup is a store whose meta bucket has backupKey, with the Files as JSON.
var metaBucket, backupKey = []byte("meta"), []byte("backup")

// backupFiles returns the Files in a backup, or nil if db is not a backup.
func backupFiles(db *bbolt.DB) (files Files, err error) {
	err = db.View(func(tx *bbolt.Tx) error {
		meta := tx.Bucket(metaBucket)
		if meta != nil && meta.Get(backupKey) != nil && json.Unmarshal(meta.Get(backupKey), &files) != nil {
			return damaged("the keys in it cannot be read")
		}
		return nil
	})
	return files, err
}

// Backup writes one snapshot of the store, with the files, in a form that Open refuses. Updates go
// on meanwhile, however slow w is. It needs room for two copies beside the store. Give what it wrote to CheckBackup.
func (s *Store) Backup(w io.Writer, files Files) error {
	name, err := s.copyLive(files)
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
	_, err = io.Copy(io.MultiWriter(w, sum), file)
	if err == nil {
		_, err = w.Write(sum.Sum(nil))
	}
	return err
}

// copyLive is writeCompactCopy for a store that is being written. It copies the raw pages within one
// transaction, which is quick, and then leaves the deleted bytes out of that snapshot.
func (s *Store) copyLive(files Files) (name string, err error) {
	s.copying.Lock()
	defer s.copying.Unlock()
	snapshot, err := createCopy(s.path)
	if err != nil {
		return "", err
	}
	defer os.Remove(snapshot.Name())
	err = s.view(func(t tables) error {
		_, err := t.tx.WriteTo(snapshot)
		return err
	})
	if err := errors.Join(err, snapshot.Close()); err != nil {
		return "", err
	}
	err = s.guard(func() error {
		return withReadOnly(snapshot.Name(), func(db *bbolt.DB) (err error) {
			name, err = writeCompactCopy(db, s.path, files)
			return err
		})
	})
	return name, err
}
