package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assent/assent/store/bolt"
)

func runCompact(path configPath) error {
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
