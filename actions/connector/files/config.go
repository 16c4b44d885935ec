// Package files deletes files under one folder, for good or by moving them to a trash.
package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/assent/assent/actions"
)

const (
	timeout = 5 * time.Minute
	// maxLinks is more links in a row than any system follows.
	maxLinks = 255
)

// Config is the settings of a connector of type files.
type Config struct {
	// Root is the folder that agents may delete from. It must exist, and be apart from Assent's own files.
	Root string `yaml:"root"`
	// Trash is where deleted files go, outside Root and on its file system. It is created when
	// first needed. Without it, deletion is permanent.
	Trash string `yaml:"trash"`
}

// Egress implements actions.Config.
func (*Config) Egress() string { return "" }

// Open implements actions.Config.
func (c *Config) Open(site actions.Site) (*actions.Connector, error) {
	root, err := c.findRoot(site)
	if err != nil {
		return nil, err
	}
	d, destination := deleter{root: root.real}, root.real
	if c.Trash != "" {
		if d.trash, err = c.findTrash(site, root); err != nil {
			return nil, err
		}
		destination += " (trash: " + d.trash + ")"
	}
	return &actions.Connector{
		Destination: destination,
		Timeout:     timeout,
		Operations:  map[string]actions.Operation{"delete": d.operation()},
	}, nil
}

func (c *Config) findRoot(site actions.Site) (place, error) {
	if c.Root == "" {
		return place{}, actions.Mistakef("root", "name the folder that agents may delete from, such as root: workspace")
	}
	root, rootErr := locate(site.Dir, c.Root)
	config, configErr := configFolders(site)
	data, dataErr := locate(site.Dir, site.Data)
	switch err := errors.Join(rootErr, configErr, dataErr); {
	case err != nil:
		return root, actions.Mistakef("root", "%v; mend that path", err)
	case root.existing != root.real:
		return root, actions.Mistakef("root", "%s does not exist; create it, or name another folder", root.real)
	case slices.ContainsFunc(config, root.holds):
		return root, actions.Mistakef("root", "%s holds the config file, which agents could then delete; name a folder of its own, such as root: workspace", root.real)
	case root.holds(data) || data.holds(root):
		return root, actions.Mistakef("root", "%s overlaps the data folder %s, which agents could then delete from; keep the two apart", root.real, data.real)
	}
	return root, nil
}

// configFolders returns the folder of the config file and, if that is a link, of each file that it leads to.
func configFolders(site actions.Site) (folders []place, _ error) {
	for name := site.Config; len(folders) < maxLinks; {
		// Not filepath.Dir or Join, which would take a .. after a link for a step back.
		dir, _ := filepath.Split(name)
		dir = cmp.Or(dir, site.Dir)
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return nil, err
		}
		folders = append(folders, place{given: filepath.Clean(dir), real: resolved})
		if name, _ = os.Readlink(name); name == "" {
			break // it is no link
		} else if !filepath.IsAbs(name) {
			name = resolved + string(filepath.Separator) + name
		}
	}
	return folders, nil
}

func (c *Config) findTrash(site actions.Site, root place) (string, error) {
	switch trash, err := locate(site.Dir, c.Trash); {
	case err != nil:
		return "", actions.Mistakef("trash", "%v; mend that path", err)
	case root.holds(trash) || trash.holds(root):
		return "", actions.Mistakef("trash", "%s overlaps the root, so agents could delete from the trash; name a folder beside the root", trash.real)
	case !sameFileSystem(root.real, trash.existing):
		return "", actions.Mistakef("trash", "%s is on another file system than the root, and files are moved, never copied; name a folder on the root's file system", trash.real)
	default:
		return trash.real, nil
	}
}

// place is a folder that need not exist yet.
type place struct {
	given    string // absolute, as configured
	real     string // with links resolved
	existing string // as much of real as exists
}

func locate(dir, name string) (place, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	name = filepath.Clean(name)
	if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) && filepath.Dir(name) != name {
		parent, err := locate(dir, filepath.Dir(name))
		return place{name, filepath.Join(parent.real, filepath.Base(name)), parent.existing}, err
	}
	if info, err := os.Stat(name); err != nil {
		return place{}, fmt.Errorf("%s leads to no folder (%w)", name, cause(err))
	} else if !info.IsDir() {
		return place{}, fmt.Errorf("%s is not a folder", name)
	}
	resolved, err := filepath.EvalSymlinks(name)
	return place{name, resolved, resolved}, err
}

// holds reports whether inner is p, lies in it, or is reached through it. It compares identities,
// because one folder has many names where case is ignored.
func (p place) holds(inner place) bool {
	outer, err := os.Stat(p.real)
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
	if resolved, err := filepath.EvalSymlinks(name); err != nil {
		return nil, err
	} else if resolved != name {
		return nil, errors.New("it has been replaced by a link")
	}
	return os.OpenRoot(name)
}

// cause drops the system call and the paths from an error.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
