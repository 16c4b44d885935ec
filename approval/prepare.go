package approval

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"
)

// repeatWindow is how long a success or a denial answers for the same arguments.
const repeatWindow = time.Hour

// Prepare stores a request for people to decide, and runs nothing. If the agent has already asked
// for the same thing, it returns that request instead, as Replayed.
func (s *Service) Prepare(ctx context.Context, agent Agent, action string, arguments []byte) (Snapshot, error) {
	intent, err := s.parse(agent, action, arguments)
	if err != nil {
		return Snapshot{}, err
	}
	fingerprint := digestOf([]byte(strings.Join([]string{agent.Name, agent.User, action, string(intent.Arguments)}, "\x00")))

	// Look before planning: once a delete has succeeded, its files can no longer be planned for.
	var before precedent
	err = s.view(ctx, func(rd Reader) (err error) {
		before, err = findPrecedent(rd, s.ledger.Now(), fingerprint, intent.RepeatOf)
		return err
	})
	if err != nil || before.answers {
		return before.Snapshot, err
	}
	if err := s.checkRate(agent); err != nil {
		return Snapshot{}, err
	}
	plan, err := s.plan(ctx, intent, before)
	if err != nil {
		return Snapshot{}, err
	}

	var prepared Snapshot
	err = s.write(ctx, func(tx *Tx) error {
		// Planning held no lock, so a twin of this call may have got here first.
		now, err := findPrecedent(tx, tx.Now, fingerprint, intent.RepeatOf)
		switch {
		case err != nil || now.answers:
			prepared = now.Snapshot
			return err
		case now.inherited() != before.inherited():
			return Errorf(CodeUnavailable, "An earlier request with the same arguments changed just now.")
		}
		if err := s.checkOpen(tx, agent); err != nil {
			return err
		}
		r, err := s.newRequest(tx, agent, intent, plan, now)
		if err != nil {
			return err
		}
		r.Fingerprint, prepared = fingerprint, Snapshot{Request: r}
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
	return s.actions.Parse(action, arguments)
}

// precedent is what an earlier request with the same arguments means for a new one.
type precedent struct {
	Snapshot
	// answers is set if the earlier request is the answer, and no new one is made.
	answers bool
	// unfinished is the plan of an earlier request that a new one continues.
	unfinished *Plan
}

func (p precedent) inherited() int {
	if p.unfinished == nil {
		return 0
	}
	return p.Finished()
}

func findPrecedent(rd Reader, now time.Time, fingerprint, repeatOf string) (precedent, error) {
	// repeat_of disregards that request and older ones, but not a repeat that it has already had.
	disregard := int64(-1)
	if repeatOf != "" {
		original, err := find(rd, byID(repeatOf))
		if err != nil {
			return precedent{}, err
		}
		if original == nil || original.Fingerprint != fingerprint {
			return precedent{}, Errorf(CodeInvalidInput, "repeat_of is not the request_id of a request of yours with this action and these very arguments.").
				Then("Leave out repeat_of to ask for something new, or give that request's arguments unchanged.")
		}
		disregard = original.Seq()
	}
	for r, err := range rd.Requests(byFingerprint(fingerprint), Newest) {
		if err != nil {
			return precedent{}, err
		}
		unresolved := r.State.Open() || r.State == Unknown
		switch {
		case !unresolved && r.Seq() <= disregard:
			return precedent{}, nil
		case r.State == Partial:
			plan, err := readPlan(rd, r)
			return precedent{Snapshot: Snapshot{Request: r}, unfinished: plan.Plan}, err
		case unresolved || now.Sub(r.Changed) < repeatWindow:
			snapshot, err := snapshotOf(rd, r)
			snapshot.Replayed = true
			return precedent{Snapshot: snapshot, answers: true}, err
		case r.State == Succeeded:
			return precedent{}, nil
		}
		// An old denial: a partial run may lie behind it.
	}
	return precedent{}, nil
}

func (s *Service) plan(ctx context.Context, intent Intent, before precedent) (frozenPlan, error) {
	plan, err := s.actions.Plan(ctx, intent)
	if err != nil {
		return frozenPlan{}, err
	}
	if n := before.inherited(); n > 0 {
		if plan.Definition != before.unfinished.Definition {
			return frozenPlan{}, Errorf(CodeRefused, "Request %s did part of this, and the action has changed since, so it cannot be continued.", before.ID).
				Then("Tell the user. Give that id as repeat_of only if the finished steps should happen a second time.")
		}
		copy(plan.Steps, before.unfinished.Steps[:n])
	}
	return freeze(plan)
}

func (s *Service) newRequest(tx *Tx, agent Agent, intent Intent, plan frozenPlan, before precedent) (*Request, error) {
	id, err := uuid.NewRandomFromReader(tx.rand)
	if err != nil {
		return nil, err
	}
	token, err := uuid.NewRandomFromReader(tx.rand)
	if err != nil {
		return nil, err
	}
	r := &Request{
		ID: id.String(), Token: token.String(), Agent: agent.Name, User: agent.User, Action: intent.Action,
		RepeatOf: intent.RepeatOf, Summary: plan.Summary, Note: intent.Note, Digest: plan.digest,
		Requirement: plan.Requirement, Created: tx.Now,
	}
	for i, planned := range plan.Steps {
		step := Step{Name: planned.Name, State: Pending}
		if i < before.inherited() {
			step = before.Steps[i]
			step.Inherited, r.Follows = true, before.ID
		}
		r.Steps = append(r.Steps, step)
	}
	r.move(tx.Now, Pending, "", tx.Now.Add(s.expiry.Decide))
	return r, nil
}

func (s *Service) checkRate(agent Agent) error {
	n := s.limits.PreparesPerMinute
	limiter, _ := s.rates.LoadOrStore(agent.Name, rate.NewLimiter(rate.Limit(n)/60, n))
	if !limiter.(*rate.Limiter).AllowN(s.ledger.Now(), 1) {
		return Errorf(CodeLimitExceeded, "You are past the limit of %d new requests a minute (prepares_per_minute).", n).
			Then("Wait a minute before you prepare more.")
	}
	return nil
}

func (s *Service) checkOpen(rd Reader, agent Agent) error {
	open, err := rd.Count(openByAgent(agent.Name))
	if err == nil && open >= s.limits.OpenRequests {
		return Errorf(CodeLimitExceeded, "You are at the limit of %d open requests (open_requests).", s.limits.OpenRequests).
			Then("Confirm or cancel some of them first; list_requests shows them.")
	}
	return err
}

// Permission is what it would take for a request to run.
type Permission struct {
	Requirement Requirement
	Approvers   []string
	// Summary is set if arguments were given.
	Summary string
}

// CheckPermission returns the error that Prepare would, or else who would have to approve. The
// arguments may be nil. It stores nothing.
func (s *Service) CheckPermission(ctx context.Context, agent Agent, action string, arguments []byte) (Permission, error) {
	p := Permission{Requirement: Requirement{Approvals: 1}, Approvers: s.people.Approvers()}
	intent, err := s.parse(agent, action, arguments)
	switch {
	case arguments == nil && (err == nil || CodeOf(err) == CodeInvalidInput):
		// The action is on offer, and nothing more was asked.
	case err != nil:
		return Permission{}, err
	default:
		plan, err := s.actions.Plan(ctx, intent)
		if err != nil {
			return Permission{}, err
		}
		p.Summary, p.Requirement = plan.Summary, plan.Requirement
	}
	return p, s.view(ctx, func(rd Reader) error { return s.checkOpen(rd, agent) })
}
