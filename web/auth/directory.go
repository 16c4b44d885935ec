package auth

import (
	"maps"
	"slices"
	"time"

	"github.com/assent/assent/approval"
)

// identity ties an address to an account at the provider, and has what that last said of it. It is
// kept after that has lapsed, so that the address cannot pass to another account.
type identity struct {
	Email   string    `json:"email"`
	Issuer  string    `json:"issuer"`
	Subject string    `json:"subject"`
	Groups  []string  `json:"groups"`
	Said    time.Time `json:"said"`
}

// identity returns nil if the address is tied to no account at today's provider.
func (a *Accounts) identity(rd approval.Reader, email string) (*record[identity], error) {
	if a.provider == nil {
		return nil, nil
	}
	id, err := load[identity](rd, keyOf(kindIdentity, email))
	if err != nil || id == nil || id.data.Issuer != a.provider.Issuer {
		return nil, err
	}
	return id, nil
}

func (a *Accounts) identities(rd approval.Reader) ([]record[identity], error) {
	all, err := loadAll[identity](rd, everybody, kindIdentity)
	return slices.DeleteFunc(all, func(id record[identity]) bool { return id.data.Issuer != a.provider.Issuer }), err
}

// merged adds what some of the provider's groups grant to what the config lists. It returns the
// zero Person if that makes no role.
func (a *Accounts) merged(email string, groups []string) approval.Person {
	p := a.people[email]
	for _, group := range groups {
		if grant, ok := a.provider.Groups[group]; ok {
			p.Roles, p.Groups = union(p.Roles, grant.Roles), union(p.Groups, grant.Groups)
		}
	}
	if _, listed := a.people[email]; !listed && len(p.Roles) == 0 {
		return approval.Person{}
	}
	p.Email = email
	return p
}

func union[S ~string](a, b []S) []S {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// within leaves out what the provider said longer ago than that.
func (a *Accounts) within(id identity, age time.Duration) approval.Person {
	if a.ledger.Now().Sub(id.Said) >= age {
		return a.people[id.Email]
	}
	return a.merged(id.Email, id.Groups)
}

// acting returns what the person may do right now, for which the provider's word must be recent.
func (a *Accounts) acting(rd approval.Reader, email string) (approval.Person, error) {
	id, err := a.identity(rd, email)
	if id == nil {
		return a.people[email], err
	}
	return a.within(id.data, a.provider.RecheckAfter), nil
}

// Person implements approval.Directory. It takes the provider's word for longer than a session
// does, so that a vote still counts, and its owner is still notified, on the next day.
func (a *Accounts) Person(rd approval.Reader, email string) (approval.Person, error) {
	id, err := a.identity(rd, email)
	if id == nil {
		return a.people[email], err
	}
	return a.within(id.data, a.provider.ForgetAfter), nil
}

// Roster implements approval.Directory.
func (a *Accounts) Roster(rd approval.Reader) (known approval.People, newcomer approval.Person, err error) {
	if a.provider == nil {
		return a.people, newcomer, nil
	}
	known = approval.People{}
	maps.Copy(known, a.people)
	all, err := a.identities(rd)
	for _, id := range all {
		if p := a.within(id.data, a.provider.ForgetAfter); p.Email != "" {
			known[p.Email] = p
		}
	}
	return known, a.provider.Newcomer(), err
}
