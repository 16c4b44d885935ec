package notify

import (
	"context"
	"sync"
	"time"

	"github.com/assent/assent/approval"
)

const (
	// pollInterval is how often a worker checks the outbox, to which another process may have written.
	// A check costs one read.
	pollInterval = 250 * time.Millisecond
	// storeErrorPause keeps a broken store from filling the server's log.
	storeErrorPause = 5 * time.Second
	// maxNotices bounds a transaction, and with it a digest.
	maxNotices = 1000
)

// Notifier delivers the outbox. Several can share a store.
type Notifier struct {
	Ledger approval.Ledger
	People approval.Directory
	// URL is where links lead, without a final slash.
	URL      string
	Channels []Channel
}

// Start gives up the notices of channels that are no longer there, and delivers the others until stop
// is called. Each channel has its own worker, so that none waits for another.
func (n Notifier) Start(ctx context.Context) (stop func(), err error) {
	if err := n.dropOrphans(ctx); err != nil {
		return nil, err
	}
	// Steps that finish during a shutdown still produce notices.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	for _, c := range n.Channels {
		workers.Go(func() { n.worker(c).run(ctx) })
	}
	return func() {
		cancel()
		workers.Wait()
	}, nil
}
