// Package notify tells people and other systems about requests. It fills the outbox as requests
// change, and delivers from it at least once.
package notify

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/approval"
)

const (
	// Workers poll, since another process may have written to the outbox. A look costs one read.
	pollEvery = 250 * time.Millisecond
	// storePause keeps a broken store from filling the server's log.
	storePause = 5 * time.Second
	// maxBatch bounds a transaction, and with it a digest.
	maxBatch = 1000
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
	// Steps that finish during a shutdown still have news.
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

func (n Notifier) dropOrphans(ctx context.Context) error {
	for dropped := maxBatch; dropped == maxBatch; {
		dropped = 0
		err := n.Ledger.Write(ctx, func(tx *approval.Tx) error {
			names, err := tx.Channels()
			for _, name := range names {
				if slices.ContainsFunc(n.Channels, func(c Channel) bool { return c.Name == name }) {
					continue
				}
				for notice, err := range tx.Notices(name) {
					if err != nil || dropped == maxBatch {
						return err
					}
					if err := dropOrphan(tx, notice); err != nil {
						return err
					}
					dropped++
				}
			}
			return err
		})
		if err != nil {
			return err
		} else if dropped > 0 {
			n.Ledger.Logger.Warn("dropped the notifications of channels that are off or removed", "count", dropped)
		}
	}
	return nil
}

// dropOrphan gives up a notice whose channel is gone, unless it would never have been sent.
func dropOrphan(tx *approval.Tx, n approval.Notice) error {
	r, err := n.About(tx)
	if err != nil {
		return err
	}
	if delayed(n) && movedOn(n, r, tx.Now) {
		return discard(tx, n)
	}
	return abandon(tx, n, "The channel was turned off, renamed or removed before this was sent.")
}
