package approval

import (
	"cmp"
	"context"
	"time"
)

// maxEdits bounds a request's record, which is rewritten at every change.
const maxEdits = 20

// Edit is a person's change to a request's arguments.
type Edit struct {
	Person  string       `json:"person"`
	At      time.Time    `json:"at"`
	Changes []Difference `json:"changes"`
}

// Field is an argument that approvers may change, as text.
type Field struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Value       string `json:"value,omitempty"`
	// Lines is set if the value is a list, with an item on each line.
	Lines bool `json:"lines,omitempty"`
	// Choices are the only values allowed, if there are any.
	Choices []string `json:"choices,omitempty"`
}

// Edit plans the pending request with that digest again, with values in place of its Editable
// fields' own. Rules run again and votes start over; it approves nothing.
func (s *Service) Edit(ctx context.Context, by Session, id, digest string, values map[string]string) error {
	release, err := s.reserveForPerson(ctx, by.Person, id, callFactor)
	if err != nil {
		return err
	}
	defer release()
	var old frozenPlan
	err = s.view(ctx, func(rd Reader) error {
		r, err := mustFind(rd, id)
		if err != nil {
			return err
		} else if err := checkEditable(r, by, digest); err != nil {
			return err // first, since a finished request's plan may have been erased
		}
		old, err = readPlan(rd, r)
		return err
	})
	if err != nil {
		return err
	}
	intent, changes, err := s.actions.Amend(old.Plan, values)
	if err != nil || changes == nil {
		return err
	}
	plan, err := s.plan(ctx, intent)
	if err != nil {
		return err
	}
	fingerprint := intent.fingerprint()
	return s.write(ctx, func(tx *Tx) error {
		r, err := mustFind(tx, id)
		if err == nil {
			err = checkNoTwin(tx, r, fingerprint)
		}
		if err != nil {
			return err
		}
		events, err := apply(r, tx.Now, edit(by, digest, plan, changes, fingerprint, s.expiry.Decide))
		if err != nil {
			return err
		}
		return tx.save(r, events)
	})
}

func checkEditable(r *Request, by Session, digest string) error {
	switch {
	case !by.MayApprove(r):
		return errNotEligible(by.Person, r)
	case r.State != Pending:
		return tooLate(r)
	case digest != r.Digest:
		return errOtherPlan
	case len(r.Edits) >= maxEdits:
		return Errorf(CodeLimitExceeded, "It has been edited %d times, which is the limit.", maxEdits)
	}
	return nil
}

// checkNoTwin keeps an edit from making a second request for what another already stands for.
// Any later twin bars it, even a denied one: the newest answers a repeated prepare, and would hide r.
func checkNoTwin(tx *Tx, r *Request, fingerprint string) error {
	for twin, err := range tx.Requests(byFingerprint(fingerprint), Newest) {
		if err != nil || twin.ID == r.ID {
			return err
		}
		switch earlier := twin.Seq() < r.Seq(); {
		case earlier && twin.State == Denied: // a partial run may lie behind it
		case earlier && twin.State == Succeeded && tx.Now.Sub(twin.Changed) >= repeatWindow:
			return nil
		default:
			return Errorf(CodeInvalidInput, "The agent has another request with just these values, and its state is %s. Deny this one instead.", twin.State)
		}
	}
	return nil
}

func edit(by Session, digest string, plan frozenPlan, changes []Difference, fingerprint string, decideWithin time.Duration) command {
	return func(r *Request, now time.Time) ([]Event, error) {
		if err := checkEditable(r, by, digest); err != nil {
			return nil, err
		}
		r.Votes, r.EditedFingerprint = nil, fingerprint
		r.Edits = append(r.Edits, Edit{by.Email, now, changes})
		r.adopt(plan, now, decideWithin)
		return r.event(EventEdited, by.Actor(), Detail{Digest: plan.digest, Method: by.Method, Differences: changes, Plan: plan.data}), nil
	}
}

// adopt puts a plan up for decision.
func (r *Request) adopt(plan frozenPlan, now time.Time, decideWithin time.Duration) {
	r.Summary, r.Digest, r.Requirement, r.Targets, r.Warnings = plan.Summary, plan.digest, plan.Requirement, plan.Targets, plan.Warnings
	r.move(now, Pending, "", now.Add(cmp.Or(plan.Requirement.ExpiresIn, decideWithin)))
}
