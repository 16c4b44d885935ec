package auth

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/assent/assent/approval"
)

const maxConcurrentHashes, hashTimeout = 2, 10 * time.Second

var errBusy = approval.Errorf(approval.CodeUnavailable, "The server is busy. Try again in a moment.")

// hasher hashes passwords, and bounds the memory and processors that a flood of sign-ins can take. Each
// network address first waits in a queue of its own, so that its flood delays another's sign-in by only
// one hash.
type hasher struct {
	slots *semaphore.Weighted

	mu     sync.Mutex
	queues map[string]*hashQueue
}

type hashQueue struct {
	slots  *semaphore.Weighted
	length int
}

func newHasher() *hasher {
	return &hasher{slots: semaphore.NewWeighted(maxConcurrentHashes), queues: map[string]*hashQueue{}}
}

// withSlot calls hash once it holds a slot in the address's queue and a slot of the hasher.
func (h *hasher) withSlot(ctx context.Context, address string, hash func()) error {
	ctx, stop := context.WithTimeout(ctx, hashTimeout)
	defer stop()
	own := h.resizeQueue(address, +1)
	defer h.resizeQueue(address, -1)
	for _, slots := range []*semaphore.Weighted{own, h.slots} {
		if slots.Acquire(ctx, 1) != nil {
			return errBusy
		}
		defer slots.Release(1)
	}
	hash()
	return nil
}

// resizeQueue changes the length of an address's queue, and returns the queue's slots. An empty queue is deleted.
func (h *hasher) resizeQueue(address string, change int) *semaphore.Weighted {
	h.mu.Lock()
	defer h.mu.Unlock()
	q := h.queues[address]
	if q == nil {
		q = &hashQueue{slots: semaphore.NewWeighted(maxConcurrentHashes)}
		h.queues[address] = q
	}
	q.length += change
	if q.length == 0 {
		delete(h.queues, address)
	}
	return q.slots
}
