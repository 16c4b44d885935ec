package approval

import (
	"context"
	"iter"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// MaxSearch is the most characters that a Filter's text, or any of its names, may have.
const MaxSearch = 200

// Filter selects items of the log. A zero field selects all.
type Filter struct {
	Kind  Kind
	State State
	// Approver has approved, denied, edited or settled the request.
	Action, Agent, User, Approver string
	// Text is words that must all be found, each anywhere in a word of the item, or else a request's id.
	Text string
	// Since and Until are whole minutes. They bound when an item began, and Until is not included.
	Since, Until time.Time
}

var requestID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// sources returns a source for each of the filter's tests, the costliest last.
func (f Filter) sources(rd Reader) ([]positionSource, error) {
	var terms []Term
	for facet, value := range map[facet]string{actionFacet: f.Action, agentFacet: f.Agent, userFacet: f.User, voterFacet: f.Approver} {
		if value != "" {
			terms = append(terms, facet.term(value))
		}
	}
	if f.Kind == Requests {
		terms = append(terms, allRequests)
	} else if f.Kind != "" {
		terms = append(terms, kindFacet.term(string(f.Kind)))
	}
	if f.State != "" {
		terms = append(terms, byState(f.State))
	}
	words := searchWords(f.Text)
	// An id is found inside a link, a Message-ID or an idempotency key too, and after an erasure.
	if id := requestID.FindString(strings.ToLower(f.Text)); id != "" {
		_, known, err := first(rd.Positions(byID(id), Newest))
		if err != nil {
			return nil, err
		}
		if known {
			terms, words = append(terms, byID(id)), nil
		}
	}
	if terms == nil {
		terms = []Term{allItems}
	}
	var all []positionSource
	if !f.Since.IsZero() || !f.Until.IsZero() {
		period, err := inTimeRange(rd, f.Since, f.Until)
		if err != nil {
			return nil, err
		}
		all = append(all, period)
	}
	for _, t := range terms {
		all = append(all, withTerm(rd, t))
	}
	if len(words) > 0 {
		all = append(all, func(before int64) iter.Seq2[int64, error] { return rd.Containing(words, before) })
	}
	return all, nil
}

// LogItem is a request with the entry that began it, or an entry alone.
type LogItem struct {
	Event   Event
	Request *Request
}

// LogPage is some items, newest first.
type LogPage struct {
	Items []LogItem
	// Next is the cursor of the following page, or 0 on the last.
	Next int64
}

var errNoAuditor = Errorf(CodeForbidden, "The log is for auditors and admins.")

func (s *Service) viewAsAuditor(ctx context.Context, p Person, fn func(Reader) error) error {
	if !p.ReadsAll() {
		return errNoAuditor
	}
	return s.viewAs(ctx, p, fn)
}

// Search returns up to limit of the items that pass the filter, from the cursor on.
func (s *Service) Search(ctx context.Context, p Person, f Filter, cursor int64, limit int) (page LogPage, err error) {
	err = s.viewAsAuditor(ctx, p, func(rd Reader) error {
		for _, text := range []string{f.Action, f.Agent, f.User, f.Approver, f.Text} {
			if utf8.RuneCountInString(text) > MaxSearch {
				return Errorf(CodeLimitExceeded, "The search is longer than the limit of %d characters.", MaxSearch)
			}
		}
		sources, err := f.sources(rd)
		if err != nil {
			return err
		}
		positions, err := intersect(sources, cursor, limit+1)
		if len(positions) > limit {
			positions, page.Next = positions[:limit], positions[limit-1]
		}
		page.Items = make([]LogItem, len(positions))
		for i := 0; err == nil && i < len(positions); i++ {
			page.Items[i], err = readItem(rd, positions[i])
		}
		return err
	})
	return page, err
}

func readItem(rd Reader, position int64) (item LogItem, err error) {
	item.Event, err = readEvent(rd, position)
	if err == nil {
		err = nameErasedRefusal(rd, &item.Event)
	}
	if err == nil && item.Event.Request != "" {
		item.Request, err = findByID(rd, item.Event.Request)
	}
	return item, err
}
