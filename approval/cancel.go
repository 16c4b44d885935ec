package approval

import "context"

// Cancel withdraws a request that has not been claimed. If it is too late, the Snapshot's state says why.
func (s *Service) Cancel(ctx context.Context, agent Agent, token string) (Snapshot, error) {
	snap, err := s.GetByToken(ctx, agent, token)
	if err != nil || !snap.State.Unclaimed() {
		snap.Replayed = err == nil && snap.State == Cancelled
		return snap, err
	}
	r, err := s.applyCommand(ctx, snap.ID, cancel(agent.actor()))
	if r == nil {
		return snap, err
	}
	return s.GetByToken(ctx, agent, token)
}
