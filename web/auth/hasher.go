package auth

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/assent/assent/approval"
)

const hashesAtOnce, hashPatience = 2, 10 * time.Second

var errBusy = approval.Errorf(approval.CodeUnavailable, "The server is busy. Try again in a moment.")

// hasher bounds the memory and processors that a flood of sign-ins can take. Each address first
// waits in a line of its own, so that its flood holds up another's sign-in by only one hash.
type hasher struct {
	slots *semaphore.Weighted

	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	slots  *semaphore.Weighted
	length int
}

func newHasher() *hasher {
	return &hasher{slots: semaphore.NewWeighted(hashesAtOnce), lines: map[string]*line{}}
}

// inTurn calls hash once it is the address's turn.
func (h *hasher) inTurn(ctx context.Context, address string, hash func()) error {
	ctx, stop := context.WithTimeout(ctx, hashPatience)
	defer stop()
	own := h.count(address, +1)
	defer h.count(address, -1)
	for _, slots := range []*semaphore.Weighted{own, h.slots} {
		if slots.Acquire(ctx, 1) != nil {
			return errBusy
		}
		defer slots.Release(1)
	}
	hash()
	return nil
}

// count changes the length of an address's line, which exists only while somebody is in it.
func (h *hasher) count(address string, change int) *semaphore.Weighted {
	h.mu.Lock()
	defer h.mu.Unlock()
	l := h.lines[address]
	if l == nil {
		l = &line{slots: semaphore.NewWeighted(hashesAtOnce)}
		h.lines[address] = l
	}
	if l.length += change; l.length == 0 {
		delete(h.lines, address)
	}
	return l.slots
}
