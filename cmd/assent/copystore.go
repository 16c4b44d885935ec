package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/store/bolt"
	"github.com/assent/assent/store/postgres"
)

func runCopyStore(ctx context.Context, path configPath) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	file := filepath.Join(c.Data, storeFile)
	if c.Database == nil {
		return fmt.Errorf("%s names no database to copy to; add database: ${DATABASE_URL}", path)
	} else if _, err := os.Stat(file); err != nil {
		return fmt.Errorf("there is no store to copy: %w", err)
	}
	from, destination, err := bolt.OpenToMove(file)
	if errors.Is(err, bolt.ErrInUse) {
		return errRunning(c)
	} else if err != nil {
		return withRemedy(err, file)
	}
	defer from.Close()
	if err := from.Check(ctx); err != nil {
		return err
	}
	to, err := c.connect(ctx, postgres.Upgrade)
	if err != nil {
		return err
	}
	defer to.Close()
	head, err := moveStore(ctx, from, to, destination)
	if err != nil {
		return fmt.Errorf("the copy did not finish, and it is safe to run assent copy-store again: %w", err)
	}
	fmt.Printf("Copied %s to the database. Both logs have %d entries, and the root %s.\n", file, head.N, head.Hash)
	fmt.Printf("The file no longer serves; remove it once the database is backed up. Every replica needs %s and %s from %s.\n", logKeyFile, accountKeyFile, c.Data)
	return nil
}

// moveStore leaves at most one of the stores able to serve, wherever it is interrupted. Destination is
// where an earlier try had got as far as its commit.
func moveStore(ctx context.Context, from *bolt.Store, to *postgres.Store, destination string) (head tlog.Tree, err error) {
	id, err := to.ID(ctx)
	if err != nil {
		return head, err
	} else if destination != "" && destination != id {
		return head, errors.New("an earlier try may have reached another database; name that one or, if it is gone, run assent restore on the file")
	}
	err = from.View(ctx, func(rd approval.Reader) (err error) {
		head, err = audit.Head(rd)
		return err
	})
	if err != nil {
		return head, err
	}
	if destination != "" && to.View(ctx, func(rd approval.Reader) error { return startsWith(rd, head) }) == nil {
		return head, from.Arrived()
	}
	err = to.Load(ctx, func(locked approval.Store) error {
		shown := int64(-1)
		err := from.Dump(func(c approval.Change, done, total int64) error {
			if tenths := 10 * done / total; tenths > shown {
				shown = tenths
				fmt.Fprintf(os.Stderr, "Copying: %d of %d rows (%d%%)\n", done, total, 100*done/total)
			}
			return locked.Update(ctx, func(approval.Reader) (approval.Change, error) { return c, nil })
		})
		if err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "Checking every entry of the copy")
		if err := locked.View(ctx, func(rd approval.Reader) error { return errors.Join(audit.Verify(rd), startsWith(rd, head)) }); err != nil {
			return err
		}
		return from.Leave(id)
	})
	if err != nil {
		return head, err
	}
	return head, from.Arrived()
}

// shortened is a log as it was at an earlier size.
type shortened struct {
	audit.Log
	size int64
}

func (s shortened) LogSize() (int64, error) { return s.size, nil }

func startsWith(log audit.Log, want tlog.Tree) error {
	got, err := audit.Head(shortened{log, want.N})
	if err == nil && got != want {
		return errors.New("the copy's log has another root")
	}
	return err
}
