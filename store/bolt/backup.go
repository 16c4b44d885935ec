package bolt

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"
	bberrors "go.etcd.io/bbolt/errors"

	"github.com/assent/assent/migrations"
)

// ErrBackup means that a file was written by Backup, and has not been through Restore.
var ErrBackup = errors.New("it is a backup, in which requests that have run since would still be open")

// Files are kept beside a store, by name, and travel inside its backup.
type Files map[string][]byte

// A backup is a store whose meta bucket has backupKey, with the Files as JSON.
var metaBucket, backupKey = []byte("meta"), []byte("backup")

// filesIn returns nil unless db is a backup.
func filesIn(db *bbolt.DB) (files Files, err error) {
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
	if _, err = io.Copy(io.MultiWriter(w, sum), file); err == nil {
		_, err = w.Write(sum.Sum(nil))
	}
	return err
}

// copyLive is copyBeside for a store that is being written. It copies the raw pages within one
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
		return read(snapshot.Name(), func(db *bbolt.DB) (err error) {
			name, err = copyBeside(db, s.path, files)
			return err
		})
	})
	return name, err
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
		return damaged("it does not match its checksum")
	}
	return err
}

// CheckBackup checks a backup, or a plain store, as Restore does, and returns the backup's files. It changes nothing.
func CheckBackup(ctx context.Context, path string) (Files, error) {
	return readBackup(ctx, path, func(*bbolt.DB) error { return nil })
}

// readBackup runs fn on a backup, or a plain store, once all of it has been checked.
func readBackup(ctx context.Context, path string, fn func(*bbolt.DB) error) (files Files, err error) {
	if err := checkSum(path); err != nil {
		return nil, err
	}
	err = read(path, func(db *bbolt.DB) (err error) {
		if files, err = filesIn(db); err != nil {
			return err
		}
		if err := checkAnyFormat(ctx, db); err != nil {
			return err
		}
		return fn(db)
	})
	return files, err
}

// checkAnyFormat checks the contents of a read-only file. An older format is checked in an upgraded, temporary copy.
func checkAnyFormat(ctx context.Context, db *bbolt.DB) error {
	err := migrations.Bolt(db)
	if err == nil {
		return db.View(func(tx *bbolt.Tx) error { return tables{tx}.check(ctx) })
	}
	if !errors.Is(err, bberrors.ErrDatabaseReadOnly) {
		return err
	}
	name, err := copyBeside(db, filepath.Join(os.TempDir(), "assent"), nil)
	if err != nil {
		return err
	}
	defer os.Remove(name)
	upgraded, err := openToWrite(name)
	if err != nil {
		return err
	}
	defer upgraded.Close()
	if err := migrations.Bolt(upgraded); err != nil {
		return err
	}
	return checkAnyFormat(ctx, upgraded)
}

// Restore checks a backup, or a plain store, and puts a copy of it at path. First mend gets the
// copy, with the backup's files; only if it succeeds is there anything that Open accepts.
func Restore(from, path string, mend func(*Store, Files) error) error {
	var name string
	files, err := readBackup(context.Background(), from, func(db *bbolt.DB) (err error) {
		name, err = copyBeside(db, path, nil)
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot restore %s, and nothing was changed: %w", from, err)
	}
	defer os.Remove(name)
	defer os.Remove(name + markSuffix)
	s, err := Open(name)
	if err != nil {
		return err
	}
	if err := errors.Join(mend(s, files), s.Close()); err != nil {
		return err
	}
	// A crash between these two leaves a mark without its store, which Open refuses until a restore has finished.
	if err := replace(path+markSuffix, name+markSuffix); err != nil {
		return err
	}
	return replace(path, name)
}
