package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assent/assent/cmd/assent/internal/config"
	"github.com/assent/assent/store/bolt"
)

// Compact rewrites the store's file without the bytes of what was erased. It returns the folders
// that restores have set aside, which may still hold those bytes.
func Compact(f *config.File) (replaced []string, _ error) {
	if f.HasDatabase() {
		return nil, errors.New("nothing was changed: to rid a database of what was erased, stop the replicas and run VACUUM FULL in it; its WAL and its backups keep those bytes until they expire")
	}
	store, err := openFile(f)
	if errors.Is(err, bolt.ErrInUse) {
		return nil, errServerRunning(f)
	}
	if err != nil {
		return nil, err
	}
	if err := store.Compact(); err != nil {
		return nil, err
	}
	names, err := fs.Glob(os.DirFS(f.Data), replacedPrefix+"*")
	for _, name := range names {
		replaced = append(replaced, filepath.Join(f.Data, name))
	}
	return replaced, err
}
