package datadir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/cmd/assent/internal/config"
	"github.com/assent/assent/store/bolt"
)

// The files in the data folder.
const (
	StoreFile      = "assent.db"
	AccountKeyFile = "account.key"
	LogKeyFile     = "log.key"
	// seenFile is a replica's note of how far the database has come.
	seenFile = "seen.json"
)

// StorePath returns where the config's store is, if it is in a file.
func StorePath(f *config.File) string { return filepath.Join(f.Data, StoreFile) }

func makeFolder(f *config.File) error {
	if err := os.MkdirAll(f.Data, 0o700); err != nil {
		return fmt.Errorf("cannot make the data folder: %w", err)
	}
	return nil
}

// openOrCreateFile opens the store's file, or makes one in a folder that has never had any. A refusal says how to go on.
func openOrCreateFile(f *config.File) (*bolt.Store, error) {
	if err := makeFolder(f); err != nil {
		return nil, err
	}
	path := StorePath(f)
	// Keys are made only after the store. They show that a folder has been used even if it has no mark.
	if hasKeys(f.Data) && isAbsent(path) {
		return nil, withRemedy(fmt.Errorf("cannot open %s: %w", path, bolt.ErrLost), path)
	}
	store, err := bolt.Open(path)
	return store, withRemedy(err, path)
}

// openFile is openOrCreateFile for a command that has no use for a new store.
func openFile(f *config.File) (*bolt.Store, error) {
	if _, err := os.Stat(StorePath(f)); errors.Is(err, os.ErrNotExist) && !hasKeys(f.Data) {
		return nil, fmt.Errorf("there is no store in %s; the server has not run with this config", f.Data)
	}
	return openOrCreateFile(f)
}

// withRemedy adds what the operator can do to an error from opening the store at path.
func withRemedy(err error, path string) error {
	switch {
	case errors.Is(err, bolt.ErrBackup):
		return fmt.Errorf("%w; run: assent restore %s", err, path)
	case errors.Is(err, bolt.ErrMoved):
		return fmt.Errorf("%w; name that database in the config or, to go back to the file with those requests in doubt, run: assent restore %s", err, path)
	case errors.Is(err, bolt.ErrMoving):
		return fmt.Errorf("%w; name that database in the config, and run assent copy-store again", err)
	case errors.Is(err, bolt.ErrBehind):
		return fmt.Errorf("%w; put back the newest file or, to go on from this one with its open requests in doubt, run: assent restore %s", err, path)
	case errors.Is(err, bolt.ErrDamaged), errors.Is(err, bolt.ErrLost):
		return fmt.Errorf("%w; put back a backup with assent restore FILE or, to start over with an empty log, move everything out of %s", err, filepath.Dir(path))
	}
	return err
}

// isAbsent reports whether a file is missing or empty.
func isAbsent(path string) bool {
	info, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0
}

// syncFolder makes a new file's name as durable as its content.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

func newLedger(store approval.Store, logger *slog.Logger) approval.Ledger {
	return approval.Ledger{Store: store, Now: time.Now, Rand: rand.Reader, Logger: logger}
}

// quietLedger returns a ledger that logs nothing, for commands, which report their errors themselves.
func quietLedger(store approval.Store) approval.Ledger {
	return newLedger(store, slog.New(slog.DiscardHandler))
}

func errServerRunning(f *config.File) error {
	return fmt.Errorf("a server is using %s; stop it first", f.Data)
}
