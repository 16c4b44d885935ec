package notify

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/assent/assent/approval"
)

// The pause before another try doubles from the first to the longest.
const (
	firstPause   = time.Second
	longestPause = 15 * time.Minute
)

// letter is one thing to send: a webhook's event, or all that is due for the same readers.
type letter struct {
	to    approval.Person
	items []*item
	base  string
	now   time.Time
}

// item is a notice during a round. With email, several letters share it.
type item struct {
	approval.Notice
	request *approval.Request
	unsent  int
	failure *failure
	missed  []string
}

// id is the same each time that a letter is tried.
func (l letter) id() string {
	hash := sha256.New()
	fmt.Fprintln(hash, l.to.Email)
	for _, it := range l.items {
		fmt.Fprintln(hash, it.ID())
	}
	return "msg_" + hex.EncodeToString(hash.Sum(nil)[:16])
}

func (l letter) link(r *approval.Request) string { return l.base + approval.RequestPath(r.ID) }

// record saves what became of some letters. If there are several, only the first was really tried.
// A failure on a personal channel is saved by finish, once every letter has been tried.
func (c Channel) record(tx *approval.Tx, letters []letter, f *failure) error {
	for i, l := range letters {
		for _, it := range l.items {
			it.unsent--
			if f != nil {
				it.failure = f
				it.missed = append(it.missed, l.to.Email)
			}
			if it.unsent == 0 && it.failure == nil {
				tx.Drop(it.Notice)
			}
			if f == nil || c.personal() {
				continue
			}
			n, again := c.putOff(it, tx.Now)
			if !again {
				if err := tx.GiveUp(n); err != nil {
					return err
				}
				continue
			}
			if i == 0 {
				// It goes behind the others, in case it is this one that the receiver chokes on.
				n.Due = n.Due.Add(time.Millisecond)
			}
			tx.Keep(n)
		}
	}
	return nil
}

// putOff returns a failed item's notice with the time of its next try, and whether there is to be one.
func (c Channel) putOff(it *item, now time.Time) (n approval.Notice, again bool) {
	n = it.Notice
	n.Failures++
	if n.Failures == 1 {
		n.FailingSince = now
	}
	n.Problem = it.failure.problem
	if c.personal() {
		n.Problem = "It did not reach " + some(it.missed) + ". " + n.Problem
	}
	left := n.FailingSince.Add(c.GiveUpAfter).Sub(now)
	if it.failure.final || left <= 0 {
		return n, false
	}
	n.Due = now.Add(min(firstPause<<min(n.Failures-1, 20), longestPause, left))
	return n, true
}

// remove takes out of the outbox an item that is for nobody.
func (c Channel) remove(tx *approval.Tx, it *item) error {
	if !c.covers(it.request) && !c.outdated(it.Notice, it.request, tx.Now) {
		return abandon(tx, it.Notice, "The channel's actions or groups no longer include this request.")
	}
	return discard(tx, it.Notice)
}

// discard removes a notice that no longer applies. One that failed while it did leaves a trace, which
// may be why its request expired.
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

// some names the first few people.
func some(people []string) string {
	const most = 3
	if slices.Sort(people); len(people) > most {
		people = append(people[:most:most], english.Plural(len(people)-most, "other", ""))
	}
	return english.WordSeries(people, "and")
}
