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
	if !p.Has(Approver) && !p.ReadsAll() {
		return Errorf(CodeForbidden, "Your role does not allow that.")
	}
	return s.view(ctx, func(rd Reader) error { return fn(tokenless{rd}) })
}

func findFor(rd Reader, p Person, id string) (*Request, error) {
	r, err := mustFind(rd, id)
	if err == nil && !p.MaySee(r) {
		return nil, errNotEligible(p, r)
	}
	return r, err
}

// Dossier is all that a person can know about a request.
type Dossier struct {
	Snapshot
	Plan *Plan
	// PlanJSON is the plan as it is stored, and PlanDigest its SHA-256, which a vote must name.
	PlanJSON   json.RawMessage
	PlanDigest string
	History    []Event
	// Counted are those whose approvals count today.
	Counted []Person
	// Twins are the last request with the same arguments that ran, and the last denied one since.
	Twins []*Request
	// Notices are the notifications that have yet to arrive.
	Notices []Notice
}

// Inspect returns a request with its plan and history.
func (s *Service) Inspect(ctx context.Context, p Person, id string) (d Dossier, err error) {
	err = s.viewAs(ctx, p, func(rd Reader) error {
		r, err := findFor(rd, p, id)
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
		if d.Notices, err = rd.NoticesAbout(id); err != nil {
			return err
		}
		if d.Similar, err = similarTo(rd, s.ledger.Now(), r, func(*Request) bool { return true }); err != nil {
			return err
		}
		for _, other := range d.Similar {
			if !p.MaySee(other) { // the warning is still owed
				other.Summary = "A request for other approvers"
			}
		}
		voters, err := s.voters(rd, r)
		if err != nil {
			return err
		}
		d.Counted = r.Requirement.counted(r, r.Digest, voters)
		ran, denied, err := twinsBefore(rd, r)
		d.Twins = slices.DeleteFunc([]*Request{ran, denied}, func(r *Request) bool { return r == nil })
		return err
	})
	return d, err
}

// Peek returns a request alone, cheaply enough to be polled.
func (s *Service) Peek(ctx context.Context, p Person, id string) (r *Request, err error) {
	err = s.viewAs(ctx, p, func(rd Reader) (err error) {
		r, err = findFor(rd, p, id)
		return err
	})
	return r, err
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
