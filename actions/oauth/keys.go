package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"github.com/assent/assent/approval"
)

// go-oidc's key set would fetch for every forged token, keep a withdrawn key until it next does,
// and report an outage as it does a bad signature.

const (
	// Keys are fetched again in the background after freshFor, and not used after goodFor.
	freshFor, goodFor = 5 * time.Minute, time.Hour
	// fetchGap keeps callers with made-up key ids from flooding the issuer.
	fetchGap = time.Second
)

var errDown = approval.Errorf(approval.CodeUnavailable, "The identity provider cannot be reached; Assent's log says why.")

// publication is the issuer's metadata and signing keys at one time.
type publication struct {
	metadata
	keys    []jose.JSONWebKey
	fetched time.Time
}

// signers returns the keys that could have made a signature with that header.
func (p *publication) signers(h jose.Header) []jose.JSONWebKey {
	return slices.DeleteFunc(slices.Clone(p.keys), func(k jose.JSONWebKey) bool {
		return h.KeyID != "" && k.KeyID != h.KeyID || k.Algorithm != "" && k.Algorithm != h.Algorithm
	})
}

// published returns what is known of the issuer if that is enough, and otherwise asks it.
func (i *Issuer) published(ctx context.Context, enough func(*publication) bool) (*publication, error) {
	if p := i.known.Load(); p != nil && time.Since(p.fetched) < goodFor && enough(p) {
		if time.Since(p.fetched) > freshFor {
			i.refresh()
		}
		return p, nil
	}
	select {
	case r := <-i.refresh():
		return i.known.Load(), r.Err
	case <-ctx.Done():
		return nil, errDown
	}
}

// refresh joins the fetch that is under way, or starts one. No caller's leaving ends it.
func (i *Issuer) refresh() <-chan singleflight.Result {
	return i.fetches.DoChan("", func() (any, error) {
		time.Sleep(fetchGap - time.Since(i.tried))
		p, err := i.fetch()
		if i.tried = time.Now(); err != nil {
			if err.Error() != i.failure {
				i.failure = err.Error()
				i.Logger.Warn("cannot get the keys of the OAuth issuer", "error", err)
			}
			return nil, errDown
		}
		i.failure = ""
		i.known.Store(p)
		return nil, nil
	})
}

func (i *Issuer) fetch() (*publication, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	m, err := i.discover(ctx)
	if err != nil {
		return nil, err
	}
	var set struct{ Keys []json.RawMessage }
	if err := i.get(ctx, m.KeysURL, &set); err != nil {
		return nil, err
	}
	p := &publication{metadata: m, fetched: time.Now()}
	for _, data := range set.Keys { // one by one, since a key of an unknown kind must not spoil the rest
		if key := (jose.JSONWebKey{}); key.UnmarshalJSON(data) == nil && key.IsPublic() && key.Use != "enc" {
			p.keys = append(p.keys, key)
		}
	}
	if p.keys == nil {
		return nil, errors.New(m.KeysURL + " has no public signing key")
	}
	return p, nil
}
