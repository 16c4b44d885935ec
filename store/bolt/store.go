// Package bolt is approval.Store in one bbolt file, for one process.
package bolt

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"go.etcd.io/bbolt"
	bberrors "go.etcd.io/bbolt/errors"

	"github.com/assent/assent/approval"
)

// maxBatch bounds how many updates share a commit, and with it that commit's memory and time.
const maxBatch = 256

// Store is an open file.
type Store struct {
	db      *bbolt.DB
	queue   chan *update // unbuffered, so that an update that was taken is sure to be answered
	closing chan struct{}
	writer  sync.WaitGroup
	// committing is the last commit that began.
	committing atomic.Pointer[commit]
}

type update struct {
	fn   func(approval.Reader) (approval.Change, error)
	err  error
	done chan struct{}
}

type commit struct {
	txID int
	done chan struct{}
}

// Close waits for the commit in progress, and closes the file. Call it once.
func (s *Store) Close() error {
	close(s.closing)
	s.writer.Wait()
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

// Update implements approval.Store. Once fn is queued, it waits for the outcome whatever ctx does.
func (s *Store) Update(ctx context.Context, fn func(approval.Reader) (approval.Change, error)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	u := &update{fn: fn, done: make(chan struct{})}
	select {
	case s.queue <- u:
		<-u.done
		return u.err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closing:
		return bberrors.ErrDatabaseNotOpen
	}
}

// writeQueued is the one writer. It commits whatever queued up during the last commit, so that a
// lone update waits for no timer and a crowd shares one sync.
func (s *Store) writeQueued() {
	for {
		select {
		case <-s.closing:
			return
		case first := <-s.queue:
			batch := s.gather(first)
			err := s.write(batch)
			for _, u := range batch {
				// Even a refusal is void if the commit fails, since it may rest on the batch's own writes.
				if err != nil {
					u.err = err
				}
				close(u.done)
			}
		}
	}
}

func (s *Store) gather(first *update) []*update {
	batch := []*update{first}
	for len(batch) < maxBatch {
		select {
		case u := <-s.queue:
			batch = append(batch, u)
		default:
			return batch
		}
	}
	return batch
}

func (s *Store) write(batch []*update) error {
	tx, err := s.db.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only after Commit
	dirty := false
	for _, u := range batch {
		var change approval.Change
		if change, u.err = u.run(tables{tx}); u.err != nil || change.Empty() {
			continue
		}
		if err := (tables{tx}).apply(change); err != nil {
			return err
		}
		dirty = true
	}
	if !dirty {
		return nil
	}
	c := &commit{txID: tx.ID(), done: make(chan struct{})}
	s.committing.Store(c)
	defer close(c.done)
	return tx.Commit()
}

// run keeps one caller's panic from taking down the writer, and the steps in flight with it.
func (u *update) run(rd approval.Reader) (_ approval.Change, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic in update: %v\n%s", p, debug.Stack())
		}
	}()
	return u.fn(rd)
}
