package datadir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/cmd/assent/internal/config"
	"github.com/assent/assent/store/bolt"
	"github.com/assent/assent/store/postgres"
)

// CopyToDatabase moves the store from its file into the config's database, and returns the size and
// root of the log. It writes lines about its progress. After an error it is safe to call again.
func CopyToDatabase(ctx context.Context, f *config.File, progress io.Writer) (head tlog.Tree, _ error) {
	if !f.HasDatabase() {
		return head, fmt.Errorf("%s names no database to copy to; add database: ${DATABASE_URL}", f.Name)
	}
	path := StorePath(f)
	if _, err := os.Stat(path); err != nil {
		return head, fmt.Errorf("there is no store to copy: %w", err)
	}
	from, destination, err := bolt.OpenToMove(path)
	if errors.Is(err, bolt.ErrInUse) {
		return head, errServerRunning(f)
	}
	if err != nil {
		return head, withRemedy(err, path)
	}
	defer from.Close()
	if err := from.Check(ctx); err != nil {
		return head, err
	}
	to, err := connect(ctx, f, postgres.Upgrade)
	if err != nil {
		return head, err
	}
	defer to.Close()
	head, err = moveStore(ctx, from, to, destination, progress)
	if err != nil {
		return head, fmt.Errorf("the copy did not finish, and it is safe to run assent copy-store again: %w", err)
	}
	return head, nil
}

// moveStore copies a store and retires its file. Wherever it is interrupted, at most one of the two
// can serve. destination is the id of the database in which an earlier try got as far as its commit, or "".
func moveStore(ctx context.Context, from *bolt.Store, to *postgres.Store, destination string, progress io.Writer) (head tlog.Tree, err error) {
	id, err := to.ID(ctx)
	if err != nil {
		return head, err
	}
	if destination != "" && destination != id {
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
				fmt.Fprintf(progress, "Copying: %d of %d rows (%d%%)\n", done, total, 100*done/total)
			}
			return locked.Update(ctx, func(approval.Reader) (approval.Change, error) { return c, nil })
		})
		if err != nil {
			return err
		}
		fmt.Fprintln(progress, "Checking every entry of the copy")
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

// logPrefix is a log as it was at an earlier size.
type logPrefix struct {
	audit.Log
	size int64
}

func (s logPrefix) LogSize() (int64, error) { return s.size, nil }

// startsWith returns an error unless the log's first entries have that root.
func startsWith(log audit.Log, want tlog.Tree) error {
	got, err := audit.Head(logPrefix{log, want.N})
	if err == nil && got != want {
		return errors.New("the copy's log has another root")
	}
	return err
}
