package approval

import (
	"context"
	"slices"
	"time"
)

// MinRetention lets a request outlast the time in which it answers repeated prepares.
const MinRetention = repeatWindow

// Erasable reports whether the request has finished, and has content left.
func (r *Request) Erasable() bool {
	return !r.State.Open() && r.State != Unknown && (r.Erasure == 0 || r.Erasure < slices.Max(r.allEntries()))
}

// Erase removes the content of the item that an entry belongs to. The reason stays in the log for good.
func (s *Service) Erase(ctx context.Context, by Session, index int64, reason string) error {
	if !by.Has(Admin) {
		return Errorf(CodeForbidden, "Only an admin can erase.")
	} else if err := checkRemark(reason); err != nil {
		return err
	} else if _, _, err := s.Entry(ctx, by.Person, index); err != nil {
		return err
	}
	return s.write(ctx, func(tx *Tx) error {
		item, err := readItem(tx, index)
		switch r := item.Request; {
		case err != nil:
			return err
		case r != nil && (r.State.Open() || r.State == Unknown):
			return Errorf(CodeRefused, "Only a finished request can be erased, and this one's state is %s.", r.State)
		case r != nil && !r.Erasable(), r == nil && item.Event.Erased:
			return nil // a double click
		case r == nil && !item.Event.Erasable():
			return Errorf(CodeRefused, "Only requests, refusals and exports can be erased.")
		}
		return tx.erase([]LogItem{item}, by.Actor(), Detail{Reason: reason, Method: by.Method})
	})
}

// Retain erases what finished longer ago than the period. If there is nothing, it only reads.
func (s *Service) Retain(ctx context.Context, period time.Duration) error {
	cutoff := s.ledger.Now().Add(-period).Truncate(time.Minute)
	for cursor := Newest; cursor != 0; {
		var due []LogItem
		var next int64
		err := s.ledger.Store.View(ctx, func(rd Reader) (err error) {
			due, next, err = outlived(rd, cutoff, cursor)
			return err
		})
		if err == nil && due != nil {
			err = s.write(ctx, func(tx *Tx) (err error) {
				if due, next, err = outlived(tx, cutoff, cursor); err != nil {
					return err
				}
				return tx.erase(due, Server, Detail{Reason: "It was older than the period of retention."})
			})
		}
		if cursor = next; err != nil {
			return err
		}
	}
	return nil
}

// outlived returns those of a batch of items that last changed before the cutoff, and the next batch's cursor.
func outlived(rd Reader, cutoff time.Time, cursor int64) (due []LogItem, next int64, _ error) {
	old, err := during(rd, time.Time{}, cutoff)
	if err != nil {
		return nil, 0, err
	}
	positions, err := intersect([]source{old, having(rd, erasable)}, cursor, sweepBatch)
	for _, next = range positions {
		item, err := readItem(rd, next)
		if err != nil {
			return nil, 0, err
		} else if r := item.Request; r == nil || r.Erasable() && r.Changed.Before(cutoff) {
			due = append(due, item)
		}
	}
	return due, next, err
}

func (tx *Tx) erase(items []LogItem, by Actor, d Detail) error {
	var lone []int64
	for _, item := range items {
		position := item.Event.Index
		if item.Request == nil {
			lone = append(lone, position)
		} else if err := tx.eraseRequest(item.Request, by, d); err != nil {
			return err
		} else {
			position = item.Request.Seq()
		}
		tx.change.Cards = append(tx.change.Cards, Card{Position: position, Remove: []Term{erasable}, Blank: true})
	}
	if d.Entries = lone; lone == nil {
		return nil
	}
	tx.change.Erased = append(tx.change.Erased, lone...)
	return tx.Log(Event{Type: EventErased, Actor: by, Detail: d})
}

func (tx *Tx) eraseRequest(r *Request, by Actor, d Detail) error {
	for _, index := range r.allEntries() {
		if e, err := readEntry(tx, index); err != nil {
			return err
		} else if e.Erasable() {
			tx.change.Erased = append(tx.change.Erased, index)
		}
	}
	notices, err := tx.NoticesAbout(r.ID)
	if err != nil {
		return err
	}
	// The notices stay in the outbox, and are sent with what is left of the request.
	for _, n := range notices {
		if n.Problem != "" {
			tx.Keep(n.erased())
		}
	}
	earlier, _, err := twinsBefore(tx, r)
	if err != nil {
		return err
	}
	// A fingerprint can confirm a guess at the arguments, so it stays only while it answers a repeated prepare:
	// for good if it tells whether a partial run is unfinished, and otherwise until Sweep forgets it.
	forGood := r.State == Partial || earlier != nil && earlier.State == Partial
	if r = r.skeleton(); !forGood {
		if r.Deadline = r.Changed.Add(repeatWindow); !tx.Now.Before(r.Deadline) {
			r.forget()
		}
	}
	r.Erasure = tx.next()
	tx.change.Requests = append(tx.change.Requests, r)
	return tx.aside(r, EventErased, by, d)
}

func (r *Request) forget() { r.Fingerprint, r.EditedFingerprint, r.Deadline = "", "", time.Time{} }

// skeleton copies who did what and when, field by field, so that a new field is erased unless it is named here.
func (r *Request) skeleton() *Request {
	bare := &Request{
		ID: r.ID, Token: r.Token, Agent: r.Agent, User: r.User, Subject: r.Subject, Action: r.Action, RepeatOf: r.RepeatOf, Follows: r.Follows,
		Summary: r.Action + " (erased)", PlanEntry: r.PlanEntry, Requirement: r.Requirement, State: r.State,
		Created: r.Created, Changed: r.Changed, Entries: r.Entries, Asides: r.Asides, StoredToday: r.StoredToday,
		Fingerprint: r.Fingerprint, EditedFingerprint: r.EditedFingerprint,
	}
	for _, v := range r.Votes {
		bare.Votes = append(bare.Votes, Vote{Person: v.Person, At: v.At})
	}
	for _, e := range r.Edits {
		bare.Edits = append(bare.Edits, Edit{Person: e.Person, At: e.At})
	}
	if v := r.Denial; v != nil {
		bare.Denial = &Vote{Person: v.Person, At: v.At}
	}
	for _, s := range r.Steps {
		bare.Steps = append(bare.Steps, Step{Name: s.Name, State: s.State, SettledBy: s.SettledBy, Inherited: s.Inherited, Started: s.Started, Reported: s.Reported})
	}
	return bare
}
