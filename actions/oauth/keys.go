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

// This file caches the issuer's signing keys. go-oidc's key set would fetch for every forged token, keep a
// withdrawn key until it next does, and report an outage as it does a bad signature.

const (
	// Keys are fetched again in the background after refreshAfter, and not used after maxKeyAge.
	refreshAfter, maxKeyAge = 5 * time.Minute, time.Hour
	// minFetchInterval keeps callers with made-up key ids from flooding the issuer.
	minFetchInterval = time.Second
)

var errUnreachable = approval.Errorf(approval.CodeUnavailable, "The identity provider cannot be reached; Assent's log says why.")

// issuerSnapshot is the issuer's metadata and signing keys at one time.
type issuerSnapshot struct {
	metadata
	keys    []jose.JSONWebKey
	fetched time.Time
}

// signers returns the keys that could have made a signature with that header.
func (s *issuerSnapshot) signers(h jose.Header) []jose.JSONWebKey {
	return slices.DeleteFunc(slices.Clone(s.keys), func(k jose.JSONWebKey) bool {
		return h.KeyID != "" && k.KeyID != h.KeyID || k.Algorithm != "" && k.Algorithm != h.Algorithm
	})
}

// snapshot returns the cached snapshot if it is recent and satisfies enough, and otherwise fetches a new one.
func (i *Issuer) snapshot(ctx context.Context, enough func(*issuerSnapshot) bool) (*issuerSnapshot, error) {
	if s := i.cached.Load(); s != nil && time.Since(s.fetched) < maxKeyAge && enough(s) {
		if time.Since(s.fetched) > refreshAfter {
			i.refresh()
		}
		return s, nil
	}
	select {
	case r := <-i.refresh():
		return i.cached.Load(), r.Err
	case <-ctx.Done():
		return nil, errUnreachable
	}
}

// refresh joins the fetch that is under way, or starts one. The fetch goes on even if its callers leave.
func (i *Issuer) refresh() <-chan singleflight.Result {
	return i.fetches.DoChan("", func() (any, error) {
		time.Sleep(minFetchInterval - time.Since(i.lastFetch))
		s, err := i.fetch()
		i.lastFetch = time.Now()
		if err != nil {
			if err.Error() != i.lastError {
				i.lastError = err.Error()
				i.Logger.Warn("cannot get the keys of the OAuth issuer", "error", err)
			}
			return nil, errUnreachable
		}
		i.lastError = ""
		i.cached.Store(s)
		return nil, nil
	})
}

func (i *Issuer) fetch() (*issuerSnapshot, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	m, err := i.discover(ctx)
	if err != nil {
		return nil, err
	}
	var set struct{ Keys []json.RawMessage }
	if err := i.get(ctx, m.KeysURL, &set); err != nil {
		return nil, err
	}
	s := &issuerSnapshot{metadata: m, fetched: time.Now()}
	for _, data := range set.Keys { // one by one, since a key of an unknown kind must not spoil the rest
		var key jose.JSONWebKey
		if key.UnmarshalJSON(data) == nil && key.IsPublic() && key.Use != "enc" {
			s.keys = append(s.keys, key)
		}
	}
	if s.keys == nil {
		return nil, errors.New(m.KeysURL + " has no public signing key")
	}
	return s, nil
}
