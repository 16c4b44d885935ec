package notify

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/approval"
)

// batch is the work of one round, which is one pass of a worker over the notices that are due.
type batch struct {
	id string
	// items are the notices that have an audience. obsolete notices have none.
	items, obsolete []*item
	// deliveries have yet to be attempted.
	deliveries []delivery
	// reached are the people who have got their delivery, on a per-recipient channel.
	reached []string
}

// collect turns the notices that are due into deliveries.
func (w worker) collect(ctx context.Context) (*batch, error) {
	b := &batch{id: rand.Text()}
	now := w.Ledger.Now()
	stops, err := w.Ledger.Stops(ctx)
	if err != nil {
		return b, err
	}
	err = w.Ledger.Store.View(ctx, func(rd approval.Reader) error {
		notices, err := w.due(rd, now)
		if err != nil {
			return err
		}
		var known approval.People
		if w.perRecipient() {
			known, _, err = w.People.Roster(rd)
			if err != nil {
				return err
			}
			if err := w.loadTold(rd, notices, known); err != nil {
				return err
			}
		}
		deliveryIndex := map[string]int{}
		for _, n := range notices {
			r, err := n.About(rd)
			if err != nil {
				return err
			}
			audience := w.audience(n, r, known, now)
			it := &item{Notice: n, request: r, unsent: len(audience)}
			if audience == nil {
				b.obsolete = append(b.obsolete, it)
				continue
			}
			b.items = append(b.items, it)
			for _, to := range audience {
				i, found := deliveryIndex[to.Email]
				if !found || !w.forPeople() {
					i = len(b.deliveries)
					deliveryIndex[to.Email] = i
					b.deliveries = append(b.deliveries, delivery{to: to, base: w.URL, stops: stops})
				}
				b.deliveries[i].items = append(b.deliveries[i].items, it)
			}
		}
		return nil
	})
	slices.SortStableFunc(b.deliveries, func(x, y delivery) int { return strings.Compare(x.to.Email, y.to.Email) })
	return b, err
}

// due returns up to maxBatch notices that are due. It returns more only to keep together notices that
// share a Told list.
func (w worker) due(rd approval.Reader, now time.Time) (notices []approval.Notice, _ error) {
	for n, err := range rd.Notices(w.Name) {
		if err != nil {
			return nil, err
		}
		if n.Due.After(now) {
			break
		}
		if len(notices) >= maxBatch {
			last := notices[len(notices)-1]
			if n.ToldKey == "" || !n.Due.Equal(last.Due) {
				break
			}
		}
		notices = append(notices, n)
	}
	return notices, nil
}

// begin removes the batch's obsolete notices and, on a per-recipient channel, marks the others with the batch's id.
func (c Channel) begin(tx *approval.Tx, b *batch) error {
	for _, it := range b.obsolete {
		if err := c.remove(tx, it); err != nil {
			return err
		}
	}
	if !c.perRecipient() {
		return nil
	}
	var notices []approval.Notice
	for _, it := range b.items {
		n := it.Notice
		n.Round = b.id
		notices = append(notices, n)
	}
	saveWithSharedLists(tx, notices)
	return nil
}

// finish schedules a retry for the notices of a per-recipient channel that missed somebody. If the round
// stopped early, it leaves them as a crash would.
func (c Channel) finish(tx *approval.Tx, b *batch) error {
	if !c.perRecipient() || len(b.deliveries) > 0 {
		return nil
	}
	var notices []approval.Notice
	lists := toldLists{}
	for _, it := range b.items {
		if it.failure == nil {
			continue
		}
		n, again := c.scheduleRetry(it, tx.Now)
		if again {
			notices = append(notices, lists.extend(n, b.reached))
		} else if err := tx.GiveUp(n); err != nil {
			return err
		}
	}
	saveWithSharedLists(tx, notices)
	return nil
}
