package datadir

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// maxSocketAddress is the longest path that every system takes as a socket's address.
const maxSocketAddress = 103

// socketAddress returns an address for the socket at path, which works until release is called.
// A path that is too long for one is reached through a short alias of its folder.
func socketAddress(path string) (address string, release func(), _ error) {
	if len(path) <= maxSocketAddress {
		return path, func() {}, nil
	}
	alias := linkToFolder
	if runtime.GOOS == "linux" { // where a container may have no temporary folder to write to
		alias = descriptorOfFolder
	}
	folder, release, err := alias(filepath.Dir(path))
	return filepath.Join(folder, filepath.Base(path)), release, err
}

// descriptorOfFolder opens the folder, and returns that descriptor's path in /proc.
func descriptorOfFolder(folder string) (alias string, release func(), _ error) {
	dir, err := os.Open(folder)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprint("/proc/self/fd/", dir.Fd()), func() { dir.Close() }, nil
}

// linkToFolder makes a symbolic link to the folder, in a private temporary one.
func linkToFolder(folder string) (alias string, release func(), _ error) {
	private, err := os.MkdirTemp("", "assent")
	if err != nil {
		return "", nil, err
	}
	alias = filepath.Join(private, "data")
	release = func() {
		os.Remove(alias)
		os.Remove(private)
	}
	if err := os.Symlink(folder, alias); err != nil {
		release()
		return "", nil, fmt.Errorf("its path is too long for a socket, so choose a shorter one: %w", err)
	}
	return alias, release, nil
}
