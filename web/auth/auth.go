// Package auth proves who a person is: invitations, passwords and sessions.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/assent/assent/approval"
)

// The kinds of approval.Credential.
const (
	kindInvitation = "invitation"
	kindPassword   = "password"
	kindSession    = "session"
)

// Accounts are the credentials of the people in the config. Somebody who is no longer there
// cannot use theirs.
type Accounts struct {
	ledger approval.Ledger
	people approval.People
	hasher hasher
	// A guesser at one address soon runs out, without locking the owner out at another. The wider
	// limit is for guessers with many addresses.
	byAddress, byEmail *throttle
}

// New returns the accounts kept in the ledger's store.
func New(ledger approval.Ledger, people approval.People) *Accounts {
	return &Accounts{
		ledger: ledger, people: people, hasher: make(hasher, 2),
		byAddress: newThrottle(5, 30*time.Second), byEmail: newThrottle(50, 10*time.Second),
	}
}

// keyOf returns the key of the credential that a secret unlocks. Only this hash is stored, so a
// copy of the store signs nobody in.
func keyOf(kind, secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return kind + ":" + hex.EncodeToString(sum[:])
}

// issue grants a credential that lasts for life, and returns its secret.
func issue(tx *approval.Tx, c approval.Credential, life time.Duration) string {
	secret := rand.Text()
	c.Key, c.Created, c.Expires = keyOf(c.Kind, secret), tx.Now, tx.Now.Add(life)
	tx.Grant(c)
	return secret
}

// holder returns the person whose credential that is, if it is still good.
func (a *Accounts) holder(rd approval.Reader, key string) (approval.Person, *approval.Credential, error) {
	c, err := rd.Credential(key)
	if err != nil || c == nil || a.expired(*c) {
		return approval.Person{}, nil, err
	}
	person, ok := a.people[c.Person]
	if !ok {
		return approval.Person{}, nil, nil
	}
	return person, c, nil
}

func (a *Accounts) lookUp(ctx context.Context, key string) (person approval.Person, c *approval.Credential, err error) {
	err = a.ledger.Store.View(ctx, func(rd approval.Reader) (err error) {
		person, c, err = a.holder(rd, key)
		return err
	})
	return person, c, err
}

func (a *Accounts) expired(c approval.Credential) bool {
	return !c.Expires.IsZero() && !a.ledger.Now().Before(c.Expires)
}

// revoke removes those of a person's credentials that match, and returns how many there were.
func revoke(tx *approval.Tx, email string, match func(approval.Credential) bool) (n int, _ error) {
	all, err := tx.Credentials(email)
	for _, c := range all {
		if match(c) {
			tx.Revoke(c.Key)
			n++
		}
	}
	return n, err
}
