package approval

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"
)

// Prepare stores a request for people to decide, and runs nothing. If the agent has already asked
// for the same thing, it returns that request instead, as Replayed, and adds a new note to it as a comment.
func (s *Service) Prepare(ctx context.Context, agent Agent, action string, arguments []byte) (Snapshot, error) {
	intent, err := s.parse(agent, action, arguments)
	if err != nil {
		return Snapshot{}, cmp.Or(s.checkConfigCurrent(ctx), err)
	}
	snap, err := s.findOrPrepare(s.actions.Lend(ctx, agent), agent, intent)
	if err == nil && snap.Replayed && snap.State.Open() {
		snap, err = s.repeatPrepare(ctx, agent, snap.Request, intent.Note)
	}
	if err != nil {
		return Snapshot{}, err
	}
	err = s.ledger.Store.View(ctx, func(rd Reader) (err error) {
		snap.Similar, err = similarTo(rd, s.ledger.Now(), snap.Request, agent.owns)
		return err
	})
	return snap, err
}

// repeatPrepare returns an open request that the agent has asked for again, after adding its note if that is new.
func (s *Service) repeatPrepare(ctx context.Context, agent Agent, r *Request, note string) (Snapshot, error) {
	added, refusal := s.addComment(ctx, agent, r, Comment{Text: note, FromNote: true})
	if refusal != nil && CodeOf(refusal) == "" {
		return Snapshot{}, refusal
	}
	snap, err := s.Get(ctx, agent, r.ID) // which recounts its votes
	snap.Replayed, snap.NoteAdded, snap.NoteRefusal = true, added, refusal
	return snap, err
}

func (s *Service) findOrPrepare(ctx context.Context, agent Agent, intent Intent) (Snapshot, error) {
	fingerprint := intent.fingerprint()

	// Look before planning: once a delete has succeeded, its files can no longer be planned for.
	var before priorRequest
	err := s.view(ctx, func(rd Reader) (err error) {
		now := s.ledger.Now()
		before, err = findPriorRequest(rd, now, fingerprint, intent.RepeatOf)
		if err == nil && !before.replay {
			// What could not be stored is not planned, and leaves no refusal in the log.
			_, err = s.checkBytes(rd, agent, now, len(intent.Arguments)+len(intent.Note))
		}
		return err
	})
	if err != nil || before.replay {
		return before.Snapshot, err
	}
	if err := s.checkRate(agent, "new requests"); err != nil {
		return Snapshot{}, err
	}
	intent.Earlier = before.unfinished
	if intent.Earlier != nil && before.Edits != nil {
		intent.Arguments = intent.Earlier.Plan.Arguments // on which the finished steps ran
	}
	plan, err := s.plan(ctx, intent)
	if CodeOf(err) == CodeRefused {
		s.logRefusal(ctx, agent, intent, err)
	}
	if err != nil {
		return Snapshot{}, err
	}

	var prepared Snapshot
	err = s.write(ctx, func(tx *Tx) error {
		// Planning held no lock, so an identical call may have got here first.
		latest, err := findPriorRequest(tx, tx.Now, fingerprint, intent.RepeatOf)
		switch {
		case err != nil || latest.replay:
			prepared = latest.Snapshot
			return err
		case latest.inheritedSteps() != before.inheritedSteps():
			return Errorf(CodeUnavailable, "An earlier request with the same arguments changed just now.")
		}
		if err := s.checkOpenLimit(tx, agent); err != nil {
			return err
		}
		r, err := s.newRequest(tx, agent, intent, plan, latest)
		if err != nil {
			return err
		}
		r.StoredToday, err = s.checkBytes(tx, agent, tx.Now, len(plan.data)+len(r.Note))
		if err != nil {
			return err
		}
		prepared = Snapshot{Request: r}
		return tx.save(r, r.event(EventPrepared, agent.actor(), Detail{
			Digest: plan.digest, Person: r.User, Note: r.Note, RepeatOf: r.RepeatOf, Follows: r.Follows, Plan: plan.data,
		}))
	})
	return prepared, err
}

func (s *Service) parse(agent Agent, action string, arguments []byte) (Intent, error) {
	if !agent.May(action) {
		return Intent{}, Errorf(CodeForbidden, "The agent %s may not use the action %.60q.", agent.Name, action)
	}
	if err := s.actions.Admit(agent, action); err != nil {
		return Intent{}, err
	}
	intent, err := s.actions.Parse(action, arguments)
	intent.Agent, intent.User, intent.Subject, intent.Groups = agent.Name, agent.User, agent.Subject, agent.Groups
	return intent, err
}

// logRefusal records a prepare that made no request. The refusal stands even if that fails.
func (s *Service) logRefusal(ctx context.Context, agent Agent, intent Intent, refusal error) {
	const maxArguments = 64 << 10 // no limit on open requests holds these back
	d := Detail{Action: intent.Action, Person: agent.User, Note: intent.Note, Reason: fmt.Sprintf("%.*s", maxReason, refusal)}
	if len(intent.Arguments) <= maxArguments {
		d.Arguments = intent.Arguments
	}
	err := s.ledger.Write(context.WithoutCancel(ctx), func(tx *Tx) (err error) {
		d.StoredToday, err = s.checkBytes(tx, agent, tx.Now, len(d.Arguments)+len(d.Note))
		if err != nil {
			return err
		}
		return tx.Log(Event{Type: EventRefused, Actor: agent.actor(), Detail: d})
	})
	if err != nil {
		s.ledger.Logger.Error("cannot record a refusal", "error", err)
	}
}

// plan plans an intent and freezes the plan. It returns CodeRefused if too few people could approve it.
func (s *Service) plan(ctx context.Context, intent Intent) (frozenPlan, error) {
	intent.CheckStop = func() error { return s.checkTrialAllowed(ctx, intent.Agent) }
	plan, err := s.actions.Plan(ctx, intent)
	if err == nil {
		err = s.ledger.Store.View(ctx, func(rd Reader) error {
			_, err := s.approversFor(rd, plan.Requirement, plan.User)
			return err
		})
	}
	if err != nil {
		return frozenPlan{}, err
	}
	return freeze(plan)
}

func (s *Service) newRequest(tx *Tx, agent Agent, intent Intent, plan frozenPlan, before priorRequest) (*Request, error) {
	id, err := uuid.NewRandomFromReader(tx.rand)
	if err != nil {
		return nil, err
	}
	token, err := uuid.NewRandomFromReader(tx.rand)
	if err != nil {
		return nil, err
	}
	r := &Request{
		ID: id.String(), Token: token.String(), Agent: agent.Name, User: agent.User, Subject: agent.Subject, Action: intent.Action,
		Fingerprint: intent.fingerprint(), RepeatOf: intent.RepeatOf, Note: intent.Note, Created: tx.Now,
	}
	if before.unfinished != nil && before.Edits != nil {
		r.Edits, r.Fingerprint, r.EditedFingerprint = before.Edits, before.Fingerprint, before.EditedFingerprint
	}
	for i, planned := range plan.Steps {
		step := Step{Name: planned.Name, State: Pending, Reconciles: planned.Reconciles}
		if i < before.inheritedSteps() {
			step = before.Steps[i]
			step.Inherited, r.Follows = true, before.ID
		}
		r.Steps = append(r.Steps, step)
	}
	r.setPlan(plan, tx.Now, s.expiry.Decide)
	return r, nil
}
