package notify

import (
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/assent/assent/approval"
)

// The pause before a retry doubles from minBackoff to maxBackoff.
const (
	minBackoff = time.Second
	maxBackoff = 15 * time.Minute
)

// saveOutcome saves the outcome of some deliveries: success if f is nil. If there are several, only the
// first was really tried. A failure on a per-recipient channel is saved by finish, once every delivery has
// been tried.
func (c Channel) saveOutcome(tx *approval.Tx, deliveries []delivery, f *failure) error {
	for i, d := range deliveries {
		for _, it := range d.items {
			it.unsent--
			if f != nil {
				it.failure = f
				it.missed = append(it.missed, d.to.Email)
			}
			if it.unsent == 0 && it.failure == nil {
				tx.Drop(it.Notice)
			}
			if f == nil || c.perRecipient() {
				continue
			}
			n, again := c.scheduleRetry(it, tx.Now)
			if !again {
				if err := tx.GiveUp(n); err != nil {
					return err
				}
				continue
			}
			if i == 0 {
				// It goes behind the others, in case the receiver fails on this one alone.
				n.Due = n.Due.Add(time.Millisecond)
			}
			tx.Keep(n)
		}
	}
	return nil
}

// scheduleRetry returns a failed item's notice with the time of its next try, and whether there is to be one.
func (c Channel) scheduleRetry(it *item, now time.Time) (n approval.Notice, again bool) {
	n = it.Notice
	n.Failures++
	if n.Failures == 1 {
		n.FailingSince = now
	}
	n.Problem = it.failure.problem
	if c.perRecipient() {
		n.Problem = "It did not reach " + listNames(it.missed) + ". " + n.Problem
	}
	left := n.FailingSince.Add(c.GiveUpAfter).Sub(now)
	if it.failure.permanent || left <= 0 {
		return n, false
	}
	n.Due = now.Add(min(minBackoff<<min(n.Failures-1, 20), maxBackoff, left))
	return n, true
}

// remove takes an item with no audience out of the outbox.
func (c Channel) remove(tx *approval.Tx, it *item) error {
	if !c.covers(it.request) && !c.outdated(it.Notice, it.request, tx.Now) {
		return abandon(tx, it.Notice, "The channel's actions or groups no longer include this request.")
	}
	return discard(tx, it.Notice)
}

// discard removes a notice that no longer applies. A notice that had already failed is logged as
// undelivered, since the failure may be why its request expired.
func discard(tx *approval.Tx, n approval.Notice) error {
	if n.Failures > 0 {
		return tx.GiveUp(n)
	}
	tx.Drop(n)
	return nil
}

// abandon gives up a notice that still applies, but that its channel will not send.
func abandon(tx *approval.Tx, n approval.Notice, problem string) error {
	if n.Failures == 0 {
		n.FailingSince = tx.Now
	}
	n.Problem = problem
	return tx.GiveUp(n)
}

// listNames sorts people, and joins the first few with a count of the rest.
func listNames(people []string) string {
	const most = 3
	slices.Sort(people)
	if len(people) > most {
		people = append(people[:most:most], english.Plural(len(people)-most, "other", ""))
	}
	return english.WordSeries(people, "and")
}
