package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/store/bolt"
	"github.com/assent/assent/web/auth"
)

type backupCommand struct {
	File string `arg:"" type:"path" help:"Where to write it. The file must not exist yet."`
}

func (cmd backupCommand) Run(ctx context.Context, path configPath) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	} else if c.Database != nil {
		return fmt.Errorf("no backup was made: back up a database with pg_dump or by archiving its WAL, and keep %s and %s from %s with it", logKeyFile, accountKeyFile, c.Data)
	} else if _, err := os.Lstat(cmd.File); err == nil {
		return fmt.Errorf("%s exists already; give the backup a new name", cmd.File)
	}
	// It gets its name only once it is whole.
	file, err := os.CreateTemp(filepath.Dir(cmd.File), filepath.Base(cmd.File)+".part-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	progress := newProgress("Copying", 0)
	err = errors.Join(operate(ctx, c, "backup", nil, io.MultiWriter(file, progress)), file.Sync(), file.Close())
	if progress.end(); err == nil {
		err = os.Rename(file.Name(), cmd.File)
	}
	if err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	fmt.Printf("Wrote %s (%s). It holds the server's keys and every request, so keep it private.\n", cmd.File, humanize.Bytes(uint64(progress.done)))
	return nil
}

func (v vault) backup(ctx context.Context, _ url.Values, w io.Writer) error {
	if err := v.ledger.Record(ctx, approval.Event{Type: approval.EventBackedUp, Actor: approval.Operator}); err != nil {
		return err
	}
	return v.store.Backup(w, v.keys.files)
}

type restoreCommand struct {
	File        string `arg:"" optional:"" type:"existingfile" help:"What assent backup wrote, or a copy of assent.db. With a database, restore that first, and give no file."`
	NothingLost bool   `help:"The database was only upgraded or moved while all replicas were stopped, so leave its open requests as they are."`
}

func (cmd restoreCommand) Run(ctx context.Context, path configPath) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	if c.Database != nil {
		return cmd.restoreDatabase(ctx, c)
	} else if cmd.File == "" || cmd.NothingLost {
		return errors.New("with no database in the config, give the backup's file and nothing else: assent restore FILE")
	}
	if err := os.MkdirAll(c.Data, 0o700); err != nil {
		return err
	} else if bolt.InUse(filepath.Join(c.Data, storeFile)) {
		return errRunning(c)
	}
	var inDoubt int
	var aside string
	err = bolt.Restore(cmd.File, filepath.Join(c.Data, storeFile), func(store *bolt.Store, files bolt.Files) (err error) {
		if err := store.View(ctx, func(rd approval.Reader) error { return audit.Verify(rd) }); err != nil {
			return fmt.Errorf("%s is damaged, and nothing was changed: %w", cmd.File, err)
		}
		if inDoubt, err = newLedger(store, slog.New(slog.DiscardHandler)).Restore(ctx, auth.EndAllSessions); err == nil {
			aside, err = makeWay(c.Data, files)
		}
		return err
	})
	if err != nil {
		return err
	}
	fmt.Printf("Restored %s into %s. Everybody has to sign in again.\n", cmd.File, c.Data)
	printInDoubt(inDoubt)
	if aside != "" {
		fmt.Printf("What it replaced is in %s. Remove that once you no longer need it.\n", aside)
	}
	return nil
}

func printInDoubt(n int) {
	fmt.Printf("Requests that may have run since the backup: %d. They are unknown until somebody settles them in the inbox.\n", n)
	fmt.Println("Passwords, passkeys, erasures and the stop switch are as they were in the backup. Make any later change to them again.")
}

// makeWay installs a backup's keys, and moves what it replaces into a new folder, which it returns if there was any.
func makeWay(data string, files bolt.Files) (aside string, err error) {
	// The store goes first, so that no crash leaves it with another's keys.
	for _, name := range []string{storeFile, accountKeyFile, logKeyFile} {
		path := filepath.Join(data, name)
		if name != storeFile {
			if old, _ := os.ReadFile(path); files[name] == nil || bytes.Equal(old, files[name]) {
				continue
			}
		}
		if _, missing := os.Lstat(path); missing == nil {
			if aside == "" {
				aside, err = os.MkdirTemp(data, "replaced-"+time.Now().UTC().Format(time.DateOnly)+"-")
			}
			if err == nil {
				err = os.Rename(path, filepath.Join(aside, name))
			}
		}
		if err == nil && name != storeFile {
			err = writeKey(path, files[name])
		}
		if err != nil {
			return aside, err
		}
	}
	return aside, nil
}

type compactCommand struct{}

func (compactCommand) Run(path configPath) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	} else if c.Database != nil {
		return errors.New("nothing was changed: to rid a database of what was erased, stop the replicas and run VACUUM FULL in it; its WAL and its backups keep those bytes until they expire")
	}
	store, err := openExistingStore(c)
	if errors.Is(err, bolt.ErrInUse) {
		return errRunning(c)
	} else if err != nil {
		return err
	} else if err := store.Compact(); err != nil {
		return err
	}
	fmt.Println("Rewrote", filepath.Join(c.Data, storeFile), "without the bytes of what was erased or deleted.")
	replaced, err := fs.Glob(os.DirFS(c.Data), "replaced-*")
	for _, name := range replaced {
		fmt.Println("They may still be in", filepath.Join(c.Data, name)+", which a restore set aside.")
	}
	return err
}

func errRunning(c *config) error {
	return fmt.Errorf("a server is using %s; stop it first", c.Data)
}
