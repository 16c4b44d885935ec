package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/assent/assent/cmd/assent/internal/config"
	"github.com/assent/assent/cmd/assent/internal/datadir"
)

type restoreCommand struct {
	file        string
	nothingLost bool
	checkOnly   bool
}

func (cmd restoreCommand) run(ctx context.Context, configName string) error {
	if cmd.checkOnly {
		return cmd.check(ctx)
	}
	f, err := readConfig(configName)
	if err != nil {
		return err
	}
	if f.HasDatabase() {
		return cmd.restoreDatabase(ctx, f)
	}
	return cmd.restoreFile(ctx, f)
}

// check checks a backup. It needs no config, so that it can run wherever backups are kept.
func (cmd restoreCommand) check(ctx context.Context) error {
	if cmd.file == "" || cmd.nothingLost {
		return errors.New("give the backup's file and nothing else: assent restore --check FILE")
	}
	if err := datadir.CheckBackup(ctx, cmd.file); err != nil {
		return err
	}
	fmt.Printf("%s is whole, and can be restored. Nothing was changed.\n", cmd.file)
	return nil
}

func (cmd restoreCommand) restoreFile(ctx context.Context, f *config.File) error {
	if cmd.file == "" || cmd.nothingLost {
		return errors.New("with no database in the config, give the backup's file and nothing else: assent restore FILE")
	}
	restored, err := datadir.RestoreFile(ctx, f, cmd.file)
	if err != nil {
		return err
	}
	fmt.Printf("Restored %s into %s. Everybody has to sign in again.\n", cmd.file, f.Data)
	printRestored(restored)
	return nil
}

func (cmd restoreCommand) restoreDatabase(ctx context.Context, f *config.File) error {
	if cmd.file != "" {
		return errors.New("nothing was changed: restore a database with pg_restore or to a point in time, then run assent restore with no file; " +
			"for a file of assent backup, restore it with no database in the config, then run assent copy-store")
	}
	if cmd.nothingLost {
		if err := datadir.AcceptMovedDatabase(ctx, f); err != nil {
			return err
		}
		fmt.Println("The database can serve again, with its open requests as they were.")
		return nil
	}
	restored, err := datadir.RestoreDatabase(ctx, f)
	if err != nil {
		return err
	}
	fmt.Println("The database can serve again. Everybody has to sign in again.")
	printRestored(restored)
	return nil
}

func printRestored(r datadir.Restored) {
	fmt.Printf("Requests that may have run since the backup: %d. They are unknown until somebody settles them in the inbox.\n", r.InDoubt)
	fmt.Println("Passwords, passkeys, erasures and the stop switch are as they were in the backup. Make any later change to them again.")
	if r.Replaced != "" {
		fmt.Printf("What it replaced is in %s. Remove that once you no longer need it.\n", r.Replaced)
	}
}
