package approval

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/assent/assent/approval/audit"
)

// Snapshot is a request as its agent sees it.
type Snapshot struct {
	*Request
	// Results has one item for each step, nil where there is no result.
	Results []json.RawMessage
	// Replayed is set if the call did nothing new, and returns what an earlier one did.
	Replayed bool
	// Similar are recent requests with the same target, until this one is claimed.
	Similar []*Request
}

func snapshotOf(rd Reader, r *Request) (Snapshot, error) {
	snap := Snapshot{Request: r, Results: make([]json.RawMessage, len(r.Steps))}
	for i, step := range r.Steps {
		if step.ResultEntry == 0 {
			continue
		}
		d, err := readDetail(rd, step.ResultEntry)
		if err != nil && !errors.Is(err, audit.ErrErased) {
			return Snapshot{}, err
		}
		snap.Results[i] = d.Result
	}
	return snap, nil
}

// own finds a request of the agent's. Another's looks just like one that does not exist.
func (s *Service) own(ctx context.Context, agent Agent, t Term, missing error) (snap Snapshot, err error) {
	err = s.view(ctx, func(rd Reader) error {
		r, err := find(rd, t)
		if err != nil {
			return err
		}
		if r == nil || !agent.owns(r) {
			return missing
		}
		snap, err = snapshotOf(rd, r)
		return err
	})
	return snap, err
}

var (
	errNoToken = Errorf(CodeNotFound, "None of your requests has that token.").
			Then("Use the token, not the request_id, exactly as prepare returned it. list_requests and get_request find it again.")
	errNoID = Errorf(CodeNotFound, "None of your requests has that request_id.").
		Then("Find it with list_requests.")
)

func (s *Service) byToken(ctx context.Context, agent Agent, token string) (Snapshot, error) {
	return s.own(ctx, agent, byToken(token), errNoToken)
}

// Get returns one of the agent's requests.
func (s *Service) Get(ctx context.Context, agent Agent, id string) (Snapshot, error) {
	return s.own(ctx, agent, byID(id), errNoID)
}

// GetByToken is Get for an agent that holds the token.
func (s *Service) GetByToken(ctx context.Context, agent Agent, token string) (Snapshot, error) {
	return s.byToken(ctx, agent, token)
}

// UserMayApprove reports whether the person for whom the agent acts could approve its request.
func (s *Service) UserMayApprove(ctx context.Context, agent Agent, r *Request) (may bool, err error) {
	err = s.ledger.Store.View(ctx, func(rd Reader) error {
		user, err := s.people.Person(rd, agent.User)
		may = user.MayApprove(r)
		return err
	})
	return may, err
}

// History returns the events of one of the agent's requests, oldest first.
func (s *Service) History(ctx context.Context, agent Agent, id string) (events []Event, err error) {
	snap, err := s.Get(ctx, agent, id)
	if err != nil {
		return nil, err
	}
	err = s.view(ctx, func(rd Reader) (err error) {
		events, err = readEvents(rd, snap.Entries)
		return err
	})
	return events, err
}

func readEvents(rd Reader, indexes []int64) ([]Event, error) {
	events := make([]Event, len(indexes))
	for i, index := range indexes {
		var err error
		if events[i], err = readEvent(rd, index); err != nil {
			return nil, err
		}
	}
	return events, nil
}

// Query selects requests. A zero field selects all.
type Query struct {
	State  State
	Action string
	// Text is looked for in the id, the summary and the agent's note, in any letter case.
	Text         string
	Since, Until time.Time
	Agent        string
	// viewer, if set, leaves out what they may not see.
	viewer *Person
	// Mine leaves out what does not wait for the person who browses.
	Mine bool
}

func (q Query) matches(r *Request) bool {
	return (q.Action == "" || r.Action == q.Action) && (q.Agent == "" || r.Agent == q.Agent) && (q.viewer == nil || q.viewer.MaySee(r) && (!q.Mine || r.Awaits(*q.viewer))) &&
		!r.Created.Before(q.Since) && (q.Until.IsZero() || r.Created.Before(q.Until)) &&
		(q.Text == "" || strings.Contains(strings.ToLower(r.ID+"\n"+r.Summary+"\n"+r.Note), strings.ToLower(q.Text)))
}

// Page is part of a list of requests, newest first.
type Page struct {
	Requests []*Request
	// Total counts the whole list.
	Total int
	// Next is the cursor of the following page, or 0 on the last.
	Next int64
}

// List returns up to limit of the agent's requests, from the cursor on.
func (s *Service) List(ctx context.Context, agent Agent, q Query, cursor int64, limit int) (page Page, err error) {
	t := byOwner(agent)
	if q.State != "" {
		t, q.State = byOwnerState(agent, q.State), ""
	} else if q.Action != "" {
		t, q.Action = byOwnerAction(agent, q.Action), ""
	}
	err = s.view(ctx, func(rd Reader) (err error) {
		page, err = readPage(rd, t, q, cursor, limit)
		return err
	})
	return page, err
}

// readPage lists the requests with the term that also match q. Only when the term alone decides
// can the index give the total; otherwise every request with the term is read.
func readPage(rd Reader, t Term, q Query, cursor int64, limit int) (page Page, err error) {
	indexed, from := q == Query{}, Newest
	if indexed {
		from = cursor
	}
	for r, err := range rd.Requests(t, from) {
		if err != nil {
			return Page{}, err
		}
		if !q.matches(r) {
			continue
		}
		page.Total++
		if r.Seq() < cursor && len(page.Requests) < limit {
			page.Requests = append(page.Requests, r)
		} else if r.Seq() < cursor {
			page.Next = page.Requests[limit-1].Seq()
			if indexed {
				break
			}
		}
	}
	if indexed {
		page.Total, err = rd.Count(t)
	}
	return page, err
}
