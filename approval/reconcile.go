package approval

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	firstPause, longestPause = time.Second, 10 * time.Minute
	parallelInquiries        = 4
)

// inquiry is when to ask about a request next. It is not stored: after a restart, all are asked at once.
type inquiry struct {
	next  time.Time
	pause time.Duration
}

// Reconcile asks what became of the steps in doubt whose turn it is, and records the answers.
// It sweeps too. Call it regularly, from one goroutine.
func (s *Service) Reconcile(ctx context.Context) error {
	var due []string
	now, inquiries := s.ledger.Now(), map[string]inquiry{}
	err := s.view(ctx, func(rd Reader) error {
		stops, err := readStops(rd)
		if err != nil {
			return err
		}
		for r, err := range rd.Requests(byState(Unknown), Newest) {
			if err != nil {
				return err
			} else if stops.Holding(r.Agent) != nil {
				continue // with its pause forgotten, so that it is asked about as soon as the stop is lifted
			}
			in := s.inquiries[r.ID]
			if r.Steps[r.Finished()].Reconciles && (!now.Before(in.next) || in.next.Sub(now) > in.pause) {
				in.pause = min(max(2*in.pause, firstPause), longestPause)
				in.next, due = now.Add(in.pause), append(due, r.ID)
			}
			inquiries[r.ID] = in
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.inquiries = inquiries
	var group errgroup.Group
	group.SetLimit(parallelInquiries)
	for _, id := range due {
		group.Go(func() error { return s.inquire(ctx, id) })
	}
	return group.Wait()
}

func (s *Service) inquire(ctx context.Context, id string) error {
	// Read it again: asking can resend the step, which must not follow a person's "it did not happen", or a stop.
	var stops Stops
	var snap Snapshot
	var plan frozenPlan
	err := s.ledger.Store.View(ctx, func(rd Reader) error {
		r, err := mustFind(rd, id)
		if err == nil {
			snap, err = snapshotOf(rd, r)
		}
		if err == nil {
			plan, err = readPlan(rd, r)
		}
		if err == nil {
			stops, err = readStops(rd)
		}
		return err
	})
	if err != nil || snap.State != Unknown || plan.digest != snap.Digest || stops.Holding(snap.Agent) != nil {
		return err
	}
	i := snap.Finished()
	doubt := Doubt{Plan: plan.Plan, Step: i, Key: snap.StepKey(i), Age: s.ledger.Now().Sub(snap.Steps[i].Started), Result: snap.Results[i]}
	rep, err := s.ask(ctx, snap.Request, plan.Steps[i].Timeout, func(ctx context.Context) (json.RawMessage, error) {
		return s.actions.Reconcile(ctx, doubt)
	})
	if rep.outcome == Unknown && CodeOf(err) != CodeUnknown {
		s.ledger.Logger.Warn("cannot find out what became of a step yet", "request", id, "error", err)
		return nil
	}
	if r, err := s.command(context.WithoutCancel(ctx), id, reconcile(rep)); r == nil {
		return err
	}
	return nil
}
