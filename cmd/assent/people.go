package main

import (
	"strconv"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

func (c *config) checkPeople() {
	people := approval.People{}
	for key, p := range c.People {
		path := keyPath{"people", key}
		p.Email = c.email(path, key)
		if _, twice := people[p.Email]; twice {
			c.doc.wrong(path, "this person is listed twice, in different letter case; remove one entry")
		}
		if len(p.Roles) == 0 {
			c.doc.wrong(path, "give this person a role, such as {roles: [approver]}")
		}
		for i, role := range p.Roles {
			if role != approval.Approver && role != approval.Auditor && role != approval.Admin {
				c.doc.wrong(path.to("roles", strconv.Itoa(i+1)), "there is no role %q; the roles are approver, auditor and admin", role)
			}
		}
		people[p.Email] = p
	}
	if c.People = people; len(people.Approvers()) == 0 && c.doc.err() == nil {
		c.doc.wrong(keyPath{"people"}, "nobody could approve anything; add somebody, as you@example.com: {roles: [approver]}")
	}
}

// signIn is how people prove who they are.
type signIn struct{ people approval.People }

func (c *config) signIn() (*signIn, error) { return &signIn{c.People}, nil }

// accounts returns the people's credentials, and who the people are.
func (s *signIn) accounts(ledger approval.Ledger) (*auth.Accounts, approval.Directory) {
	return auth.New(ledger, s.people), s.people
}

// groups returns every group that somebody can be in.
func (s *signIn) groups() (groups []string) {
	for _, p := range s.people {
		groups = append(groups, p.Groups...)
	}
	return groups
}
