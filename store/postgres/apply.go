package postgres

import (
	"encoding/json"
	"slices"

	"github.com/assent/assent/approval"
)

// apply queues a change's statements. After an error the transaction must be rolled back.
func (t *tx) apply(c approval.Change) error {
	// This reads, so it goes before anything is queued.
	old, err := t.storedTerms(c.Requests)
	if err != nil {
		return err
	}
	if err := t.appendRecords(c.Records); err != nil {
		return err
	}
	t.erase(c.Erased)
	index := postings{}
	for _, card := range c.Cards {
		index.change(card.Position, card.Remove, card.Add)
		if card.Blank {
			t.exec(`DELETE FROM texts WHERE pos = $1`, card.Position)
		} else if card.Text != "" {
			t.exec(`INSERT INTO texts VALUES ($1, $2) ON CONFLICT (pos) DO UPDATE SET words = texts.words || excluded.words`, card.Position, []byte(card.Text))
		}
	}
	for _, r := range c.Requests {
		var deadline *int64
		if !r.Deadline.IsZero() {
			deadline = new(r.Deadline.UnixNano())
		}
		t.put(r, `INSERT INTO requests VALUES ($2, $3, $1) ON CONFLICT (seq) DO UPDATE SET deadline = $3, data = $1`, r.Seq(), deadline)
		t.exec(`SELECT pg_notify($1, $2)`, changeChannel, r.ID)
		terms := r.Terms()
		index.change(r.Seq(), old[r.Seq()], terms)
		old[r.Seq()] = terms
	}
	t.reindex(index)
	if len(c.Revoked) > 0 {
		t.exec(`DELETE FROM credentials WHERE key = ANY($1)`, toBytes(c.Revoked))
	}
	for _, cred := range c.Credentials {
		t.put(cred, `INSERT INTO credentials VALUES ($2, $3, $1) ON CONFLICT (key) DO UPDATE SET person = $3, data = $1`, []byte(cred.Key), []byte(cred.Person))
	}
	if len(c.Dropped) > 0 {
		t.exec(`DELETE FROM outbox WHERE id = ANY($1)`, c.Dropped)
	}
	for _, n := range c.Notices {
		t.put(n, `INSERT INTO outbox VALUES ($2, $3, $4, $1) ON CONFLICT (id) DO UPDATE SET due = $4, data = $1`, n.ID(), n.Channel, n.Due.UnixNano())
	}
	for _, l := range c.Leases {
		t.put(l, `INSERT INTO leases VALUES ($2, $1) ON CONFLICT (channel) DO UPDATE SET data = $1`, l.Channel)
	}
	return t.err
}

// put queues a statement whose first argument is the value as JSON.
func (t *tx) put(value any, sql string, args ...any) {
	data, err := json.Marshal(value)
	if t.err == nil {
		t.err = err
	}
	t.exec(sql, append([]any{data}, args...)...)
}

// storedTerms returns the terms that the requests have so far, by Seq.
func (t *tx) storedTerms(changed []*approval.Request) (map[int64][]approval.Term, error) {
	terms := map[int64][]approval.Term{}
	var seqs []int64
	for _, r := range changed {
		seqs = append(seqs, r.Seq())
	}
	if seqs == nil {
		return terms, nil
	}
	stored, err := query(t, fromJSON[*approval.Request], `SELECT data FROM requests WHERE seq = ANY($1)`, seqs)
	for _, r := range stored {
		terms[r.Seq()] = r.Terms()
	}
	return terms, err
}

type posting struct {
	term     approval.Term
	position int64
}

// postings maps a row of the terms table to true if it is to be inserted, and false if it is to be deleted.
type postings map[posting]bool

func (p postings) change(position int64, before, after []approval.Term) {
	for _, term := range slices.Concat(before, after) {
		if wanted := slices.Contains(after, term); wanted != slices.Contains(before, term) {
			p[posting{term, position}] = wanted
		}
	}
}

func (t *tx) reindex(p postings) {
	var terms []string
	var positions []int64
	for row, wanted := range p {
		if wanted {
			terms = append(terms, string(row.term))
			positions = append(positions, row.position)
		} else {
			t.exec(`DELETE FROM terms WHERE term = $1 AND pos = $2`, row.term, row.position)
		}
	}
	if terms != nil {
		t.exec(`INSERT INTO terms SELECT * FROM unnest($1::text[], $2::bigint[]) ON CONFLICT DO NOTHING`, terms, positions)
	}
}
