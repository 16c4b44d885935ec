package approval

import (
	"fmt"
	"time"
)

// applyDeadline ends a request that is past its deadline. If a stop held the request, the reason names the stop.
func (tx *Tx) applyDeadline(r *Request) ([]Event, error) {
	if !r.State.Unclaimed() || tx.Now.Before(r.Deadline) {
		return applyDeadline(r, tx.Now), nil
	}
	stop, lifted, err := lastStopOn(tx, r)
	if err != nil {
		return nil, err
	}
	return r.end(tx.Now, Expired, EventExpired, Server, expiryReason(r, stop, lifted)), nil
}

// expiryReason says why an unclaimed request expires. stop is the last that held it, or nil, and lifted is when
// that stop ended, or zero. The agent reads the reason, so it leaves out the admin's words.
func expiryReason(r *Request, stop *Stop, lifted time.Time) string {
	heldToTheEnd := stop != nil && (lifted.IsZero() || !lifted.Before(r.Deadline))
	switch {
	case r.State == Approved && heldToTheEnd:
		return fmt.Sprintf("It was approved, but %s held it until it expired.", describeStop(stop))
	case r.State == Approved && r.Postponed != "":
		return "It was approved and confirmed, but Assent could not start it in time. " + r.Postponed
	case r.State == Approved && r.Standing != nil:
		return "It was approved and confirmed, but Assent was down, stopped or busy until it expired."
	case r.State == Approved && stop != nil:
		return fmt.Sprintf("It was approved, but %s held it until %s, and the agent did not confirm it in the time that was left.", describeStop(stop), formatMinute(lifted))
	case r.State == Approved:
		return "It was approved, but the agent did not confirm it in time."
	}
	reason := "Nobody approved it in time."
	if len(r.Votes)+len(r.Lapsed) > 0 {
		reason = "It did not get enough approvals in time."
	}
	if heldToTheEnd {
		reason += fmt.Sprintf(" When it expired, %s was on.", describeStop(stop))
	}
	return reason
}

func describeStop(stop *Stop) string {
	by := stop.By.Name()
	if stop.By == Operator {
		by = "the operator"
	}
	return fmt.Sprintf("the stop switch for %s, set by %s at %s,", stop.Whom(), by, formatMinute(stop.Since))
}

func formatMinute(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// lastStopOn returns the last stop that held a request between its latest change of state and its deadline, or
// nil, and when that stop was lifted, or zero. An expiry may be recorded long after the deadline, so the stops that
// are on now do not tell.
func lastStopOn(rd Reader, r *Request) (_ *Stop, lifted time.Time, _ error) {
	holds := func(stop Stop) bool {
		return (stop.Agent == "" || stop.Agent == r.Agent) && stop.Since.Before(r.Deadline)
	}
	active, err := readStops(rd)
	if err != nil {
		return nil, lifted, err
	}
	for _, stop := range active {
		if holds(stop) {
			return &stop, lifted, nil
		}
	}
	for index, err := range rd.Positions(kindFacet.term(string(Operations)), Newest) {
		if err != nil {
			return nil, lifted, err
		}
		e, err := readEntry(rd, index)
		if err != nil || index < r.PlanEntry || e.Time.Before(r.Changed) {
			return nil, lifted, err
		}
		if e.Type != EventStopLifted {
			continue
		}
		if err := e.readContent(rd); err != nil {
			return nil, lifted, err
		}
		if e.Erased {
			continue
		}
		set, err := readEntry(rd, e.Entries[0])
		stop := Stop{Agent: e.Agent, By: set.Actor, Since: set.Time, Entry: set.Index}
		if err != nil || holds(stop) {
			return &stop, e.Time, err
		}
	}
	return nil, lifted, nil
}
