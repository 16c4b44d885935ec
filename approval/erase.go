package approval

import (
	"context"
	"slices"
	"time"
)

// Erasable reports whether the request has finished, and has content left.
func (r *Request) Erasable() bool {
	return !r.State.Open() && r.State != Unknown && (r.Erasure == 0 || r.Erasure < slices.Max(r.allEntries()))
}

// Erase removes the content of the item that an entry belongs to. The reason stays in the log for good.
func (s *Service) Erase(ctx context.Context, by Session, index int64, reason string) error {
	if !by.Has(Admin) {
		return Errorf(CodeForbidden, "Only an admin can erase.")
	}
	if err := checkRemark(reason); err != nil {
		return err
	}
	if _, _, err := s.Entry(ctx, by.Person, index); err != nil {
		return err
	}
	return s.write(ctx, func(tx *Tx) error {
		item, err := readItem(tx, index)
		r := item.Request
		switch {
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

// erase removes the content of the items, and logs the erasure.
func (tx *Tx) erase(items []LogItem, by Actor, d Detail) error {
	var standalone []int64
	for _, item := range items {
		position := item.Event.Index
		if item.Request == nil {
			standalone = append(standalone, position)
		} else {
			if err := tx.eraseRequest(item.Request, by, d); err != nil {
				return err
			}
			position = item.Request.Seq()
		}
		tx.change.Cards = append(tx.change.Cards, Card{Position: position, Remove: []Term{erasableItems}, Blank: true})
	}
	if standalone == nil {
		return nil
	}
	d.Entries = standalone
	tx.change.Erased = append(tx.change.Erased, standalone...)
	return tx.Log(Event{Type: EventErased, Actor: by, Detail: d})
}

func (tx *Tx) eraseRequest(r *Request, by Actor, d Detail) error {
	for _, index := range r.allEntries() {
		e, err := readEntry(tx, index)
		if err != nil {
			return err
		}
		if e.Erasable() {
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
	earlier, _, err := earlierDuplicates(tx, r)
	if err != nil {
		return err
	}
	// A fingerprint can confirm a guess at the arguments, so it stays only while a repeated prepare needs it:
	// for good if it tells whether a partial run is unfinished, and otherwise until Sweep clears it.
	keepFingerprint := r.State == Partial || earlier != nil && earlier.State == Partial
	r = r.erasedCopy()
	if !keepFingerprint {
		r.Deadline = r.Changed.Add(repeatWindow)
		if !tx.Now.Before(r.Deadline) {
			r.clearFingerprints()
		}
	}
	r.Erasure = tx.nextIndex()
	tx.change.Requests = append(tx.change.Requests, r)
	return tx.logAside(r, EventErased, by, d)
}

// clearFingerprints completes an erasure, by removing the fingerprints and the deadline for doing so.
func (r *Request) clearFingerprints() {
	r.Fingerprint, r.EditedFingerprint, r.Deadline = "", "", time.Time{}
}

// erasedCopy returns a copy of the request with only who did what and when. It copies field by field, so that
// a new field is erased unless it is named here.
func (r *Request) erasedCopy() *Request {
	erased := &Request{
		ID: r.ID, Token: r.Token, Agent: r.Agent, User: r.User, Subject: r.Subject, Action: r.Action, RepeatOf: r.RepeatOf, Follows: r.Follows,
		Summary: r.Action + " (erased)", PlanEntry: r.PlanEntry, Requirement: r.Requirement, State: r.State,
		Created: r.Created, Changed: r.Changed, Entries: r.Entries, Asides: r.Asides, StoredToday: r.StoredToday,
		Fingerprint: r.Fingerprint, EditedFingerprint: r.EditedFingerprint, Lapsed: r.Lapsed,
	}
	for _, v := range r.Votes {
		erased.Votes = append(erased.Votes, Vote{Person: v.Person, At: v.At})
	}
	for _, e := range r.Edits {
		erased.Edits = append(erased.Edits, Edit{Person: e.Person, At: e.At})
	}
	if v := r.Denial; v != nil {
		erased.Denial = &Vote{Person: v.Person, At: v.At}
	}
	for _, s := range r.Steps {
		erased.Steps = append(erased.Steps, Step{Name: s.Name, State: s.State, SettledBy: s.SettledBy, Inherited: s.Inherited, Started: s.Started, Reported: s.Reported})
	}
	return erased
}
