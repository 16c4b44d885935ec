package auth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/approval"
)

// SessionLife is how long a sign-in lasts.
const SessionLife = 7 * 24 * time.Hour

var (
	// ErrWrongPassword is also the answer for an address that has no account.
	ErrWrongPassword = approval.Errorf(approval.CodeForbidden, "That email address and password do not match.")
	// ErrThrottled is the answer to too many tries, right or wrong.
	ErrThrottled = approval.Errorf(approval.CodeLimitExceeded, "Too many tries. Wait a minute, then try again.")
	// ErrNoSession means that the person has to sign in.
	ErrNoSession = errors.New("not signed in")
)

// Device is where a sign-in came from, so that its owner can recognise it.
type Device struct {
	Address string `json:"address"`
	Browser string `json:"browser"`
}

// Session is a sign-in that has not ended.
type Session struct {
	approval.Session
	// ID names the session to its owner. It does not sign anybody in.
	ID      string
	Device  Device
	Started time.Time
}

type sessionData struct {
	Method string `json:"method"`
	Device Device `json:"device"`
}

// SignIn checks a password, and returns the secret of a new session.
func (a *Accounts) SignIn(ctx context.Context, email, password string, device Device) (secret string, err error) {
	key := keyOf(kindPassword, strings.ToLower(strings.TrimSpace(email)))
	if now := a.ledger.Now(); !a.byAddress.allow(key+device.Address, now) || !a.byEmail.allow(key, now) {
		return "", ErrThrottled
	}
	person, checked, err := a.lookUp(ctx, key)
	if err != nil {
		return "", err
	}
	if ok, err := a.hasher.matches(ctx, password, checked); err != nil {
		return "", err
	} else if !ok {
		// The address is left out: people type passwords into that field by mistake.
		a.ledger.Logger.Warn("sign-in failed", "from", device.Address)
		return "", ErrWrongPassword
	}
	a.byAddress.reset(key + device.Address)
	a.byEmail.reset(key)
	err = a.ledger.Write(ctx, func(tx *approval.Tx) error {
		current, err := tx.Credential(key)
		if err != nil {
			return err
		} else if current == nil || !bytes.Equal(current.Data, checked.Data) {
			return ErrWrongPassword // it was reset while we hashed
		}
		secret, err = a.startSession(tx, person, device)
		return err
	})
	return secret, err
}

func (a *Accounts) startSession(tx *approval.Tx, person approval.Person, device Device) (string, error) {
	if _, err := revoke(tx, person.Email, a.expired); err != nil {
		return "", err
	}
	data, err := json.Marshal(sessionData{Method: kindPassword, Device: device})
	if err != nil {
		return "", err
	}
	secret := issue(tx, approval.Credential{Kind: kindSession, Person: person.Email, Data: data}, SessionLife)
	return secret, tx.Log(approval.Event{Type: approval.EventSignedIn, Actor: person.Actor(), Detail: approval.Detail{Method: kindPassword}})
}

// Session returns the session with that secret, with the person's roles as they are today.
func (a *Accounts) Session(ctx context.Context, secret string) (Session, error) {
	person, c, err := a.lookUp(ctx, keyOf(kindSession, secret))
	if err != nil {
		return Session{}, err
	} else if c == nil {
		return Session{}, ErrNoSession
	}
	return sessionOf(person, *c)
}

func sessionOf(person approval.Person, c approval.Credential) (Session, error) {
	var data sessionData
	err := json.Unmarshal(c.Data, &data)
	return Session{approval.Session{Person: person, Method: data.Method}, c.Key, data.Device, c.Created}, err
}

// Sessions returns a person's sessions, newest first.
func (a *Accounts) Sessions(ctx context.Context, person approval.Person) (sessions []Session, err error) {
	err = a.ledger.Store.View(ctx, func(rd approval.Reader) error {
		all, err := rd.Credentials(person.Email)
		for _, c := range all {
			if c.Kind == kindSession && !a.expired(c) {
				s, err := sessionOf(person, c)
				if err != nil {
					return err
				}
				sessions = append(sessions, s)
			}
		}
		return err
	})
	slices.SortFunc(sessions, func(a, b Session) int { return b.Started.Compare(a.Started) })
	return sessions, err
}

// SignOut ends those of the person's own sessions that have one of the ids.
func (a *Accounts) SignOut(ctx context.Context, person approval.Person, ids ...string) error {
	return a.ledger.Write(ctx, func(tx *approval.Tx) error {
		n, err := revoke(tx, person.Email, func(c approval.Credential) bool { return c.Kind == kindSession && slices.Contains(ids, c.Key) })
		if err != nil || n == 0 {
			return err
		}
		return tx.Log(approval.Event{Type: approval.EventSignedOut, Actor: person.Actor()})
	})
}
