package approval

import (
	"context"
	"fmt"
	"maps"
)

// ReplacedError means that a replica has a config which was once in force, and no longer is.
type ReplacedError struct {
	// Entry is the one that logged the config now in force, and Keys are those in which it differs.
	Entry int64
	Keys  []string
}

func (e *ReplacedError) Error() string {
	return fmt.Sprintf("this config has been replaced by that of log entry %d", e.Entry)
}

// ErrOutdated can come between two transactions of one call, so the first may have been saved.
var ErrOutdated = Errorf(CodeUnavailable, "This replica's config is outdated, so it has stopped serving.")

// FileSetting identifies the config file alone, so that a new secret or version does not make an old file new.
const FileSetting = "config file"

// Join stands for Recover and RecordSettings in a store that replicas share. Settings that the log
// has never had come into force; those that have been replaced are refused, so that an old replica
// cannot bring them back by restarting. First agree gets those in force, if any, and may refuse.
// The returned ledger fails every transaction once other settings are in force.
func (l Ledger) Join(ctx context.Context, settings map[string]string, agree func(inForce map[string]string) error) (Ledger, error) {
	if err := l.catalogAll(ctx); err != nil {
		return l, err
	}
	f := fenced{Store: l.Store}
	err := l.Write(ctx, func(tx *Tx) error {
		entry, inForce, err := lastSettings(tx)
		if err == nil {
			err = agree(inForce)
		}
		if f.entry = entry; err != nil || inForce != nil && maps.Equal(inForce, settings) {
			return err
		}
		for index, err := range tx.Positions(configured, entry) {
			if err != nil {
				return err
			} else if earlier, err := readDetail(tx, index); err != nil {
				return err
			} else if file := settings[FileSetting]; maps.Equal(earlier.Settings, settings) || file == earlier.Settings[FileSetting] && file != inForce[FileSetting] {
				return &ReplacedError{Entry: entry, Keys: differingKeys(inForce, settings)}
			}
		}
		f.entry = tx.next()
		return tx.logSettings(inForce, settings)
	})
	l.Store = f
	return l, err
}

// Unfenced is for saving what came of something that was begun under the settings then in force.
func (l Ledger) Unfenced() Ledger {
	if f, ok := l.Store.(fenced); ok {
		l.Store = f.Store
	}
	return l
}

// checkInForce is for what goes by the config before any transaction would notice that it is outdated.
func (s *Service) checkInForce(ctx context.Context) error {
	return s.ledger.Store.View(ctx, func(Reader) error { return nil })
}

// readUnfenced lets the call that ran a request tell what came of it.
func (s *Service) readUnfenced(ctx context.Context, agent Agent, token string) (snap Snapshot, err error) {
	err = s.ledger.Unfenced().Store.View(ctx, func(rd Reader) (err error) {
		snap, err = readOwn(rd, agent, byToken(token), ErrOutdated)
		return err
	})
	return snap, err
}

// fenced checks within each transaction, so that nothing is saved under settings after those that replace them.
type fenced struct {
	Store
	entry int64
}

func (f fenced) check(rd Reader) error {
	entry, _, err := first(rd.Positions(configured, Newest))
	if err == nil && entry != f.entry {
		return ErrOutdated
	}
	return err
}

func (f fenced) View(ctx context.Context, fn func(Reader) error) error {
	return f.Store.View(ctx, func(rd Reader) error {
		if err := f.check(rd); err != nil {
			return err
		}
		return fn(rd)
	})
}

func (f fenced) Update(ctx context.Context, fn func(Reader) (Change, error)) error {
	return f.Store.Update(ctx, func(rd Reader) (Change, error) {
		if err := f.check(rd); err != nil {
			return Change{}, err
		}
		return fn(rd)
	})
}

// Changed wakes whoever waits on a request that another replica may have changed, or with "" on any.
func (s *Service) Changed(id string) { s.watchers.wake(id) }
