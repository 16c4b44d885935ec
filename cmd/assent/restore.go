package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/notify"
	"github.com/assent/assent/store/bolt"
	"github.com/assent/assent/web/auth"
)

type restoreCommand struct {
	file        string
	nothingLost bool
	checkOnly   bool
}

func (cmd restoreCommand) run(ctx context.Context, path configPath) error {
	if cmd.checkOnly {
		return cmd.check(ctx)
	}
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	if c.Database != nil {
		return cmd.restoreDatabase(ctx, c)
	} else if cmd.file == "" || cmd.nothingLost {
		return errors.New("with no database in the config, give the backup's file and nothing else: assent restore FILE")
	}
	if err := os.MkdirAll(c.Data, 0o700); err != nil {
		return err
	} else if bolt.InUse(filepath.Join(c.Data, storeFile)) {
		return errRunning(c)
	}
	var inDoubt int
	var aside string
	err = bolt.Restore(cmd.file, filepath.Join(c.Data, storeFile), func(store *bolt.Store, files bolt.Files) (err error) {
		if err := checkBackupKeys(files); err != nil {
			return fmt.Errorf("cannot restore %s, and nothing was changed: %w", cmd.file, err)
		}
		if inDoubt, err = c.recoverFromBackup(ctx, store); err != nil {
			return err
		}
		if bolt.InUse(filepath.Join(c.Data, storeFile)) { // one may have started during the checks
			return errRunning(c)
		}
		aside, err = makeWay(c.Data, files)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Printf("Restored %s into %s. Everybody has to sign in again.\n", cmd.file, c.Data)
	printInDoubt(inDoubt)
	if aside != "" {
		fmt.Printf("What it replaced is in %s. Remove that once you no longer need it.\n", aside)
	}
	return nil
}

// check needs no config, so that it can run wherever backups are kept.
func (cmd restoreCommand) check(ctx context.Context) error {
	if cmd.file == "" || cmd.nothingLost {
		return errors.New("give the backup's file and nothing else: assent restore --check FILE")
	}
	err := checkBackup(ctx, cmd.file)
	switch {
	case errors.Is(err, bolt.ErrInUse):
		return fmt.Errorf("a server is using %s; to check its store, run assent backup, which checks what it writes", cmd.file)
	case ctx.Err() != nil:
		return fmt.Errorf("the check of %s was interrupted", cmd.file)
	case err != nil:
		return fmt.Errorf("%s cannot be restored: %w", cmd.file, err)
	}
	fmt.Printf("%s is whole, and can be restored. Nothing was changed.\n", cmd.file)
	return nil
}

// recoverFromBackup leaves the news of what is in doubt in the outbox, for the next start to send.
func (c *config) recoverFromBackup(ctx context.Context, store approval.Store) (inDoubt int, err error) {
	// Only sending needs the channels' secrets, and serve names any mistake in them.
	n, _ := c.notifications(c.signInWithoutSecrets())
	ledger := quietLedger(store)
	ledger.Announcer = notify.Notifier{Channels: n.channels}.Announce
	return ledger.Restore(ctx, auth.EndAllSessions)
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
