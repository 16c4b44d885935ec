package approval

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/assent/assent/approval/audit"
)

// Catalog finds the log's items. An item is a request, at its Seq, or an entry that belongs to no
// request, at its index. All of it can be derived from the log and the requests.
type Catalog interface {
	// Positions yields those below before that have the term, highest first. A request's Terms count too.
	Positions(term Term, before int64) iter.Seq2[int64, error]
	// Containing yields the positions below before whose text has all the words in it, highest first.
	Containing(words []string, before int64) iter.Seq2[int64, error]
	// Terms yields each term that starts with prefix and has a position, in order.
	Terms(prefix Term) iter.Seq2[Term, error]
}

// Card changes what the Catalog knows of a position.
type Card struct {
	Position    int64
	Add, Remove []Term
	// Text is appended to the position's text, unless Blank removes all of that.
	Text  string
	Blank bool
}

// Kind is a sort of item.
type Kind string

const (
	Requests   Kind = "requests"
	Refusals   Kind = "refusals"
	Accounts   Kind = "accounts"   // sign-ins, invitations, passkeys
	Operations Kind = "operations" // config changes, exports, backups, restores, the stop switch
)

func kindOf(e Event) Kind {
	switch e.Type {
	case EventRefused:
		return Refusals
	case EventConfigured, EventExported, EventBackedUp, EventRestored, EventErased, EventStopSet, EventStopLifted:
		return Operations
	}
	return Accounts
}

const (
	everyItem Term = "log/all"
	// erasable has the items that hold content which can be erased, now or once they have finished.
	erasable Term = "log/erasable"
	// setback has the entries of an earlier minute than the one before them. Between two, times can be bisected.
	setback Term = "log/setback"
	// stopsOn has the entries that set a stop which has not been lifted.
	stopsOn Term = "log/stops"
	// whole has position 0 once every entry is in the catalog.
	whole Term = "log/whole"
)

// A facet is something by which items are filtered.
type facet string

const (
	kindFacet, typeFacet, passkeyFacet             facet = "kind", "type", "passkeys"
	actionFacet, agentFacet, userFacet, voterFacet facet = "action", "agent", "user", "approver"
)

func (f facet) is(value string) Term { return term("log", string(f), value) }

// cardsFor returns what an entry, which is in the log by now, adds to the catalog. The request is nil if it has none.
func cardsFor(log audit.Log, e Event, r *Request) ([]Card, error) {
	card := Card{Position: e.Index, Text: searchText(e)}
	add := func(f facet, value string) {
		if value != "" {
			card.Add = append(card.Add, f.is(value))
		}
	}
	switch {
	case r != nil && e.Type == EventPrepared:
		card.Add = append(card.Add, everyItem)
		add(actionFacet, r.Action)
		add(agentFacet, r.Agent)
		add(userFacet, r.User)
	case r != nil:
		if card.Position = r.Seq(); e.Type == EventApproved || e.Type == EventDenied || e.Type == EventEdited || e.Type == EventSettled {
			add(voterFacet, e.Actor.Name())
		}
	default:
		card.Add = append(card.Add, everyItem)
		add(kindFacet, string(kindOf(e)))
	}
	var others []Card
	switch e.Type {
	case EventStopSet:
		card.Add = append(card.Add, stopsOn)
		add(agentFacet, e.Agent)
	case EventStopLifted:
		others = []Card{{Position: e.Entries[0], Remove: []Term{stopsOn}}}
		add(agentFacet, e.Agent)
	case EventRefused:
		add(actionFacet, e.Action)
		add(agentFacet, e.Actor.Name())
		add(userFacet, e.Person)
	case EventConfigured, EventRestored:
		if r == nil {
			add(typeFacet, string(e.Type))
		}
	case EventPasskeyAdded, EventPasskeyRemoved:
		add(passkeyFacet, e.Person)
	}
	if e.Erasable() && (r == nil || e.Type == EventPrepared || r.Erasure != 0) {
		card.Add = append(card.Add, erasable)
	}
	cards := append([]Card{card}, others...)
	if e.Index == 0 {
		return cards, nil
	}
	previous, err := audit.Read(log, e.Index-1)
	if err != nil || !e.Time.Before(previous.Time.Truncate(time.Minute)) {
		return cards, err
	}
	return append(cards, Card{Position: e.Index, Add: []Term{setback}}), nil
}

// catalogAll puts into the catalog a log that was written without one.
func (l Ledger) catalogAll(ctx context.Context) error {
	const batch = 5000
	var done bool
	err := l.Store.View(ctx, func(rd Reader) error {
		size, sizeErr := rd.LogSize()
		_, marked, err := first(rd.Positions(whole, Newest))
		done = marked || size == 0
		return errors.Join(sizeErr, err)
	})
	for next := int64(0); err == nil && !done; next += batch {
		err = l.Write(ctx, func(tx *Tx) error {
			if done = next+batch >= tx.stored; done {
				tx.change.Cards = []Card{{Add: []Term{whole}}}
			}
			for index := next; index < min(next+batch, tx.stored); index++ {
				if err := tx.catalogStored(index); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}

func (tx *Tx) catalogStored(index int64) error {
	e, err := readWholeEvent(tx, index)
	if err != nil {
		return err
	}
	var r *Request
	if e.Request != "" {
		if r, err = mustFind(tx, e.Request); err != nil {
			return err
		}
	}
	cards, err := cardsFor(tx, e, r)
	tx.change.Cards = append(tx.change.Cards, cards...)
	return err
}

// first returns a sequence's first value, if it has one.
func first[T any](seq iter.Seq2[T, error]) (value T, found bool, _ error) {
	for value, err := range seq {
		return value, err == nil, err
	}
	return value, false, nil
}
