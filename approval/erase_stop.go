package approval

func (e Event) isStop() bool { return e.Type == EventStopSet || e.Type == EventStopLifted }

// eraseStop updates the catalog for the erasure of a stop or a lift, whose reason can name a customer. It returns
// the entries to erase. An entry's content is erased only whole.
func (tx *Tx) eraseStop(e Event, by Actor, method string) (entries []int64, _ error) {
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
	return []int64{set.Index, e.Index}, nil
}
