package main

import (
	"math"

	"golang.org/x/sys/windows"
)

// descriptorLimit returns how many files and connections the process may have open. Windows sets no such limit.
func descriptorLimit() int { return math.MaxInt32 }

// readDisk describes the file system that holds the folder.
func readDisk(folder string) (disk, error) {
	name, err := windows.UTF16PtrFromString(folder)
	if err != nil {
		return disk{}, err
	}
	var free, total uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, &total, nil)
	return disk{total: int64(total), free: int64(free)}, err
}
