package approval

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// buildCatalog builds the catalog if the store has none, or if an upgrade has asked for that. Its progress is in
// the store, so it goes on where it was interrupted, and replicas that start together share the work.
func (l Ledger) buildCatalog(ctx context.Context) error {
	const batch, batchesPerReport = 1000, 100
	var left span
	err := l.Store.View(ctx, func(rd Reader) (err error) {
		left, err = notCataloged(rd)
		return err
	})
	for n := 0; err == nil && left.start < left.end; n++ {
		if n%batchesPerReport == 0 {
			l.Logger.Info("indexing the log", "entries", left.end, "done", left.start)
		}
		err = l.Write(ctx, func(tx *Tx) (err error) {
			left, err = tx.catalogNext(batch)
			return err
		})
	}
	return err
}

// notCataloged returns the entries that the catalog has yet to be built from.
func notCataloged(rd Reader) (span, error) {
	next, building, progressErr := first(rd.Positions(catalogProgress, Newest))
	_, complete, completeErr := first(rd.Positions(catalogComplete, Newest))
	size, sizeErr := rd.LogSize()
	if complete && !building {
		next = size
	}
	return span{next, size}, errors.Join(progressErr, completeErr, sizeErr)
}

// addedByUpgrade reports whether a complete catalog can lack the term until it has been built again.
func addedByUpgrade(t Term) bool {
	return t == clockSetBackInMinute || slices.ContainsFunc([]facet{decisionFacet, typeFacet, signInFacet}, func(f facet) bool {
		return strings.HasPrefix(string(t), string(f.term("")))
	})
}

// catalogNext adds up to count more entries to the catalog, and returns the entries that are left.
func (tx *Tx) catalogNext(count int64) (left span, err error) {
	todo, err := notCataloged(tx)
	if err != nil || todo.start == todo.end {
		return todo, err
	}
	left = span{min(todo.start+count, todo.end), todo.end}
	for index := todo.start; index < left.start; index++ {
		if err := tx.catalogEntry(index); err != nil {
			return left, err
		}
	}
	// A complete catalog has the stops right. Halfway through, the log would bring back one that it lifts later.
	_, complete, err := first(tx.Positions(catalogComplete, Newest))
	for i, card := range tx.change.Cards {
		tx.change.Cards[i].Add = slices.DeleteFunc(card.Add, func(t Term) bool { return complete && t == activeStops })
	}
	marker := Card{Add: []Term{catalogComplete}}
	if left.start < left.end {
		marker = Card{Position: left.start, Add: []Term{catalogProgress}}
	}
	tx.change.Cards = append(tx.change.Cards, Card{Position: todo.start, Remove: []Term{catalogProgress}}, marker)
	return left, err
}

// catalogEntry adds an entry that is already stored to the catalog. An item's text is written anew. Its terms
// are kept, since some of them came from content that has been erased.
func (tx *Tx) catalogEntry(index int64) error {
	e, err := readWholeEvent(tx, index)
	if err != nil {
		return err
	}
	var r *Request
	if e.Request != "" {
		r, err = findByID(tx, e.Request)
		if err != nil {
			return err
		}
	}
	if r == nil || r.Seq() == index {
		tx.change.Cards = append(tx.change.Cards, Card{Position: index, Blank: true})
	}
	cards, err := cardsFor(tx, e, r)
	tx.change.Cards = append(tx.change.Cards, cards...)
	return err
}
