// Package auth proves who a person is: invitations, passwords, passkeys, an OpenID provider, and sessions.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"time"

	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/assent/assent/approval"
)

// The kinds of approval.Credential.
const (
	kindInvitation = "invitation"
	kindPassword   = "password"
	kindPasskey    = "passkey"
	kindIdentity   = "oidc" // what the provider said of somebody
	kindSession    = "session"
	kindSpent      = "spent" // a challenge that has been answered
	kindSeal       = "seal"  // the key that marks challenges as this server's
)

// everybody holds the credentials that are not looked up by person. It is no email address.
const everybody = "*"

// Config says who may sign in, and how.
type Config struct {
	// URL is where people reach the site. Passkeys belong to its host name.
	URL         *url.URL
	People      approval.People
	NoPasswords bool
	// Provider is nil if there is none.
	Provider *ProviderConfig
}

// Accounts are the credentials of the people in the config, and of those whom the provider admits.
// Somebody who is neither cannot use theirs.
type Accounts struct {
	ledger    approval.Ledger
	people    approval.People
	url       *url.URL
	passwords bool
	webauthn  *webauthn.WebAuthn // nil where passkeys cannot work
	provider  *provider          // nil if there is none
	hasher    *hasher
	// A guesser at one address soon runs out, without locking the owner out at another. The wider
	// limit is for guessers with many addresses.
	byAddress, byEmail *throttle
}

// New returns the accounts kept in the ledger's store. It contacts nothing.
func New(ledger approval.Ledger, c Config) *Accounts {
	return &Accounts{
		ledger: ledger, people: c.People, url: c.URL, passwords: !c.NoPasswords, webauthn: relyingParty(c.URL), provider: newProvider(c),
		hasher: newHasher(), byAddress: newThrottle(5, 30*time.Second), byEmail: newThrottle(50, 10*time.Second),
	}
}

// Ways are ways to sign in.
type Ways struct {
	Password, Passkey bool
	// Provider is the provider's name, or "".
	Provider string
}

// Ways returns those that this server offers.
func (a *Accounts) Ways() Ways {
	ways := Ways{Password: a.passwords, Passkey: a.webauthn != nil}
	if a.provider != nil {
		ways.Provider = a.provider.Name
	}
	return ways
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
	person, err := a.acting(rd, c.Person)
	if err != nil || person.Email == "" {
		return approval.Person{}, nil, err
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

// record is a credential with its data decoded.
type record[T any] struct {
	approval.Credential
	data T
}

// load returns nil if there is no credential with that key.
func load[T any](rd approval.Reader, key string) (*record[T], error) {
	c, err := rd.Credential(key)
	if err != nil || c == nil {
		return nil, err
	}
	r := &record[T]{Credential: *c}
	return r, approval.Decode(c.Data, &r.data)
}

func loadAll[T any](rd approval.Reader, holder, kind string) (records []record[T], _ error) {
	all, err := rd.Credentials(holder)
	for _, c := range all {
		if c.Kind == kind {
			r := record[T]{Credential: c}
			if err := approval.Decode(c.Data, &r.data); err != nil {
				return nil, err
			}
			records = append(records, r)
		}
	}
	return records, err
}

func (r record[T]) save(tx *approval.Tx) (err error) {
	r.Data, err = json.Marshal(r.data)
	tx.Grant(r.Credential)
	return err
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
