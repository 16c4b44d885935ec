//go:build unix

package datadir

import (
	"golang.org/x/sys/unix"
)

// readDisk describes the file system that holds the folder.
func readDisk(folder string) (disk, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(folder, &fs)
	block := uint64(fs.Bsize)
	return disk{total: int64(fs.Blocks * block), free: int64(fs.Bavail * block)}, err
}
