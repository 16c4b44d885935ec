package approval

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"
)

const (
	// ownRunWait is how long the call that starts a run waits for it: just under the 30 seconds
	// after which the least patient hosts give up.
	ownRunWait = 25 * time.Second
	// runWait is the least that any call waits for a run, so that a quick one gives its result.
	runWait = 2 * time.Second
)

// Confirm runs the request if it is approved, waiting up to wait for the decision. However often it
// is called, one call starts the run, and the others return that run's result as Replayed.
// A request that has not succeeded is no error: the Snapshot's state says where it stands.
func (s *Service) Confirm(ctx context.Context, agent Agent, token string, wait time.Duration) (Snapshot, error) {
	began := time.Now()
	snap, err := s.GetByToken(ctx, agent, token)
	if err != nil || !snap.State.Open() {
		snap.Replayed = err == nil && snap.State.Ran()
		return snap, err
	}
	changed, stop := s.watchers.watch(snap.ID)
	defer stop()

	until, started, sawRun := began.Add(wait), false, false
	for {
		// Read after watching, so that no change can slip in between.
		if snap, err = s.GetByToken(ctx, agent, token); started && errors.Is(err, ErrOutdated) {
			snap, err = s.readUnfenced(ctx, agent, token)
		}
		if err != nil {
			return Snapshot{}, err
		}
		stopping := s.stopping
		switch snap.State {
		case Pending:
		case Approved:
			if started, err = s.start(ctx, agent, snap.Request); err != nil {
				return snap, err
			}
			if started {
				until = later(until, began.Add(ownRunWait))
			}
			continue
		case Running:
			if !sawRun {
				until, sawRun = later(until, time.Now().Add(runWait)), true
			}
			stopping = nil // a run outlasts a stop, so its result is still worth waiting for
		default:
			snap.Replayed = snap.State.Ran() && !started
			return snap, nil
		}
		select {
		case <-changed:
		case <-time.After(time.Until(until)):
			return snap, nil
		case <-stopping:
			return snap, nil
		case <-ctx.Done():
			return snap, nil
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

var errStopping = Errorf(CodeUnavailable, "The server is stopping.")

// start tries to claim an approved request, and reports whether this call began its run. Unless
// it returns an error, the request has left Approved.
func (s *Service) start(ctx context.Context, agent Agent, r *Request) (bool, error) {
	if !s.admitRun() {
		return false, errStopping
	}
	defer s.runs.Done()

	ctx = s.actions.Lend(ctx, agent)
	plan, err := s.check(ctx, agent, r)
	cmd := func(voters People) command { return claim(agent.actor(), plan, voters) }
	if e, ok := errors.AsType[*Error](err); ok && e.Code == CodeStale {
		cmd = func(People) command { return markStale(e.Message, e.Differences...) }
	} else if err != nil {
		return false, err
	}
	// The claim is on disk before the step starts. A crash below, or a commit that lands but reports
	// failure, leaves the request running, and it becomes unknown rather than being sent again.
	claimed, err := s.commandFrom(ctx, r.ID, func(rd Reader, r *Request) (command, error) {
		// In the claim's own transaction, so that a stop which has been acknowledged cannot be overtaken.
		if err := checkStops(rd, r); err != nil {
			return nil, err
		}
		return s.withVoters(cmd)(rd, r)
	})
	if claimed == nil {
		return false, err
	}
	won := err == nil && claimed.State == Running
	if won {
		s.runs.Go(func() { s.run(context.WithoutCancel(ctx), claimed, plan) })
	}
	return won, nil
}

func (s *Service) admitRun() bool {
	s.stopMu.Lock()
	defer s.stopMu.Unlock()
	if s.stopped() {
		return false
	}
	s.runs.Add(1)
	return true
}

// check reads the plan, and returns CodeStale if the world is no longer the one that was shown.
func (s *Service) check(ctx context.Context, agent Agent, r *Request) (plan frozenPlan, err error) {
	var earlier *Request
	err = s.ledger.Store.View(ctx, func(rd Reader) (err error) {
		if err := checkStops(rd, r); err != nil {
			return err // before any connector is called
		}
		if earlier, _, err = twinsBefore(rd, r); err == nil {
			plan, err = s.sharedPlan(rd, r)
		}
		return err
	})
	switch {
	case err != nil:
		return plan, err
	case !agent.May(r.Action):
		return plan, Errorf(CodeStale, "The agent may no longer use the action %s.", r.Action)
	case plan.Groups != nil && !slices.Equal(plan.Groups, agent.Groups):
		return plan, Errorf(CodeStale, "The action depends on the groups of %s, and they have changed.", r.User)
	case earlier != nil && earlier.Finished() > r.Finished() && slices.Max(earlier.Entries) > r.Seq():
		return plan, Errorf(CodeStale, "Request %s, with the same arguments, has since turned out to have happened.", earlier.ID)
	}
	return plan, s.actions.Check(ctx, plan.Plan, r.Finished())
}

// sharedPlan lets confirms that come at once share one copy of a plan, which can be very large.
func (s *Service) sharedPlan(rd Reader, r *Request) (frozenPlan, error) {
	plan, err, shared := s.plans.Do(strconv.FormatInt(r.PlanEntry, 10), func() (any, error) { return readPlan(rd, r) })
	if err != nil && shared { // perhaps only because that caller hung up
		return readPlan(rd, r)
	}
	return plan.(frozenPlan), err
}

// Cancel withdraws a request that has not been claimed. If it is too late, the Snapshot's state
// says why.
func (s *Service) Cancel(ctx context.Context, agent Agent, token string) (Snapshot, error) {
	snap, err := s.GetByToken(ctx, agent, token)
	if err != nil || !snap.State.Unclaimed() {
		snap.Replayed = err == nil && snap.State == Cancelled
		return snap, err
	}
	if r, err := s.command(ctx, snap.ID, cancel(agent.actor())); r == nil {
		return snap, err
	}
	return s.GetByToken(ctx, agent, token)
}
