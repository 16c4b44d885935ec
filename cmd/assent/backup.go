package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/store/bolt"
)

func runBackup(ctx context.Context, path configPath, target string) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	} else if c.Database != nil {
		return fmt.Errorf("no backup was made: back up a database with pg_dump or by archiving its WAL, and keep %s and %s from %s with it", logKeyFile, accountKeyFile, c.Data)
	} else if _, err := os.Lstat(target); err == nil {
		return fmt.Errorf("%s exists already; give the backup a new name", target)
	}
	// It gets its name only once it is whole and has been checked.
	file, err := os.CreateTemp(filepath.Dir(target), filepath.Base(target)+".part-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	progress := newProgress("Copying", 0)
	err = errors.Join(operate(ctx, c, "backup", nil, io.MultiWriter(file, progress)), file.Sync(), file.Close())
	progress.end()
	if err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	if err := checkBackup(ctx, file.Name()); err != nil {
		return fmt.Errorf("no backup was made, and earlier ones should be kept: the copy of %s did not pass its check: %w", filepath.Join(c.Data, storeFile), err)
	}
	if err := os.Rename(file.Name(), target); err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	// Not every folder that can be written can be synced, and the file itself has been.
	_ = syncFolder(filepath.Dir(target))
	fmt.Printf("Wrote %s (%s), and checked it. It holds the server's keys and every request, so keep it private.\n", target, humanize.Bytes(uint64(progress.done)))
	return nil
}

// checkBackup makes every check that a restore makes, and changes nothing.
func checkBackup(ctx context.Context, file string) error {
	files, err := bolt.CheckBackup(ctx, file)
	if err != nil {
		return err
	}
	return checkBackupKeys(files)
}

// checkBackupKeys accepts a plain copy of a store, which has no files.
func checkBackupKeys(files bolt.Files) error {
	if files == nil {
		return nil
	}
	if _, err := audit.ParseKey(string(files[logKeyFile])); err != nil || len(files[accountKeyFile]) == 0 {
		return fmt.Errorf("%w: the keys in it cannot be read", bolt.ErrDamaged)
	}
	return nil
}

func (v vault) backup(ctx context.Context, _ url.Values, w io.Writer) error {
	if err := v.ledger.Record(ctx, approval.Event{Type: approval.EventBackedUp, Actor: approval.Operator}); err != nil {
		return err
	}
	return v.store.Backup(w, v.keys.files)
}
