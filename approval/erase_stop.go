package approval

import (
	"errors"

	"github.com/assent/assent/approval/audit"
)

// A stop's reason can name a customer, and the rest of its entry is needed to check the log. So the reason is
// the content of the next entry, which can be erased alone. The two are one item.

func (e Event) isStop() bool { return e.Type == EventStopSet || e.Type == EventStopLifted }

// holdsOwnReason reports whether a stop's entry has the reason in its own content, as earlier versions wrote it.
func (e Event) holdsOwnReason() bool { return e.isStop() && e.Reason != "" && e.ReasonEntry == 0 }

// logStop logs the setting or lifting of a stop, and then its reason.
func (tx *Tx) logStop(e Event) error {
	if e.Reason == "" {
		return tx.Log(e)
	}
	reason := Event{Type: EventStopReason, Actor: e.Actor, Detail: Detail{Reason: e.Reason}}
	e.Reason, e.ReasonEntry = "", tx.nextIndex()+1
	if err := tx.Log(e); err != nil {
		return err
	}
	return tx.Log(reason)
}

// readStopReason fills in the Reason of an event that has a ReasonEntry, unless that has been erased.
func (e *Event) readStopReason(log audit.Log) error {
	d, err := readDetail(log, e.ReasonEntry)
	if errors.Is(err, audit.ErrErased) {
		return nil
	}
	e.Reason = d.Reason
	return err
}

// eraseStopReason updates the catalog for the erasure of a stop's reason, and returns the entries to erase.
func (tx *Tx) eraseStopReason(e Event, by Actor, method string) (entries []int64, _ error) {
	if e.holdsOwnReason() {
		return tx.eraseWholeStop(e, by, method)
	}
	e.Reason = ""
	tx.change.Cards = append(tx.change.Cards, Card{Position: e.Index, Blank: true}, Card{Position: e.Index, Text: searchText(e)})
	return []int64{e.ReasonEntry}, nil
}

// eraseWholeStop does the same for an entry that holds its own reason, and whose whole content has to go.
func (tx *Tx) eraseWholeStop(e Event, by Actor, method string) (entries []int64, _ error) {
	tx.change.Cards = append(tx.change.Cards, Card{Position: e.Index, Remove: []Term{activeStops}, Blank: true})
	if e.Type == EventStopSet {
		stops, err := readStops(tx)
		if stops.At(e.Index) != nil { // it is set anew, so that there is no gap
			err = tx.Log(Event{Type: EventStopSet, Actor: by, Detail: Detail{Agent: e.Agent, Method: method}})
		}
		return []int64{e.Index}, err
	}
	// A verifier that could read the stop and not its lift would take every later step for a breach.
	set, err := readWholeEvent(tx, e.Entries[0])
	if err != nil || set.Erased {
		return []int64{e.Index}, err
	}
	tx.change.Cards = append(tx.change.Cards, Card{Position: set.Index, Blank: true})
	return append(LogItem{Event: set}.entries(), e.Index), nil
}
