package approval

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
)

// A budget has no running total that could drift. Each share is a term of its request:
//
//	share/BUDGET/WHEN/KEY/AMOUNT/ORIGIN
//
// So it is saved, moved and given back with the request's state, and adding up a budget reads only the index.
// Terms sort by WHEN: the open requests first, then those that ran, latest first.
const (
	heldUnclaimed = "-a"
	heldClaimed   = "-b" // running or unknown
)

// shareTerms returns the terms of the shares that the request holds.
func (r *Request) shareTerms() (terms []Term) {
	var when string
	switch {
	case r.Shares == nil:
		return nil
	case r.State.Unclaimed():
		when = heldUnclaimed
	case r.State == Running || r.State == Unknown:
		when = heldClaimed
	case r.State == Succeeded || r.State == Partial:
		when = fmt.Sprintf("%016x", math.MaxInt64-r.ranAt().UnixMilli())
	default:
		return nil
	}
	for _, share := range r.Shares {
		terms = append(terms, term("share", share.Budget, when, share.Key, share.Amount, r.origin()))
	}
	return terms
}

// ranAt returns when the last step that had an effect was started. If a restore has lost that, it is
// when the request was settled.
func (r *Request) ranAt() (at time.Time) {
	for _, step := range r.Steps {
		if step.State == Succeeded || step.State == Partial {
			at = later(at, cmp.Or(step.Started, r.Changed))
		}
	}
	return at
}

// origin returns the id under which the request's shares count. A request and its follow-ups have the same.
func (r *Request) origin() string { return cmp.Or(r.Origin, r.ID) }

// readAccounts adds up the shares of a budget that are held now, by key.
func readAccounts(rd Reader, b Budget, now time.Time) (map[string]*account, error) {
	accounts := map[string]*account{}
	prefix := term("share", b.Name) + "/"
	for t, err := range rd.Terms(prefix) {
		if err != nil {
			return nil, err
		}
		h, key, origin, err := parseHolding(string(t[len(prefix):]), b.Per)
		if err != nil {
			return nil, fmt.Errorf("reading the budget %s: %w", b.Name, err)
		}
		if !h.until.IsZero() && !now.Before(h.until) {
			break // the rest ran earlier still
		}
		key = b.accountKey(key)
		if accounts[key] == nil {
			accounts[key] = newAccount(b)
		}
		accounts[key].add(origin, h)
	}
	return accounts, nil
}

// parseHolding reads the part of a share's term that follows the budget's name.
func parseHolding(text string, per time.Duration) (h holding, key, origin string, _ error) {
	parts := strings.Split(text, "/")
	if len(parts) != 4 {
		return h, "", "", fmt.Errorf("a share has %d parts", len(parts))
	}
	when, key, amount, origin := parts[0], parts[1], parts[2], parts[3]
	h.pending = when == heldUnclaimed
	if when != heldUnclaimed && when != heldClaimed {
		inverted, err := strconv.ParseInt(when, 16, 64)
		if err != nil {
			return h, "", "", err
		}
		h.until = time.UnixMilli(math.MaxInt64 - inverted + 1).Add(per).UTC() // rounded up
	}
	var err error
	h.amount, _, err = apd.NewFromString(amount)
	return h, key, origin, err
}
