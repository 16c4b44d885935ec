package notify

import (
	"context"
	"slices"

	"github.com/assent/assent/approval"
)

// dropOrphans removes the notices of channels that are no longer configured, maxNotices in each transaction.
func (n Notifier) dropOrphans(ctx context.Context) error {
	for dropped := maxNotices; dropped == maxNotices; {
		dropped = 0
		err := n.Ledger.Write(ctx, func(tx *approval.Tx) error {
			names, err := tx.Channels()
			for _, name := range names {
				if slices.ContainsFunc(n.Channels, func(c Channel) bool { return c.Name == name }) {
					continue
				}
				for notice, err := range tx.Notices(name) {
					if err != nil || dropped == maxNotices {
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
		}
		if dropped > 0 {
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
	if delayed(n) && changedSince(n, r, tx.Now) {
		return discard(tx, n)
	}
	return abandon(tx, n, "The channel was turned off, renamed or removed before this was sent.")
}
