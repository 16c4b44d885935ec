package main

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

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
		c.checkRoles(path, p.Roles)
		people[p.Email] = p
	}
	if c.People = people; c.doc.err() == nil && c.signInWithoutSecrets().approvers() == nil && c.doc.err() == nil {
		c.doc.wrong(keyPath{"people"}, "nobody could approve anything; add somebody, as you@example.com: {roles: [approver]}")
	}
}

func (c *config) checkRoles(path keyPath, roles []approval.Role) {
	for i, role := range roles {
		if role != approval.Approver && role != approval.Auditor && role != approval.Admin {
			c.doc.wrong(path.to("roles", strconv.Itoa(i+1)), "there is no role %q; the roles are approver, auditor and admin", role)
		}
	}
}

// signIn is how people prove who they are.
type signIn struct{ auth.Config }

type signInSettings struct {
	Passwords bool                 `yaml:"passwords"`
	OIDC      *auth.ProviderConfig `yaml:"oidc"`
}

func (c *config) decodeSignIn() *signIn {
	settings := signInSettings{Passwords: true}
	if c.SignIn != nil {
		c.doc.decode(c.SignIn, keyPath{"sign_in"}, reflect.ValueOf(&settings).Elem())
	}
	return &signIn{auth.Config{URL: c.url, People: c.People, NoPasswords: !settings.Passwords, Provider: settings.OIDC}}
}

// signInWithoutSecrets is enough to invite somebody.
func (c *config) signInWithoutSecrets() *signIn {
	s := c.decodeSignIn()
	c.doc.mistakes = slices.DeleteFunc(c.doc.mistakes, func(m mistake) bool { return m.unset })
	return s
}

func (c *config) signIn() (*signIn, error) {
	s := c.decodeSignIn()
	if err := c.doc.err(); err != nil {
		return nil, err
	}
	if s.Provider != nil {
		c.checkProvider(s.Provider)
	} else if _, notAnAddress := netip.ParseAddr(c.url.Hostname()); s.NoPasswords && notAnAddress == nil {
		c.doc.wrong(keyPath{"sign_in", "passwords"}, "nobody could sign in, since passkeys do not work on an IP address; put localhost or a host name in url")
	}
	return s, c.doc.err()
}

// checkProvider also fills in the defaults.
func (c *config) checkProvider(p *auth.ProviderConfig) {
	path := keyPath{"sign_in", "oidc"}
	if u, err := url.Parse(p.Issuer); err != nil || !auth.Encrypted(u) || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		c.doc.wrong(path.to("issuer"), "expected the provider's issuer, such as https://login.example.com; plain http works only on this machine")
	} else if strings.Contains(u.Path, "/.well-known/") {
		c.doc.wrong(path.to("issuer"), "this is the address of the discovery document; keep only what comes before /.well-known")
	} else {
		p.Name = cmp.Or(p.Name, u.Hostname())
	}
	if p.ClientID == "" {
		c.doc.wrong(path.to("client_id"), "register Assent at the provider, with the redirect address %s, and put its client id here", c.URL+auth.CallbackPath)
	}
	for i, scope := range p.Scopes {
		if len(strings.Fields(scope)) != 1 {
			c.doc.wrong(path.to("scopes", strconv.Itoa(i+1)), "expected one scope in each item, as [email, groups]")
		}
	}
	for name, grant := range p.Groups {
		if len(grant.Roles)+len(grant.Groups) == 0 {
			c.doc.wrong(path.to("groups", name), "say what this group grants, such as {roles: [approver], groups: [finance]}")
		}
		c.checkRoles(path.to("groups", name), grant.Roles)
	}
	p.GroupsClaim, p.RecheckAfter = cmp.Or(p.GroupsClaim, "groups"), cmp.Or(p.RecheckAfter, 12*time.Hour)
	if p.ForgetAfter = cmp.Or(p.ForgetAfter, max(30*24*time.Hour, p.RecheckAfter)); p.ForgetAfter < p.RecheckAfter {
		c.doc.wrong(path.to("forget_after"), "somebody could vote and not be counted; make this at least recheck_after, which is %v", p.RecheckAfter)
	}
}

func (s *signIn) accounts(ledger approval.Ledger) *auth.Accounts { return auth.New(ledger, s.Config) }

// approvers names the people and the provider's groups that have that role.
func (s *signIn) approvers() []string {
	all := s.People.Approvers()
	if s.Provider != nil {
		for _, name := range slices.Sorted(maps.Keys(s.Provider.Groups)) {
			if s.Provider.Groups[name].Has(approval.Approver) {
				all = append(all, "the provider's group "+name)
			}
		}
	}
	return all
}

// groups returns every group that somebody can be in.
func (s *signIn) groups() (groups []string) {
	for _, p := range s.People {
		groups = append(groups, p.Groups...)
	}
	if s.Provider != nil {
		groups = append(groups, s.Provider.Newcomer().Groups...)
	}
	return groups
}
