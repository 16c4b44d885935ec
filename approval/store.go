package approval

import (
	"context"
	"encoding/json"
	"iter"
	"math"
	"time"

	"github.com/assent/assent/approval/audit"
)

// Store keeps requests, the log, the outbox and credentials. It applies changes and decides nothing.
type Store interface {
	// View runs fn on a snapshot that holds only what is already durable.
	View(ctx context.Context, fn func(Reader) error) error
	// Update runs fn once, alone among all writers, and saves its Change atomically and durably.
	// If fn fails, nothing is saved. After any other error the Change may or may not be saved.
	Update(ctx context.Context, fn func(Reader) (Change, error)) error
}

// Reader reads one snapshot. What it returns belongs to the caller and outlives the snapshot.
type Reader interface {
	audit.Log
	Catalog
	Outbox
	// Requests yields the requests that have the term and a Seq below before, newest first.
	Requests(term Term, before int64) iter.Seq2[*Request, error]
	// Count returns how many requests have the term.
	Count(term Term) (int, error)
	// Due yields the requests whose Deadline is set and not after now, earliest first.
	Due(now time.Time) iter.Seq2[*Request, error]
	// Credential returns nil if there is none with that key.
	Credential(key string) (*Credential, error)
	// Credentials returns all of a person's credentials, ordered by key.
	Credentials(person string) ([]Credential, error)
	// AllCredentials yields everybody's, ordered by key.
	AllCredentials() iter.Seq2[Credential, error]
}

// Newest, as a cursor, starts a list at its newest item.
const Newest int64 = math.MaxInt64

// Change is everything that one Update saves.
type Change struct {
	// Requests replace the stored ones with the same Seq.
	Requests []*Request
	// Records extend the log, in order.
	Records []audit.Record
	// Erased are the entries whose content and salt are removed.
	Erased []int64
	// Cards change the catalog, in order.
	Cards []Card
	// Revoked are keys of credentials to remove, before Credentials are added or replaced.
	Revoked     []string
	Credentials []Credential
	// Dropped are IDs of notices to remove, before Notices are added or replaced.
	Dropped []string
	Notices []Notice
	// Leases replace the stored ones of the same channels.
	Leases []Lease
}

// Empty reports whether there is nothing to save.
func (c Change) Empty() bool {
	return len(c.Requests)+len(c.Records)+len(c.Erased)+len(c.Cards)+len(c.Revoked)+len(c.Credentials)+len(c.Dropped)+len(c.Notices)+len(c.Leases) == 0
}

// Credential is something by which a person proves who they are. Package auth gives it meaning.
type Credential struct {
	Key     string          `json:"key"`
	Kind    string          `json:"kind"`
	Person  string          `json:"person"`
	Created time.Time       `json:"created"`
	Expires time.Time       `json:"expires,omitzero"`
	Data    json.RawMessage `json:"data,omitempty"`
}
