package approval

import "context"

var allStates = []State{Pending, Approved, Running, Succeeded, Failed, Partial, Unknown, Denied, Cancelled, Expired, Stale}

// Tally counts an agent's requests. Counts of zero are left out.
type Tally struct {
	Total    int
	ByState  map[State]int
	ByAction map[string]int
}

// Tally counts the agent's requests in every state, and those of each of the actions, at one
// moment. It reads only the indexes.
func (s *Service) Tally(ctx context.Context, agent Agent, actions []string) (Tally, error) {
	t := Tally{ByState: map[State]int{}, ByAction: map[string]int{}}
	err := s.view(ctx, func(rd Reader) error {
		for _, state := range allStates {
			n, err := rd.Count(byOwnerState(agent, state))
			if err != nil {
				return err
			}
			if n > 0 {
				t.ByState[state] = n
				t.Total += n
			}
		}
		for _, action := range actions {
			n, err := rd.Count(byOwnerAction(agent, action))
			if err != nil {
				return err
			}
			if n > 0 {
				t.ByAction[action] = n
			}
		}
		return nil
	})
	return t, err
}
