package notify

import (
	"context"
	"slices"
	"time"

	"github.com/assent/assent/approval"
)

// Channel is one entry under "notify". Start from NewChannel, which has the defaults.
type Channel struct {
	Name   string `yaml:"-"`
	Medium Medium `yaml:"-"`

	// Actions limits the channel to those, named as in approval.Agent.
	Actions []string `yaml:"actions"`
	// Groups limits email to their members, and any other medium to the requests that they may decide.
	Groups []string `yaml:"groups"`
	// RemindAfter is how long after the first message a second follows, if a person is still needed.
	RemindAfter time.Duration `yaml:"remind_after"`
	// EscalateAfter makes the channel hear only of what has needed a person for that long.
	EscalateAfter time.Duration `yaml:"escalate_after"`
	// DigestEvery is the least time between two messages to people. Webhooks have none.
	DigestEvery time.Duration `yaml:"digest_every"`
	// Timeout bounds one try.
	Timeout time.Duration `yaml:"timeout"`
	// GiveUpAfter is how long after the first failure the last try comes.
	GiveUpAfter time.Duration `yaml:"give_up_after"`
}

// NewChannel returns a channel that hears of every request.
func NewChannel(name string, m Medium) Channel {
	c := Channel{Name: name, Medium: m, Timeout: 15 * time.Second, GiveUpAfter: 24 * time.Hour}
	if c.forPeople() {
		c.DigestEvery = 30 * time.Second
	}
	return c
}

// Medium is a way to send: *Email, *Slack, *Ntfy or *Webhook. Its fields are its own settings.
type Medium interface {
	// Check returns the key of a setting that is wrong and how to mend it, or nothing.
	Check() (key, problem string)
	// send returns nil once the other side has accepted the letter.
	send(context.Context, letter) *failure
}

// failure is why a letter did not arrive.
type failure struct {
	// problem is shown to approvers. It says what to do, and quotes no URL and no secret.
	problem string
	// final means that trying again would not help.
	final bool
	// general means that the channel's other letters would fare no better just now.
	general bool
	// wait is how long the other side asked to be left alone.
	wait time.Duration
}

func (c Channel) forPeople() bool {
	_, forPrograms := c.Medium.(*Webhook)
	return !forPrograms
}

// personal reports whether each person gets a letter of their own.
func (c Channel) personal() bool {
	_, is := c.Medium.(*Email)
	return is
}

// covers applies the limits that depend on the request alone.
func (c Channel) covers(r *approval.Request) bool {
	member := approval.Person{Roles: []approval.Role{approval.Approver}, Groups: c.Groups}
	return (c.Actions == nil || approval.Agent{Actions: c.Actions}.May(r.Action)) &&
		(c.Groups == nil || c.personal() || member.MayDeny(r))
}

// Includes reports whether the channel's groups let the person in.
func (c Channel) Includes(p approval.Person) bool {
	return c.Groups == nil || slices.ContainsFunc(p.Groups, func(group string) bool { return slices.Contains(c.Groups, group) })
}

// audience returns who has yet to get a notice, as things now stand. Whoever reads a channel that
// is not personal is one Person with no address. The notice's Told must be sorted.
func (c Channel) audience(n approval.Notice, r *approval.Request, known approval.People, now time.Time) (people []approval.Person) {
	if !c.covers(r) || c.outdated(n, r, now) {
		return nil
	} else if !c.personal() {
		return []approval.Person{{}}
	}
	for _, p := range known {
		concerned := r.Awaits(p)
		switch {
		case n.Kind == corrected || n.State == approval.Partial:
			concerned = p.MaySettle(r)
		case c.EscalateAfter > 0:
			// Those who can only read it can still find somebody to decide.
			concerned = concerned || p.ReadsAll() && !r.ApprovedBy(p.Email)
		}
		_, told := slices.BinarySearch(n.Told, p.Email)
		if concerned && c.Includes(p) && !told {
			people = append(people, p)
		}
	}
	return people
}

// outdated reports whether the request has moved on from what a notice says. A webhook is owed
// every event all the same.
func (c Channel) outdated(n approval.Notice, r *approval.Request, now time.Time) bool {
	if n.Kind == corrected || !c.forPeople() && !delayed(n) {
		return false
	}
	return movedOn(n, r, now)
}

// delayed reports whether a notice was written ahead of time, in case its request kept waiting.
func delayed(n approval.Notice) bool { return n.Kind == reminder || n.Kind == escalated }

// movedOn reports whether the request is no longer as it was at the notice's event.
func movedOn(n approval.Notice, r *approval.Request, now time.Time) bool {
	// After a long stop, an expiry may not have been recorded yet.
	return r.State != n.State || r.Accepted() || r.State == approval.Pending && (r.PlanEntry != n.Entry || !now.Before(r.Deadline))
}
