package approval

import (
	"context"
	"maps"
	"slices"
)

// needsPerson lists the states in which a request waits for a person.
var needsPerson = []State{Pending, Unknown}

// recentScan bounds the search for an approver who may see few requests.
const recentScan = 500

// Browse returns up to limit of the requests in q.State that the person may see, from the cursor on.
func (s *Service) Browse(ctx context.Context, p Person, q Query, cursor int64, limit int) (page Page, err error) {
	t := byState(q.State)
	if q.Accepted {
		t = acceptedRequests
	} else {
		q.skipAccepted = q.State == Unknown
	}
	q.State = ""
	if !p.ReadsAll() || q.Mine {
		q.viewer = &p
	}
	err = s.viewAs(ctx, p, func(rd Reader) (err error) {
		page, err = readPage(rd, t, q, cursor, limit)
		return err
	})
	return page, err
}

// Recent returns the newest requests that need nothing from anybody.
func (s *Service) Recent(ctx context.Context, p Person, q Query, limit int) (recent []*Request, err error) {
	q.viewer = &p
	err = s.viewAs(ctx, p, func(rd Reader) error {
		scanned := 0
		for r, err := range rd.Requests(allRequests, Newest) {
			if err != nil || len(recent) == limit || scanned == recentScan {
				return err
			}
			if slices.Contains(needsPerson, r.State) {
				continue
			}
			scanned++
			if q.matches(r) {
				recent = append(recent, r)
			}
		}
		return nil
	})
	return recent, err
}

// Askers returns the names of the actions and agents among the requests that need a person and that p may
// see, sorted.
func (s *Service) Askers(ctx context.Context, p Person) (actions, agents []string, err error) {
	seenActions, seenAgents := map[string]bool{}, map[string]bool{}
	err = s.viewAs(ctx, p, func(rd Reader) error {
		for _, state := range needsPerson {
			for r, err := range rd.Requests(byState(state), Newest) {
				if err != nil {
					return err
				}
				if p.maySee(r) {
					seenActions[r.Action], seenAgents[r.Agent] = true, true
				}
			}
		}
		return nil
	})
	return slices.Sorted(maps.Keys(seenActions)), slices.Sorted(maps.Keys(seenAgents)), err
}

// Waiting returns how many requests wait for the person to decide or settle them. Every page shows this
// number, so Waiting reads only the requests that the indexes cannot answer for.
func (s *Service) Waiting(ctx context.Context, p Person) (total int, err error) {
	// awaitsByDefault reports whether a request that any approver may decide would wait for the person.
	awaitsByDefault := func(state State) bool { return (&Request{State: state}).Awaits(p) }
	err = s.viewAs(ctx, p, func(rd Reader) error {
		for _, state := range needsPerson {
			n, err := rd.Count(byState(state))
			if err != nil {
				return err
			}
			if awaitsByDefault(state) {
				total += n
			}
		}
		for r, err := range rd.Requests(notForEveryApprover, Newest) {
			if err != nil {
				return err
			}
			if awaitsByDefault(r.State) && !r.Awaits(p) {
				total--
			}
		}
		return nil
	})
	return total, err
}
