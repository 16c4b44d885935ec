package notify

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/approval"
)

// batch is the work of one round.
type batch struct {
	id string
	// items are the notices that have an audience, and unwanted those that are for nobody.
	items, unwanted []*item
	// letters are those that have yet to be tried.
	letters []letter
	// reached are the people who have got their letter, on a personal channel.
	reached []string
}

// collect turns the notices that are due into letters.
func (w worker) collect(ctx context.Context) (*batch, error) {
	b := &batch{id: rand.Text()}
	now := w.Ledger.Now()
	err := w.Ledger.Store.View(ctx, func(rd approval.Reader) error {
		notices, err := w.due(rd, now)
		if err != nil {
			return err
		}
		var known approval.People
		if w.personal() {
			known, _, err = w.People.Roster(rd)
			if err != nil {
				return err
			}
			if err := w.loadTold(rd, notices, known); err != nil {
				return err
			}
		}
		letterTo := map[string]int{}
		for _, n := range notices {
			r, err := n.About(rd)
			if err != nil {
				return err
			}
			audience := w.audience(n, r, known, now)
			it := &item{Notice: n, request: r, unsent: len(audience)}
			if audience == nil {
				b.unwanted = append(b.unwanted, it)
				continue
			}
			b.items = append(b.items, it)
			for _, to := range audience {
				i, begun := letterTo[to.Email]
				if !begun || !w.forPeople() {
					i = len(b.letters)
					letterTo[to.Email] = i
					b.letters = append(b.letters, letter{to: to, base: w.URL})
				}
				b.letters[i].items = append(b.letters[i].items, it)
			}
		}
		return nil
	})
	slices.SortStableFunc(b.letters, func(x, y letter) int { return strings.Compare(x.to.Email, y.to.Email) })
	return b, err
}

// due returns up to maxBatch notices that are due, and more only to keep together those that share a list of people.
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

// begin removes the notices that are for nobody and, on a personal channel, marks the others with the round.
func (c Channel) begin(tx *approval.Tx, b *batch) error {
	for _, it := range b.unwanted {
		if err := c.remove(tx, it); err != nil {
			return err
		}
	}
	if !c.personal() {
		return nil
	}
	var notices []approval.Notice
	for _, it := range b.items {
		n := it.Notice
		n.Round = b.id
		notices = append(notices, n)
	}
	keepSharingTold(tx, notices)
	return nil
}

// finish puts off the notices of a personal channel that missed somebody. If the round stopped early,
// it leaves them as a crash would.
func (c Channel) finish(tx *approval.Tx, b *batch) error {
	if !c.personal() || len(b.letters) > 0 {
		return nil
	}
	var notices []approval.Notice
	lists := toldLists{}
	for _, it := range b.items {
		if it.failure == nil {
			continue
		}
		n, again := c.putOff(it, tx.Now)
		if again {
			notices = append(notices, lists.extend(n, b.reached))
		} else if err := tx.GiveUp(n); err != nil {
			return err
		}
	}
	keepSharingTold(tx, notices)
	return nil
}
