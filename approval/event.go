package approval

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/assent/assent/approval/audit"
)

// EventType says what a log entry records.
type EventType string

const (
	EventPrepared     EventType = "prepared"
	EventEdited       EventType = "edited"
	EventApproved     EventType = "approved" // one person's vote
	EventDenied       EventType = "denied"
	EventCancelled    EventType = "cancelled"
	EventExpired      EventType = "expired"
	EventStale        EventType = "stale"
	EventStepStarted  EventType = "step_started"
	EventStepFinished EventType = "step_finished"
	EventStepLost     EventType = "step_lost" // a restart or a deadline came before the report
	EventLateResult   EventType = "late_result"
	EventReconciled   EventType = "reconciled"
	EventSettled      EventType = "settled"

	EventUndelivered EventType = "undelivered" // a notification was given up

	EventRefused EventType = "refused" // a prepare, by a rule; there is no request

	EventInvited     EventType = "invited"
	EventPasswordSet EventType = "password_set"
	EventSignedIn    EventType = "signed_in"
	EventSignedOut   EventType = "signed_out"

	EventPasskeyAdded   EventType = "passkey_added"
	EventPasskeyRenamed EventType = "passkey_renamed"
	EventPasskeyRemoved EventType = "passkey_removed"
	EventLinked         EventType = "linked" // an address, to an account at the sign-in provider
	EventUnlinked       EventType = "unlinked"
	EventGroupsChanged  EventType = "groups_changed" // at that provider
)

// Event is a log entry with its content.
type Event struct {
	Index   int64
	Time    time.Time
	Type    EventType
	Request string
	Actor   Actor
	Detail
}

// Detail is an entry's content. It never holds a token or a secret.
type Detail struct {
	// State is the request's state after the event.
	State  State  `json:"state,omitempty"`
	Digest string `json:"digest,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Step counts from 1, and Outcome is that step's state after the event.
	Step    int   `json:"step,omitempty"`
	Outcome State `json:"outcome,omitempty"`
	// Person is whom an account event concerns, or whom the agent acts for.
	Person string `json:"person,omitempty"`
	// Method is how the actor proved who they are.
	Method string `json:"method,omitempty"`
	// Assertion is the evidence of an approval that was signed with a passkey, or the key that was added or removed.
	Assertion json.RawMessage `json:"assertion,omitempty"`
	// Channel is the one through which a notification went.
	Channel     string       `json:"channel,omitempty"`
	Note        string       `json:"note,omitempty"`
	RepeatOf    string       `json:"repeat_of,omitempty"`
	Follows     string       `json:"follows,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	// Action and Arguments are what was refused.
	Action    string          `json:"action,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Plan      json.RawMessage `json:"plan,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
}

// readEvent returns an event for a listing, which has no use for a plan or a result.
func readEvent(log audit.Log, index int64) (Event, error) {
	entry, err := audit.Read(log, index)
	if err != nil {
		return Event{}, err
	}
	e := Event{Index: index, Time: entry.Time, Type: EventType(entry.Type), Request: entry.Request, Actor: Actor(entry.Actor)}
	if e.Type != EventPrepared {
		e.Detail, err = readDetail(log, index)
		e.Result, e.Arguments, e.Plan = nil, nil, nil
	}
	return e, err
}

func readDetail(log audit.Log, index int64) (Detail, error) {
	var d Detail
	content, err := log.Content(index)
	if err == nil {
		err = json.Unmarshal(content.Data, &d)
	}
	if err != nil {
		return d, fmt.Errorf("reading log entry %d: %w", index, err)
	}
	return d, nil
}

// frozenPlan is a plan as the log holds it. Its digest is computed from those bytes, never copied,
// so that a vote cannot be attached to anything but what was read.
type frozenPlan struct {
	*Plan
	data   json.RawMessage
	digest string
}

func freeze(plan *Plan) (frozenPlan, error) {
	data, err := Encode(plan)
	return frozenPlan{plan, data, digestOf(data)}, err
}

func readPlan(log audit.Log, r *Request) (frozenPlan, error) {
	d, err := readDetail(log, r.PlanEntry)
	if err != nil {
		return frozenPlan{}, err
	}
	p := frozenPlan{new(Plan), d.Plan, digestOf(d.Plan)}
	return p, json.Unmarshal(d.Plan, p.Plan)
}
