package datadir

import (
	"golang.org/x/sys/windows"
)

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
