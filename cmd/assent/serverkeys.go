package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/store/bolt"
)

// keys are the server's own secrets.
type keys struct {
	// files are both as they are kept.
	files bolt.Files
	log   *audit.Key
}

var keyFiles = []string{logKeyFile, accountKeyFile}

// costOfNewKey says what follows when a key is replaced.
var costOfNewKey = map[string]string{
	logKeyFile:     "auditors then need the new public key, and cannot check the log against older checkpoints",
	accountKeyFile: "open requests that use a connector's credentials then go stale",
}

func hasKeys(data string) bool {
	return !isAbsent(filepath.Join(data, logKeyFile)) || !isAbsent(filepath.Join(data, accountKeyFile))
}

// absentKey returns the name of a key file that is missing or empty, or "".
func absentKey(data string) string {
	for _, name := range keyFiles {
		if isAbsent(filepath.Join(data, name)) {
			return name
		}
	}
	return ""
}

// ownKeys returns the keys of a store in a file. It makes keys only if the log has never named any, or if fresh ones are wanted.
func (c *config) ownKeys(ctx context.Context, ledger approval.Ledger, fresh bool) (k keys, err error) {
	err = ledger.Write(ctx, func(tx *approval.Tx) error {
		// The settings name the keys, and are logged only once both keys are on disk for good.
		logged, err := tx.Settings()
		if err != nil {
			return err
		}
		if name := absentKey(c.Data); name != "" && logged != nil && !fresh {
			return fmt.Errorf("%s is missing or empty, although the store has been used with it; put back a copy, or a backup with assent restore FILE; "+
				"if it is lost, run assent serve --new-keys once: %s", filepath.Join(c.Data, name), costOfNewKey[name])
		}
		k, err = loadKeys(c.Data)
		return err
	})
	return k, err
}

// loadKeys makes those that are missing. Call it with the store open, which keeps other processes away.
func loadKeys(data string) (k keys, err error) {
	logKey, err := audit.GenerateKey(rand.Reader)
	if err != nil {
		return k, err
	}
	k.files = bolt.Files{}
	for name, fresh := range map[string]string{accountKeyFile: rand.Text(), logKeyFile: logKey} {
		path := filepath.Join(data, name)
		if isAbsent(path) {
			if err := writeKey(path, []byte(fresh)); err != nil {
				return k, err
			}
		}
		if k.files[name], err = os.ReadFile(path); err != nil {
			return k, err
		}
	}
	if k.log, err = audit.ParseKey(string(k.files[logKeyFile])); err != nil {
		return k, fmt.Errorf("%s: %w; put back a whole copy or, if it is lost, remove it and run assent serve --new-keys once", filepath.Join(data, logKeyFile), err)
	}
	return k, nil
}

// writeKey leaves the whole key or none of it, whenever it is interrupted.
func writeKey(path string, key []byte) error {
	if err := atomic.WriteFile(path, bytes.NewReader(key)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return syncFolder(filepath.Dir(path))
}
