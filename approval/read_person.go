package approval

import (
	"context"
	"encoding/json"
	"iter"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/assent/assent/approval/audit"
)

// viewAs is view for a person who may see requests.
func (s *Service) viewAs(ctx context.Context, p Person, fn func(Reader) error) error {
	if !p.maySee() {
		return Errorf(CodeForbidden, "Your role does not allow that.")
	}
	return s.view(ctx, func(rd Reader) error { return fn(tokenless{rd}) })
}

// Dossier is all that a person can know about a request.
type Dossier struct {
	Snapshot
	Plan *Plan
	// PlanJSON is the plan as it is stored, and PlanDigest its SHA-256, which a vote must name.
	PlanJSON   json.RawMessage
	PlanDigest string
	History    []Event
	// Twins are the last request with the same arguments that ran, and the last denied one since.
	Twins []*Request
}

// Inspect returns a request with its plan and history.
func (s *Service) Inspect(ctx context.Context, p Person, id string) (d Dossier, err error) {
	err = s.viewAs(ctx, p, func(rd Reader) error {
		r, err := mustFind(rd, id)
		if err != nil {
			return err
		}
		plan, err := readPlan(rd, r)
		if err != nil {
			return err
		}
		d = Dossier{Plan: plan.Plan, PlanJSON: plan.data, PlanDigest: plan.digest}
		if d.Snapshot, err = snapshotOf(rd, r); err != nil {
			return err
		}
		if d.History, err = history(rd, r); err != nil {
			return err
		}
		if d.Similar, err = similarTo(rd, s.ledger.Now(), r, func(*Request) bool { return true }); err != nil {
			return err
		}
		ran, denied, err := twinsBefore(rd, r)
		d.Twins = slices.DeleteFunc([]*Request{ran, denied}, func(r *Request) bool { return r == nil })
		return err
	})
	return d, err
}

// Peek returns a request alone, cheaply enough to be polled.
func (s *Service) Peek(ctx context.Context, p Person, id string) (r *Request, err error) {
	err = s.viewAs(ctx, p, func(rd Reader) (err error) {
		r, err = mustFind(rd, id)
		return err
	})
	return r, err
}

// Browse returns up to limit of the requests in a state, from the cursor on.
func (s *Service) Browse(ctx context.Context, p Person, state State, cursor int64, limit int) (page Page, err error) {
	err = s.viewAs(ctx, p, func(rd Reader) (err error) {
		page, err = readPage(rd, byState(state), Query{}, cursor, limit)
		return err
	})
	return page, err
}

// Recent returns the newest requests that need nothing from anybody.
func (s *Service) Recent(ctx context.Context, p Person, limit int) (recent []*Request, err error) {
	err = s.viewAs(ctx, p, func(rd Reader) error {
		for r, err := range rd.Requests(everything, Newest) {
			if err != nil || len(recent) == limit {
				return err
			}
			if !slices.Contains(needsPerson, r.State) {
				recent = append(recent, r)
			}
		}
		return nil
	})
	return recent, err
}

var needsPerson = []State{Pending, Unknown}

// Waiting returns how many requests wait for a person to decide or settle them.
func (s *Service) Waiting(ctx context.Context, p Person) (total int, err error) {
	err = s.viewAs(ctx, p, func(rd Reader) error {
		for _, state := range needsPerson {
			n, err := rd.Count(byState(state))
			if err != nil {
				return err
			}
			total += n
		}
		return nil
	})
	return total, err
}

// LogPage is part of the log, newest first.
type LogPage struct {
	Events []Event
	// Summaries has, by id, the summary of each request that Events mention.
	Summaries map[string]string
	Head      tlog.Tree
}

// Log returns up to limit events with an index below the cursor.
func (s *Service) Log(ctx context.Context, p Person, cursor int64, limit int) (page LogPage, err error) {
	if !p.ReadsAll() {
		return page, Errorf(CodeForbidden, "The log is for auditors and admins.")
	}
	page.Summaries = map[string]string{}
	err = s.viewAs(ctx, p, func(rd Reader) (err error) {
		if page.Head, err = audit.Head(rd); err != nil {
			return err
		}
		for index := min(cursor, page.Head.N) - 1; index >= 0 && len(page.Events) < limit; index-- {
			e, err := readEvent(rd, index)
			if err != nil {
				return err
			}
			page.Events = append(page.Events, e)
			if _, known := page.Summaries[e.Request]; known || e.Request == "" {
				continue
			}
			r, err := mustFind(rd, e.Request)
			if err != nil {
				return err
			}
			page.Summaries[r.ID] = r.Summary
		}
		return nil
	})
	return page, err
}

// tokenless hides tokens, so that no page can show one.
type tokenless struct{ Reader }

func (t tokenless) Requests(term Term, before int64) iter.Seq2[*Request, error] {
	return func(yield func(*Request, error) bool) {
		for r, err := range t.Reader.Requests(term, before) {
			if r != nil {
				r.Token = ""
			}
			if !yield(r, err) {
				return
			}
		}
	}
}
