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
	// It gets its name only once it is whole.
	file, err := os.CreateTemp(filepath.Dir(target), filepath.Base(target)+".part-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	progress := newProgress("Copying", 0)
	err = errors.Join(operate(ctx, c, "backup", nil, io.MultiWriter(file, progress)), file.Sync(), file.Close())
	if progress.end(); err == nil {
		err = os.Rename(file.Name(), target)
	}
	if err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	fmt.Printf("Wrote %s (%s). It holds the server's keys and every request, so keep it private.\n", target, humanize.Bytes(uint64(progress.done)))
	return nil
}

func (v vault) backup(ctx context.Context, _ url.Values, w io.Writer) error {
	if err := v.ledger.Record(ctx, approval.Event{Type: approval.EventBackedUp, Actor: approval.Operator}); err != nil {
		return err
	}
	return v.store.Backup(w, v.keys.files)
}
