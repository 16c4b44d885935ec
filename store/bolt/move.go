package bolt

import (
	"errors"
	"os"

	"go.etcd.io/bbolt"
)

var (
	// ErrMoved means that the store lives on elsewhere, so that the file's open requests may have run since.
	ErrMoved = errors.New("it has been copied to a database, where its open requests may have run since")
	// ErrMoving means that a move was interrupted, and may or may not have arrived.
	ErrMoving = errors.New("its copy to a database was interrupted")
)

// The meta bucket has movingKey, with the destination, from just before a copy is committed. Then movedKey joins it.
var movingKey, movedKey = []byte("moving"), []byte("moved")

// Moved reports whether the store at path has been moved to a database, or does not exist.
func Moved(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist) || errors.Is(checkServable(path), ErrMoved)
}

// checkNotMoved returns ErrMoved or ErrMoving if a move to a database has finished or begun.
func checkNotMoved(db *bbolt.DB) error {
	return db.View(func(tx *bbolt.Tx) error {
		meta := tx.Bucket(metaBucket)
		switch {
		case meta == nil:
			return nil
		case meta.Get(movedKey) != nil:
			return ErrMoved
		case meta.Get(movingKey) != nil:
			return ErrMoving
		}
		return nil
	})
}

// OpenToMove is like Open, but also opens a file whose move was interrupted, and returns that move's destination.
func OpenToMove(path string) (s *Store, destination string, err error) {
	s, err = openTolerating(path, ErrMoving)
	if err != nil {
		return nil, "", err
	}
	err = s.view(func(t tables) error {
		destination = string(t.tx.Bucket(metaBucket).Get(movingKey))
		return nil
	})
	return s, destination, err
}

// Leave records that a move to destination has begun, after which Open refuses the file. Call it before a
// copy is committed, so that the two never both serve.
func (s *Store) Leave(destination string) error { return s.putMeta(movingKey, destination) }

// Arrived records that the move has finished, after which OpenToMove refuses the file too.
func (s *Store) Arrived() error { return s.putMeta(movedKey, "yes") }

func (s *Store) putMeta(key []byte, value string) error {
	return s.update(func(t tables) (bool, error) { return true, t.tx.Bucket(metaBucket).Put(key, []byte(value)) })
}
