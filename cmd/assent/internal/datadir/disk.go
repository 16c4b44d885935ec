package datadir

import (
	"log/slog"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/time/rate"
)

// disk is the size of a file system in bytes, and how much of it this user can still write.
type disk struct{ total, free int64 }

// spare returns the free bytes beyond the reserve in which open requests finish: 256 MiB, or a tenth of a small disk.
func (d disk) spare() int64 { return d.free - min(256<<20, d.total/10) }

// FreeDisk returns how many bytes are free on the folder's disk.
func FreeDisk(folder string) (int64, error) {
	d, err := readDisk(folder)
	return d.free, err
}

// SpareDisk returns the function for approval.Config's SpareDisk. It logs a warning while next to nothing is spare.
func SpareDisk(folder string, logger *slog.Logger) func() int64 {
	warn := rate.Sometimes{Interval: time.Minute}
	return func() int64 {
		d, err := readDisk(folder)
		if err != nil || d.total == 0 {
			return math.MaxInt64 // the file system does not say; a write that does not fit still fails safely
		}
		if d.spare() < 1<<20 {
			warn.Do(func() {
				logger.Warn("the disk is nearly full, so new requests are refused", "folder", folder, "free", humanize.IBytes(uint64(d.free)))
			})
		}
		return d.spare()
	}
}
