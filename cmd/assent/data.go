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
	"github.com/assent/assent/store/bolt"
)

func openStore(data string) (*bolt.Store, error) {
	if err := os.MkdirAll(data, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	return bolt.Open(filepath.Join(data, "assent.db"))
}

func newLedger(store approval.Store, logger *slog.Logger) approval.Ledger {
	return approval.Ledger{Store: store, Now: time.Now, Rand: rand.Reader, Logger: logger}
}

// accountKey returns the secret for actions.Catalog.AccountKey, making it if there is none. Call
// it with the store open, which keeps other processes away. A new key only makes open requests stale.
func accountKey(data string) ([]byte, error) {
	name := filepath.Join(data, "account.key")
	if key, err := os.ReadFile(name); len(key) > 0 || err != nil && !errors.Is(err, os.ErrNotExist) {
		return key, err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_SYNC, 0o600)
	if err != nil {
		return nil, err
	}
	key := []byte(rand.Text())
	_, err = file.Write(key)
	return key, errors.Join(err, file.Close())
}
