package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// location is a folder that need not exist yet.
type location struct {
	given    string // absolute, as configured
	real     string // with links resolved
	existing string // as much of real as exists
}

// locate resolves the folder name, which may be relative to dir.
func locate(dir, name string) (location, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	name = filepath.Clean(name)
	if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) && filepath.Dir(name) != name {
		parent, err := locate(dir, filepath.Dir(name))
		return location{name, filepath.Join(parent.real, filepath.Base(name)), parent.existing}, err
	}
	info, err := os.Stat(name)
	if err != nil {
		return location{}, fmt.Errorf("%s leads to no folder (%w)", name, unwrapPathError(err))
	}
	if !info.IsDir() {
		return location{}, fmt.Errorf("%s is not a folder", name)
	}
	resolved, err := filepath.EvalSymlinks(name)
	return location{name, resolved, resolved}, err
}

// contains reports whether inner is this folder, lies in it, or is reached through it. It compares file
// identities, because one folder has many names where case is ignored.
func (l location) contains(inner location) bool {
	outer, err := os.Stat(l.real)
	if err != nil {
		return false
	}
	for _, name := range []string{inner.given, inner.real} {
		for last := ""; name != last; last, name = name, filepath.Dir(name) {
			if info, err := os.Stat(name); err == nil && os.SameFile(outer, info) {
				return true
			}
		}
	}
	return false
}

// openFolder opens the root or the trash, unless a link has since made its name lead elsewhere.
func openFolder(name string) (*os.Root, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return nil, err
	}
	if resolved != name {
		return nil, errors.New("it has been replaced by a link")
	}
	return os.OpenRoot(name)
}

// unwrapPathError drops the system call and the paths from an error.
func unwrapPathError(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
