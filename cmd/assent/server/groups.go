package server

import (
	"context"
	"slices"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/cmd/assent/internal/config"
)

// userGroups implements tools.Groups, so that a group's name means the same for an agent's user as for an approver.
type userGroups struct {
	config    *config.Config
	store     approval.Store
	directory approval.Directory
}

func (g userGroups) Known(ctx context.Context, email string) ([]string, error) {
	person := g.config.People[email]
	if g.config.SignIn.Provider == nil { // nothing else can add to them, so spare every call a transaction
		return person.Groups, nil
	}
	err := g.store.View(ctx, func(rd approval.Reader) (err error) {
		person, err = g.directory.Person(rd, email)
		return err
	})
	return person.Groups, err
}

func (g userGroups) Claimed(email string, listed []string) []string {
	all := slices.Concat(listed, g.config.People[email].Groups)
	provider := g.config.SignIn.Provider
	if provider != nil && provider.Issuer == g.config.Issuer.Issuer { // another provider's names mean other things
		for _, name := range listed {
			all = append(all, provider.Groups[name].Groups...)
		}
	}
	return all
}
