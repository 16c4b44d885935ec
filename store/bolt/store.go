// Package bolt is approval.Store in one bbolt file, for one process.
package bolt

import (
	"context"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/store/internal/batch"
)

// Store is an open file.
type Store struct {
	db    *bbolt.DB
	queue *batch.Queue
	// committing is the last commit that began.
	committing atomic.Pointer[commit]
}

type commit struct {
	txID int
	done chan struct{}
}

// Close waits for the commit in progress, and closes the file. Call it once.
func (s *Store) Close() error {
	s.queue.Close()
	return s.db.Close()
}

// View implements approval.Store.
func (s *Store) View(ctx context.Context, fn func(approval.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.db.View(func(tx *bbolt.Tx) error {
		// bbolt shows a commit to readers a moment before its last sync returns.
		if c := s.committing.Load(); tx.ID() == c.txID {
			<-c.done
		}
		return fn(tables{tx})
	})
}

// Update implements approval.Store.
func (s *Store) Update(ctx context.Context, fn func(approval.Reader) (approval.Change, error)) error {
	return s.queue.Update(ctx, fn)
}

func (s *Store) write(b batch.Batch) error {
	tx, err := s.db.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only after Commit
	if dirty, err := b.Run(tables{tx}, tables{tx}.apply); !dirty {
		return err
	}
	c := &commit{txID: tx.ID(), done: make(chan struct{})}
	s.committing.Store(c)
	defer close(c.done)
	return tx.Commit()
}
