package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"
)

const (
	maxResult = 1 << 20
	// maxReason bounds a provider's error, which is kept on the request itself.
	maxReason = 2000
)

// run carries out a claimed request, with no transaction open. Only the goroutine that won the
// claim gets here, and only it reports, so each later claim is its own too.
func (s *Service) run(ctx context.Context, r *Request, plan frozenPlan) {
	// A plan refers only to results of its own run: inherited ones were filled in when it was made.
	done := Progress{Plan: plan.Plan, Results: make([]json.RawMessage, r.Finished())}
	var rep report
	for r != nil && r.State == Running {
		if rep.held { // the step was claimed by a save that landed but reported failure, and the stop came since
			rep = report{step: r.Finished(), outcome: Failed, reason: heldBack(r.Finished())}
		} else {
			rep = s.execute(ctx, r, done)
		}
		done.Results = append(done.Results, rep.result)
		r = s.saveReport(ctx, r.ID, func(rd Reader, r *Request) (command, error) {
			stops, err := readStops(rd)
			rep.held = stops.Holding(r.Agent) != nil
			return finish(plan, rep), err
		})
	}
}

func (s *Service) execute(ctx context.Context, r *Request, done Progress) report {
	i := r.Finished()
	left := r.Deadline.Sub(s.ledger.Now()) - reportGrace
	if left <= 0 {
		return report{step: i, outcome: Failed, reason: "The step was not started, because its deadline had passed."}
	}
	rep, _ := s.ask(ctx, r, min(left, done.Plan.Steps[i].Timeout), func(ctx context.Context) (json.RawMessage, error) {
		step, err := s.actions.Resolve(ctx, done)
		if err != nil {
			return nil, Errorf(CodeFailed, "The step was not started. %v", err)
		}
		return s.actions.Execute(ctx, step, r.StepKey(i))
	})
	return rep
}

// ask calls a connector about the request's current step, and returns the answer as a report.
func (s *Service) ask(ctx context.Context, r *Request, timeout time.Duration, call func(context.Context) (json.RawMessage, error)) (rep report, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var result json.RawMessage
	defer func() {
		if recover() != nil {
			s.ledger.Logger.Error("connector panicked", "request", r.ID, "stack", string(debug.Stack()))
			err = errors.New("the connector crashed")
		}
		rep = report{step: r.Finished(), outcome: Succeeded, result: bounded(result)}
		if err != nil {
			rep.outcome, rep.reason = Unknown, fmt.Sprintf("%.*s", maxReason, err)
		}
		switch CodeOf(err) {
		case CodeFailed:
			rep.outcome = Failed
		case CodePartial:
			rep.outcome = Partial
		}
	}()
	result, err = call(ctx)
	return rep, err
}

// saveReport retries the saving of a result, never the effect. If the server stops first it
// returns nil, and the next start or the deadline finds the step running and marks it unknown.
func (s *Service) saveReport(ctx context.Context, id string, choose choice) *Request {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		last := s.stopped()
		r, err := s.commandTo(ctx, s.ledger.Unfenced(), id, choose)
		if err == nil {
			return r
		}
		s.ledger.Logger.Error("cannot save a step's result", "request", id, "error", err)
		if _, refused := errors.AsType[*Error](err); refused || last {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-s.stopping:
		}
	}
}

// bounded replaces a result that is too large to keep by its beginning, marked as cut.
func bounded(result json.RawMessage) json.RawMessage {
	size := len(result)
	for keep, whole := maxResult-100, result; len(result) > maxResult; keep = keep * 9 / 10 {
		result, _ = Encode(struct {
			Cut   bool   `json:"cut"`
			Bytes int    `json:"original_bytes"`
			Text  string `json:"text"`
		}{true, size, strings.ToValidUTF8(string(whole[:keep]), "")})
	}
	return result
}
