package approval

import (
	"context"
	"time"
)

// Pages and replies say that a request with a standing confirm will run. If the config has changed so that it
// cannot, it is marked stale at once, and not only after people have approved it and its delay has passed.

// configChecker is an optional interface of Actions.
type configChecker interface {
	// CheckConfig is the part of Actions.Check that calls no connector.
	CheckConfig(plan *Plan, first int) error
}

// markOutdated marks as stale those of the agent's requests that a config newer than their plan rules out.
func (s *Service) markOutdated(ctx context.Context, agent Agent, ids []string) error {
	var configEntry int64
	err := s.ledger.Store.View(ctx, func(rd Reader) (err error) {
		configEntry, _, err = first(rd.Positions(configEntries, Newest))
		return err
	})
	if err != nil {
		return err
	}
	var outdated []string
	reasonByPlan := map[int64]string{}
	for _, id := range ids {
		var r *Request
		err := s.ledger.Store.View(ctx, func(rd Reader) (err error) {
			r, err = findByID(rd, id)
			return err
		})
		if err != nil {
			return err
		}
		if !r.Stands() || r.PlanEntry >= configEntry {
			continue
		}
		// A request that cannot be checked now is left to its claim.
		if err := s.checkConfig(ctx, agent, r); CodeOf(err) == CodeStale {
			outdated, reasonByPlan[r.PlanEntry] = append(outdated, id), err.Error()
		}
	}
	return s.applyEach(ctx, outdated, always(func(r *Request, now time.Time) ([]Event, error) {
		reason, samePlan := reasonByPlan[r.PlanEntry]
		if !samePlan { // it has just been edited
			return nil, nil
		}
		return markStale(reason)(r, now)
	}))
}

// checkConfig returns CodeStale if the agent's rights, the action or its connectors are no longer as planned.
func (s *Service) checkConfig(ctx context.Context, agent Agent, r *Request) error {
	checker, ok := s.actions.(configChecker)
	if err := checkStillAllowed(agent, r); err != nil || !ok {
		return err
	}
	waiting, cancel := s.untilShutdown(ctx, time.Now().Add(memoryWait))
	defer cancel()
	release, err := s.reserveForRequest(waiting, agent.memoryHolder(), r, storedFactor)
	if err != nil {
		return err
	}
	defer release()
	return s.ledger.Store.View(ctx, func(rd Reader) error {
		plan, err := readPlan(rd, r)
		if err != nil {
			return err
		}
		return checker.CheckConfig(plan.Plan, r.Finished())
	})
}

func checkStillAllowed(agent Agent, r *Request) error {
	if !agent.May(r.Action) {
		return Errorf(CodeStale, "The agent may no longer use the action %s.", r.Action)
	}
	return nil
}
