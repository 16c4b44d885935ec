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

func (l letter) link(r *approval.Request) string { return l.base + "/r/" + r.ID }

// record saves what became of some letters. If there are several, only the first was really tried.
func (c Channel) record(tx *approval.Tx, letters []letter, f *failure) error {
	for i, l := range letters {
		for _, it := range l.items {
			if f == nil {
				it.Told = append(it.Told, l.to.Email)
			} else {
				it.failure, it.missed = f, append(it.missed, l.to.Email)
			}
			switch it.unsent--; {
			case it.unsent > 0:
				if f == nil {
					tx.Keep(it.Notice)
				}
			case it.failure == nil:
				tx.Drop(it.Notice)
			default:
				if err := c.putOff(tx, it, i == 0); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// putOff sets the next try of a notice that failed, or gives it up.
func (c Channel) putOff(tx *approval.Tx, it *item, tried bool) error {
	n := it.Notice
	if n.Failures++; n.Failures == 1 {
		n.FailingSince = tx.Now
	}
	if n.Problem = it.failure.problem; c.personal() {
		n.Problem = "It did not reach " + some(it.missed) + ". " + n.Problem
	}
	left := n.FailingSince.Add(c.GiveUpAfter).Sub(tx.Now)
	if it.failure.final || left <= 0 {
		return tx.GiveUp(n)
	}
	n.Due = tx.Now.Add(min(firstPause<<min(n.Failures-1, 20), longestPause, left))
	if tried {
		// It goes behind the others, in case it is this one that the receiver chokes on.
		n.Due = n.Due.Add(time.Millisecond)
	}
	tx.Keep(n)
	return nil
}

// discard removes notices that no longer apply. One that failed while it did leaves a trace, which
// may be why its request expired.
func discard(tx *approval.Tx, notices []approval.Notice) error {
	for _, n := range notices {
		if n.Failures == 0 {
			tx.Drop(n)
		} else if err := tx.GiveUp(n); err != nil {
			return err
		}
	}
	return nil
}

// some names the first few people.
func some(people []string) string {
	const most = 3
	if slices.Sort(people); len(people) > most {
		people = append(people[:most:most], english.Plural(len(people)-most, "other", ""))
	}
	return english.WordSeries(people, "and")
}
