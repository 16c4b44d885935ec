package auth

import (
	"context"
	"maps"
	"slices"

	"github.com/assent/assent/approval"
)

// Member is somebody who may sign in, with their sessions, newest first.
type Member struct {
	approval.Person
	Sessions []Session
}

// Members returns everybody who is known, sorted by email address. Only an admin may call it.
func (a *Accounts) Members(ctx context.Context, by approval.Person) (all []Member, err error) {
	if !by.Has(approval.Admin) {
		return nil, approval.ErrNoAdmin
	}
	err = a.ledger.Store.View(ctx, func(rd approval.Reader) error {
		known, _, err := a.Roster(rd)
		for _, email := range slices.Sorted(maps.Keys(known)) {
			account, err := a.account(rd, known[email])
			if err != nil {
				return err
			}
			all = append(all, Member{known[email], account.Sessions})
		}
		return err
	})
	return all, err
}

// SignOutEverywhere lets an admin end all of a person's sessions. That person can sign in again.
func (a *Accounts) SignOutEverywhere(ctx context.Context, by approval.Session, email string) error {
	if !by.Has(approval.Admin) {
		return approval.ErrNoAdmin
	}
	return a.ledger.Write(ctx, func(tx *approval.Tx) error {
		p, err := a.Person(tx, email)
		if err != nil {
			return err
		}
		if p.Email == "" {
			return approval.Errorf(approval.CodeNotFound, "Nobody with that address may sign in.")
		}
		n, err := revoke(tx, email, func(c approval.Credential) bool { return c.Kind == kindSession })
		if err != nil || n == 0 {
			return err
		}
		return tx.Log(approval.Event{Type: approval.EventSessionsEnded, Actor: by.Actor(), Detail: approval.Detail{Person: email, Method: by.Method}})
	})
}
