package main

import (
	"context"
	"slices"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// userGroups implements tools.Groups, so that a group's name means the same for an agent's user as for an approver.
type userGroups struct {
	*signIn
	issuer    string // of access tokens
	store     approval.Store
	directory approval.Directory
}

func (p parts) groups(store approval.Store, accounts *auth.Accounts) userGroups {
	g := userGroups{signIn: p.signIn, store: store, directory: accounts}
	if p.admission.issuer != nil {
		g.issuer = p.admission.issuer.Issuer
	}
	return g
}

func (g userGroups) Known(ctx context.Context, email string) ([]string, error) {
	person := g.People[email]
	if g.Provider == nil { // nothing else can add to them, so spare every call a transaction
		return person.Groups, nil
	}
	err := g.store.View(ctx, func(rd approval.Reader) (err error) {
		person, err = g.directory.Person(rd, email)
		return err
	})
	return person.Groups, err
}

func (g userGroups) Claimed(email string, listed []string) []string {
	all := slices.Concat(listed, g.People[email].Groups)
	if g.Provider != nil && g.Provider.Issuer == g.issuer { // another provider's names mean other things
		for _, name := range listed {
			all = append(all, g.Provider.Groups[name].Groups...)
		}
	}
	return all
}
