package datadir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/cmd/assent/internal/config"
	"github.com/assent/assent/store/bolt"
)

// Backup writes the store and its keys to a new file, which gets its name only once it is whole and
// has been checked. progress gets a copy of the bytes as they are written.
func Backup(ctx context.Context, f *config.File, target string, progress io.Writer) error {
	if f.HasDatabase() {
		return fmt.Errorf("no backup was made: back up a database with pg_dump or by archiving its WAL, and keep %s and %s from %s with it", LogKeyFile, AccountKeyFile, f.Data)
	}
	if _, err := os.Lstat(target); err == nil {
		return fmt.Errorf("%s exists already; give the backup a new name", target)
	}
	file, err := os.CreateTemp(filepath.Dir(target), filepath.Base(target)+".part-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	err = errors.Join(backupOperation.do(ctx, f, nil, io.MultiWriter(file, progress)), file.Sync(), file.Close())
	if err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	if err := checkBackup(ctx, file.Name()); err != nil {
		return fmt.Errorf("no backup was made, and earlier ones should be kept: the copy of %s did not pass its check: %w", StorePath(f), err)
	}
	if err := os.Rename(file.Name(), target); err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	// Not every folder that can be written can be synced, and the file itself has been.
	_ = syncFolder(filepath.Dir(target))
	return nil
}

func (s adminOps) backup(ctx context.Context, _ url.Values, w io.Writer) error {
	if err := s.ledger.Record(ctx, approval.Event{Type: approval.EventBackedUp, Actor: approval.Operator}); err != nil {
		return err
	}
	return s.file.Backup(w, s.keys.files)
}

// CheckBackup makes every check that a restore makes, and changes nothing.
func CheckBackup(ctx context.Context, file string) error {
	err := checkBackup(ctx, file)
	switch {
	case errors.Is(err, bolt.ErrInUse):
		return fmt.Errorf("a server is using %s; to check its store, run assent backup, which checks what it writes", file)
	case ctx.Err() != nil:
		return fmt.Errorf("the check of %s was interrupted", file)
	case err != nil:
		return fmt.Errorf("%s cannot be restored: %w", file, err)
	}
	return nil
}

func checkBackup(ctx context.Context, file string) error {
	files, err := bolt.CheckBackup(ctx, file)
	if err != nil {
		return err
	}
	return checkBackupKeys(files)
}

// checkBackupKeys checks that a backup's keys can be read. A plain copy of a store has none, and passes.
func checkBackupKeys(files bolt.Files) error {
	if files == nil {
		return nil
	}
	if _, err := audit.ParseKey(string(files[LogKeyFile])); err != nil || len(files[AccountKeyFile]) == 0 {
		return fmt.Errorf("%w: the keys in it cannot be read", bolt.ErrDamaged)
	}
	return nil
}
