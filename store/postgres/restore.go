package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/assent/assent/approval"
)

// errRestored is what every call returns for a restored database, until Recover or Rehome. It is
// bolt.ErrBackup's counterpart.
var errRestored = errors.New("the database was restored from a backup or has lost commits, so requests that have run could be open again; " +
	"stop every replica, and run: assent restore (with --nothing-lost if it was only upgraded or moved while all replicas were stopped)")

// checkHistory refuses a database that has gone back in time or been replaced, and otherwise records how
// far its log has come.
func (s *Store) checkHistory(t *tx) error {
	switch {
	case t.restored:
		return errRestored
	case t.behind:
		// Replicas that have seen less must stop too.
		t.exec("ROLLBACK")
		t.exec("UPDATE head SET home = '' WHERE id = $1", t.id)
		return errors.Join(errRestored, t.flush(responseTimeout))
	case t.head.Size == 0 && s.seen.sawOnlyOthers(t.id):
		return fmt.Errorf("the database is empty, but this host has used another; check the URL, or make the database anew and load its backup; to start over, remove %s", s.seen.file)
	case !s.id.CompareAndSwap(nil, t.id) && s.id.Load() != t.id:
		// In the log as it was then, this replica's config may be in force although it has been replaced.
		return errors.New("the database has been restored since this replica started; restart it")
	}
	s.seen.advance(t.id, t.head)
	return nil
}

// Recover lets a restored database serve again, in one transaction with the changes that repair makes.
func (s *Store) Recover(ctx context.Context, repair func(approval.Store) error) error {
	return s.withLock(ctx, func(t *tx) error {
		if t.head.Size == 0 {
			return errors.New("the database is empty, so no backup has been loaded; make it anew, load the backup, and run assent restore again")
		}
		var err error
		t.id, err = firstRow(query(t, pgx.RowTo[string], "UPDATE head SET home = home(tableoid), id = gen_random_uuid() RETURNING id"))
		if err != nil {
			return err
		}
		return repair(txStore{t})
	})
}

// Rehome lets a database that was moved whole serve again, unless a replica has seen more of its log.
func (s *Store) Rehome(ctx context.Context) error {
	return s.withLock(ctx, func(t *tx) error {
		home, err := firstRow(query(t, pgx.RowTo[string], "SELECT home FROM head"))
		if err != nil {
			return err
		}
		if t.behind || home == "" {
			return errors.New("the database lacks log entries that a replica has seen, so something was lost; run assent restore without --nothing-lost")
		}
		t.exec("UPDATE head SET home = home(tableoid)")
		return nil
	})
}

// withLock runs fn in a transaction of its own, under the head's lock.
func (s *Store) withLock(ctx context.Context, fn func(*tx) error) error {
	t, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer t.end()
	t.exec("SET LOCAL idle_in_transaction_session_timeout = '1min'")
	if err := fn(t); err != nil {
		return err
	}
	return s.commit(t)
}

// Load fills an empty database in one transaction, so that an interruption leaves it empty.
func (s *Store) Load(ctx context.Context, fill func(approval.Store) error) error {
	return s.withLock(ctx, func(t *tx) error {
		if err := s.checkHistory(t); err != nil {
			return err
		}
		if t.head.Size > 0 {
			return errors.New("the database is not empty: Assent has been used with it")
		}
		return fill(txStore{t})
	})
}

// ID returns the database's id, which Recover changes.
func (s *Store) ID(ctx context.Context) (id string, err error) {
	err = s.View(ctx, func(rd approval.Reader) error {
		id = rd.(*tx).id
		return nil
	})
	return id, err
}

// txStore is a Store within one transaction, for one goroutine.
type txStore struct{ t *tx }

func (l txStore) View(_ context.Context, fn func(approval.Reader) error) error { return fn(l.t) }

func (l txStore) Update(_ context.Context, fn func(approval.Reader) (approval.Change, error)) error {
	change, err := fn(l.t)
	if err == nil {
		err = l.t.apply(change)
	}
	if err != nil {
		return err
	}
	return l.t.flush(statementTimeout)
}
