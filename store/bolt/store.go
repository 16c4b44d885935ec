package bolt

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/store/internal/batch"
)

// Store is an approval.Store in an open bbolt file.
type Store struct {
	path  string
	db    *bbolt.DB
	mark  *markFile
	queue *batch.Queue
	// committing is the last commit that began.
	committing atomic.Pointer[commit]
	// fatal is what every call returns once the file has turned out to be damaged or behind.
	fatal atomic.Pointer[error]
	// locksLost is set if bbolt panicked while it began a transaction, which leaves its locks held.
	locksLost atomic.Bool
	// copying lets one backup at a time use memory for its copy.
	copying sync.Mutex
}

type commit struct {
	txID int
	done chan struct{}
}

// Close waits for the commit in progress, and closes the file. Call it once.
func (s *Store) Close() error {
	if s.locksLost.Load() { // closing would wait for ever
		return errors.Join(s.fatalError(), s.mark.close())
	}
	s.queue.Close()
	return s.closeFiles()
}

func (s *Store) closeFiles() error { return errors.Join(s.db.Close(), s.mark.close()) }

// View implements approval.Store.
func (s *Store) View(ctx context.Context, fn func(approval.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.view(func(t tables) error { return fn(t) })
}

// view runs fn on the last commit, once that commit is synced and in the mark.
func (s *Store) view(fn func(tables) error) error {
	return s.transact(false, func(t tables) error {
		// bbolt shows a commit to readers a moment before its last sync returns.
		if c := s.committing.Load(); t.tx.ID() == c.txID {
			<-c.done
		}
		if err := s.mark.advance(t); err != nil {
			return err
		}
		return fn(t)
	})
}

// Update implements approval.Store.
func (s *Store) Update(ctx context.Context, fn func(approval.Reader) (approval.Change, error)) error {
	return s.queue.Update(ctx, func(rd approval.Reader) (change approval.Change, err error) {
		err = s.guard(func() (err error) {
			change, err = fn(rd)
			return err
		})
		return change, err
	})
}

func (s *Store) write(b batch.Batch) error {
	return s.update(func(t tables) (bool, error) { return b.Run(t, t.apply) })
}

// update commits what fn has changed, and returns once all that fn has seen is in the mark.
func (s *Store) update(fn func(tables) (changed bool, _ error)) error {
	err := s.transact(true, func(t tables) error {
		changed, err := fn(t)
		if err != nil || !changed {
			return err
		}
		return s.commit(t)
	})
	if err != nil {
		return err
	}
	// A crash here leaves the mark one commit behind. Nobody has heard of that commit, and Open catches up.
	return s.advanceMark()
}

// advanceMark brings the mark up to the last commit.
func (s *Store) advanceMark() error { return s.view(func(tables) error { return nil }) }

func (s *Store) commit(t tables) error {
	if err := s.fatalError(); err != nil { // an update of this batch has met a damaged page
		return err
	}
	if err := t.countCommit(); err != nil {
		return err
	}
	s.limitGrowth(t.tx.Size())
	c := &commit{txID: t.tx.ID(), done: make(chan struct{})}
	s.committing.Store(c)
	defer close(c.done)
	return t.tx.Commit()
}

// limitGrowth has the next commit that needs room add a sixteenth of the file's size, and 16 MiB at most.
// By itself, bbolt would go by the mapping's size.
func (s *Store) limitGrowth(size int64) { s.db.AllocSize = int(min(size/16, 16<<20)) }

// transact runs fn in a transaction, which is rolled back unless fn commits it. After a panic,
// bbolt's own Update would scan the damaged file in a goroutine where nothing can be recovered.
func (s *Store) transact(writable bool, fn func(tables) error) error {
	return s.guard(func() error {
		marked := s.mark.txID.Load()
		tx, err := s.begin(writable)
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // fails only after Commit
		last := int64(tx.ID())
		if writable {
			last--
		}
		// bbolt reads its meta pages for each transaction, and silently passes over a damaged one.
		if last < marked {
			return s.setFatal(ErrBehind)
		}
		return fn(newTables(tx))
	})
}

func (s *Store) begin(writable bool) (tx *bbolt.Tx, _ error) {
	if err := s.fatalError(); err != nil {
		return nil, err
	}
	err := catchPanic(func() (err error) {
		tx, err = s.db.Begin(writable)
		return err
	})
	if isPanic(err) {
		defer s.locksLost.Store(true)
		return nil, s.setFatal(damaged("its first two pages cannot be read"))
	}
	return tx, err
}
