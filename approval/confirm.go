package approval

import (
	"context"
	"errors"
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
// Past Limits.WaitingConfirms it waits for nothing but a run that it starts itself.
func (s *Service) Confirm(ctx context.Context, agent Agent, token string, wait time.Duration) (Snapshot, error) {
	began := time.Now()
	snap, err := s.GetByToken(ctx, agent, token)
	if err != nil || !snap.State.Open() {
		snap.Replayed = err == nil && snap.State.Ran()
		return snap, err
	}
	leave, mayWait := s.admitWaiter(agent)
	if mayWait {
		defer leave()
	}
	changed, stop := s.watchers.watch(snap.ID)
	defer stop()

	until, started, sawRun := began.Add(wait), false, false
	for {
		// Read after watching, so that no change can slip in between.
		snap, err = s.GetByToken(ctx, agent, token)
		if started && errors.Is(err, ErrOutdated) {
			snap, err = s.readUnfenced(ctx, agent, token)
		}
		if err != nil {
			return Snapshot{}, err
		}
		deadline, shutdown := until, s.shutdown.Done()
		switch snap.State {
		case Pending:
		case Approved:
			deadline = later(later(until, began.Add(ownRunWait)), time.Now().Add(runWait))
			started, err = s.tryStart(ctx, agent, snap.Request, deadline)
			if errors.Is(err, errBeingStarted) {
				break
			}
			if err != nil {
				return snap, err
			}
			if started {
				until = deadline
			}
			continue
		case Running:
			if !sawRun {
				until, sawRun = later(until, time.Now().Add(runWait)), true
			}
			deadline, shutdown = until, nil // a run outlasts a shutdown, so its result is still worth waiting for
		default:
			snap.Replayed = snap.State.Ran() && !started
			return snap, nil
		}
		if !mayWait && !started {
			snap.TooManyWaiting = wait > 0
			return snap, nil
		}
		select {
		case <-changed:
		case <-time.After(time.Until(deadline)):
			return snap, nil
		case <-shutdown:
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
