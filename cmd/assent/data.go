package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/store/bolt"
)

// The files in the data folder.
const storeFile, accountKeyFile, logKeyFile = "assent.db", "account.key", "log.key"

func openStore(data string) (*bolt.Store, error) {
	if err := os.MkdirAll(data, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	path := filepath.Join(data, storeFile)
	store, err := bolt.Open(path)
	switch {
	case errors.Is(err, bolt.ErrBackup):
		err = fmt.Errorf("%w; run: assent restore %s", err, path)
	case errors.Is(err, bolt.ErrMoved):
		err = fmt.Errorf("%w; name that database in the config or, to go back to the file with those requests in doubt, run: assent restore %s", err, path)
	case errors.Is(err, bolt.ErrMoving):
		err = fmt.Errorf("%w; name that database in the config, and run assent copy-store again", err)
	}
	return store, err
}

func newLedger(store approval.Store, logger *slog.Logger) approval.Ledger {
	return approval.Ledger{Store: store, Now: time.Now, Rand: rand.Reader, Logger: logger}
}

// quietLedger is for commands, which report their errors themselves.
func quietLedger(store approval.Store) approval.Ledger {
	return newLedger(store, slog.New(slog.DiscardHandler))
}

// keys are the server's own secrets.
type keys struct {
	// files are both as they are kept. A new account key only makes open requests stale.
	files bolt.Files
	log   *audit.Key
}

// loadKeys makes those that are missing. Call it with the store open, which keeps other processes away.
func loadKeys(data string) (k keys, err error) {
	logKey, err := audit.GenerateKey(rand.Reader)
	if err != nil {
		return k, err
	}
	k.files = bolt.Files{}
	for name, fresh := range map[string]string{accountKeyFile: rand.Text(), logKeyFile: logKey} {
		key, err := os.ReadFile(filepath.Join(data, name))
		if len(key) == 0 && (err == nil || errors.Is(err, os.ErrNotExist)) {
			key, err = []byte(fresh), writeKey(filepath.Join(data, name), []byte(fresh))
		}
		if k.files[name] = key; err != nil {
			return k, err
		}
	}
	if k.log, err = audit.ParseKey(string(k.files[logKeyFile])); err != nil {
		return k, fmt.Errorf("%s: %w; put back a whole copy, or remove it to sign with a new key", filepath.Join(data, logKeyFile), err)
	}
	return k, nil
}

func writeKey(path string, key []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(key)
	return errors.Join(err, file.Close())
}

func errRunning(c *config) error {
	return fmt.Errorf("a server is using %s; stop it first", c.Data)
}
