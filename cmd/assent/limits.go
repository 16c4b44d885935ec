package main

import (
	"log/slog"
	"math"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/time/rate"
)

// checkLimits validates the limits, and fills in the default of waiting_confirms.
func (c *config) checkLimits() {
	_, isSet := c.doc.lines[keyPath{"limits", "waiting_confirms"}.id()]
	if !isSet {
		c.Limits.WaitingConfirms = c.descriptorsPerAgent()
	}
	for key, limit := range map[string]int{
		"open_requests": c.Limits.OpenRequests, "prepares_per_minute": c.Limits.PreparesPerMinute, "waiting_confirms": c.Limits.WaitingConfirms,
	} {
		if limit < 1 {
			c.doc.wrong(keyPath{"limits", key}, "must be at least 1")
		}
	}
}

// descriptorsPerAgent returns each agent's equal share of a quarter of the file descriptors. An agent
// gets one share for waiting confirms and one for its other calls. Steps, people and the store have the rest.
func (c *config) descriptorsPerAgent() int {
	// The least lets an agent work beside very many others. The most is about 700 MB of waiting confirms.
	const least, most = 16, 10_000
	return min(max(descriptorLimit()/4/max(len(c.Agents), 1), least), most)
}

// limitIdleConnections makes the server close each connection after its reply while more than limit
// are open. Otherwise clients would keep them, idle, and with them the file descriptors.
func limitIdleConnections(server *http.Server, limit int) {
	var open atomic.Int64
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			open.Add(1)
		case http.StateClosed, http.StateHijacked:
			open.Add(-1)
		}
	}
	next := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if open.Load() > int64(limit) {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

// disk is the size of a file system in bytes, and how much of it this user can still write.
type disk struct{ total, free int64 }

// spare returns the free bytes beyond the reserve in which open requests finish: 256 MiB, or a tenth of a small disk.
func (d disk) spare() int64 { return d.free - min(256<<20, d.total/10) }

// spareDisk returns approval.Config's SpareDisk. It is nil with a database, whose disk is out of sight.
func (c *config) spareDisk(logger *slog.Logger) func() int64 {
	if c.Database != nil {
		return nil
	}
	warn := rate.Sometimes{Interval: time.Minute}
	return func() int64 {
		d, err := readDisk(c.Data)
		if err != nil || d.total == 0 {
			return math.MaxInt64 // the file system does not say; a write that does not fit still fails safely
		}
		if d.spare() < 1<<20 {
			warn.Do(func() {
				logger.Warn("the disk is nearly full, so new requests are refused", "folder", c.Data, "free", humanize.IBytes(uint64(d.free)))
			})
		}
		return d.spare()
	}
}
