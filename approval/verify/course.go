package verify

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/assent/assent/approval"
)

// course is how far one request has come.
type course struct {
	// ballot is nil once nothing more may start, and for an erased request.
	*ballot
	// bareFrom is 1 more than the index of its first entry without content that no erasure has accounted for.
	bareFrom int64
	// done is how many steps are known to have happened, inherited ones too. The next one runs, or is in doubt.
	done  int32
	phase phase
	// continued is set once a follow-up of it has started a step.
	continued bool
	// voted and erased are all that is known of an erased request's votes.
	voted, erased bool
}

type phase uint8

const (
	deciding phase = iota
	running        // a step has started, and not ended
	between        // a step has ended, and the next may start
	stopped        // after a run or a restore: nothing starts, but an outcome can be corrected
	closed         // it never ran
)

// ballot is a plan and the approvals of it.
type ballot struct {
	digest string
	plan   struct {
		Summary, Agent, User string
		Requirement          approval.Requirement
		Steps                []struct{}
	}
	follows string
	voters  []approval.Person
}

// from has the phases in which each type of entry may come. Other types may come in any.
var from = map[approval.EventType][]phase{
	approval.EventEdited: {deciding}, approval.EventApproved: {deciding}, approval.EventDenied: {deciding},
	approval.EventCancelled: {deciding}, approval.EventExpired: {deciding}, approval.EventStale: {deciding},
	approval.EventStepStarted: {deciding, between}, approval.EventStepFinished: {running}, approval.EventStepLost: {running},
	approval.EventLateResult: {between, stopped}, approval.EventReconciled: {between, stopped}, approval.EventSettled: {between, stopped},
	approval.EventRestored: {deciding, running, between, stopped}, approval.EventErased: {between, stopped, closed},
}

var phaseWords = map[phase]string{
	deciding: "no step has started", running: "a step is running", between: "it has run", stopped: "its run has ended", closed: "it was denied, cancelled, expired or stale",
}

// advance checks the order of a request's entries, and as much more as their content allows.
func (s *story) advance(c *course, e told) error {
	typ := approval.EventType(e.Type)
	if phases, limited := from[typ]; limited && !slices.Contains(phases, c.phase) {
		return fmt.Errorf("%s cannot come when %s", typ, phaseWords[c.phase])
	}
	if e.erased {
		if !c.erased {
			s.Erased++
		}
		if c.erased, c.ballot = true, nil; c.bareFrom == 0 {
			c.bareFrom = e.Index + 1
		}
	}
	switch {
	case typ == approval.EventStepFinished && !c.erased && e.Step != int(c.done)+1:
		return fmt.Errorf("step %d finished when step %d was running", e.Step, c.done+1)
	case e.Outcome == approval.Succeeded:
		c.done = int32(e.Step)
	case e.Outcome != "" && typ != approval.EventStepStarted:
		c.done = int32(e.Step) - 1
	}
	switch typ {
	case approval.EventPrepared, approval.EventEdited:
		if e.Follows != "" {
			c.done = s.requests[keyOf(e.Follows)].done
		}
		c.voted = false
		return c.adopt(e)
	case approval.EventApproved:
		c.voted = true
		return s.count(c.ballot, e)
	case approval.EventStepStarted:
		return s.start(c, e)
	case approval.EventStepFinished:
		if c.phase = between; !e.erased && (e.Outcome != approval.Succeeded || e.State != approval.Running) {
			c.phase, c.ballot = stopped, nil
		}
	case approval.EventStepLost, approval.EventLateResult, approval.EventReconciled, approval.EventSettled, approval.EventRestored:
		c.phase, c.ballot = stopped, nil
	case approval.EventDenied, approval.EventCancelled, approval.EventExpired, approval.EventStale:
		c.phase, c.ballot = closed, nil
	case approval.EventErased:
		if c.bareFrom = 0; c.phase == between {
			c.phase = stopped
		}
	}
	return nil
}

func (c *course) adopt(e told) error {
	if c.erased {
		return nil
	}
	b := &ballot{digest: fmt.Sprintf("%x", sha256.Sum256(e.Plan)), follows: e.Follows}
	if c.ballot != nil {
		b.follows = c.follows
	}
	if c.ballot = b; b.digest != e.Digest || json.Unmarshal(e.Plan, &b.plan) != nil {
		return errors.New("its plan does not have the digest that it names")
	}
	return nil
}

func (s *story) count(b *ballot, e told) error {
	voter := approval.Person{Email: approval.Actor(e.Actor).Name(), Roles: []approval.Role{approval.Approver}, Groups: e.Groups}
	switch {
	case string(voter.Actor()) != e.Actor:
		return errors.New("the approval is not a person's")
	case b == nil:
		return nil
	case e.Digest != b.digest:
		return errors.New("the approval is of another plan than the request's")
	case b.plan.Requirement.NotRequester && voter.Email == b.plan.User:
		return errors.New("the plan bars the person for whom the agent acts")
	case b.plan.Requirement.Passkey && e.Assertion == nil:
		return errors.New("the plan needs a passkey, and the approval is not signed")
	}
	b.voters = append(slices.DeleteFunc(b.voters, func(p approval.Person) bool { return p.Email == voter.Email }), voter)
	if e.Assertion == nil {
		return nil
	}
	s.Signatures++
	if key, err := s.passkeys.Verify(e.Assertion, e.Request, e.Digest); err != nil {
		return fmt.Errorf("the passkey's signature does not hold: %w", err)
	} else if !s.enrolled[[2]string{voter.Email, key}] {
		return fmt.Errorf("it is signed with a passkey that %s did not have then", voter.Email)
	}
	return nil
}

func (s *story) start(c *course, e told) error {
	s.Steps++
	first := c.phase == deciding
	c.phase = running
	switch {
	case !c.voted:
		return errors.New("a step started with no approval")
	case s.held[""] || !c.erased && s.held[c.plan.Agent]:
		return errors.New("a step started while the stop switch was on")
	case c.erased:
		return nil
	case e.Digest != c.digest:
		return errors.New("a step started on another plan than the one that was approved")
	case e.Step > len(c.plan.Steps):
		return errors.New("a step started that is not in the plan")
	case first && c.follows != "":
		if err := s.takeOver(c, e); err != nil {
			return err
		}
	}
	if e.Step != int(c.done)+1 {
		return fmt.Errorf("step %d started when step %d was next", e.Step, c.done+1)
	}
	for _, quorum := range c.plan.Requirement.Parts() {
		if n := quorum.Count(c.voters); n < quorum.Approvals {
			return fmt.Errorf("a step started that needs %v, and had %d", quorum, n)
		}
	}
	return nil
}

// takeOver lets a follow-up start, if no other has gone on from the same request.
func (s *story) takeOver(c *course, e told) error {
	key := keyOf(c.follows)
	earlier, known := s.requests[key]
	if s.excerpt || earlier.erased {
		c.done = max(int32(e.Step)-1, 1) // there is nothing to hold it against
	} else if !known || c.done == 0 {
		return errors.New("it follows a request of which no step had happened")
	}
	if earlier.continued {
		return errors.New("another request has continued the one that it follows")
	} else if earlier.continued = true; known {
		s.requests[key] = earlier
	}
	return nil
}
