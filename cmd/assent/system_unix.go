//go:build unix

package main

import (
	"math"

	"golang.org/x/sys/unix"
)

// descriptorLimit returns how many files and connections the process may have open.
func descriptorLimit() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// readDisk describes the file system that holds the folder.
func readDisk(folder string) (disk, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(folder, &fs)
	block := uint64(fs.Bsize)
	return disk{total: int64(fs.Blocks * block), free: int64(fs.Bavail * block)}, err
}
