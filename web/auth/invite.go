package auth

import (
	"context"
	"time"

	"github.com/assent/assent/approval"
)

// InvitationLife is how long an invitation can be used.
const InvitationLife = 72 * time.Hour

var errInvitation = approval.Errorf(approval.CodeNotFound, "This invitation has been used, replaced or has expired.").
	Then("If you have set a password, sign in. Otherwise ask the operator for a new link.")

// Invite returns the code of a one-time link with which the person sets their password. It
// replaces their earlier invitations.
func (a *Accounts) Invite(ctx context.Context, email string) (code string, err error) {
	person, ok := a.people.Find(email)
	if !ok {
		return "", approval.Errorf(approval.CodeNotFound, "%s is not under people in the config that the server started with; add them and restart it", email)
	}
	err = a.ledger.Write(ctx, func(tx *approval.Tx) error {
		if _, err := revoke(tx, person.Email, func(c approval.Credential) bool { return c.Kind == kindInvitation }); err != nil {
			return err
		}
		code = issue(tx, approval.Credential{Kind: kindInvitation, Person: person.Email}, InvitationLife)
		return tx.Log(approval.Event{Type: approval.EventInvited, Actor: approval.Operator, Detail: approval.Detail{Person: person.Email}})
	})
	return code, err
}

// Invited returns whom an invitation is for, without using it up.
func (a *Accounts) Invited(ctx context.Context, code string) (approval.Person, error) {
	person, c, err := a.lookUp(ctx, keyOf(kindInvitation, code))
	if err == nil && c == nil {
		err = errInvitation
	}
	return person, err
}

// Accept uses up an invitation: it sets the password, ends the person's sessions, and returns the
// secret of a new one.
func (a *Accounts) Accept(ctx context.Context, code, password string, device Device) (secret string, err error) {
	// Look first, so that only somebody with an invitation can make the server hash.
	if _, err := a.Invited(ctx, code); err != nil {
		return "", err
	}
	hash, err := a.hasher.hash(ctx, password)
	if err != nil {
		return "", err
	}
	err = a.ledger.Write(ctx, func(tx *approval.Tx) error {
		person, c, err := a.holder(tx, keyOf(kindInvitation, code))
		if err != nil {
			return err
		} else if c == nil {
			return errInvitation
		}
		if _, err := revoke(tx, person.Email, func(approval.Credential) bool { return true }); err != nil {
			return err
		}
		tx.Grant(approval.Credential{Key: keyOf(kindPassword, person.Email), Kind: kindPassword, Person: person.Email, Created: tx.Now, Data: hash})
		if err := tx.Log(approval.Event{Type: approval.EventPasswordSet, Actor: person.Actor()}); err != nil {
			return err
		}
		secret, err = a.startSession(tx, person, device)
		return err
	})
	return secret, err
}
