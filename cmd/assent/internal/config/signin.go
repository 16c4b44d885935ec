package config

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/assent/assent/cmd/assent/internal/yamlstrict"
	"github.com/assent/assent/web/auth"
)

// signInSettings is the section sign_in.
type signInSettings struct {
	Passwords bool                 `yaml:"passwords"`
	OIDC      *auth.ProviderConfig `yaml:"oidc"`
}

// decodeSignIn returns how people sign in, and records its mistakes in doc.
func (f *File) decodeSignIn(doc *yamlstrict.Document) auth.Config {
	settings := signInSettings{Passwords: true}
	if f.deferred.SignIn != nil {
		doc.Decode(f.deferred.SignIn, yamlstrict.Path{"sign_in"}, &settings)
	}
	return auth.Config{URL: f.BaseURL, People: f.People, NoPasswords: !settings.Passwords, Provider: settings.OIDC}
}

// loadSignIn decodes sign_in again, now requiring its secrets, and checks it.
func (c *Config) loadSignIn() {
	c.SignIn = c.decodeSignIn(c.doc)
	switch {
	case c.doc.Err() != nil:
	case c.SignIn.Provider != nil:
		c.checkProvider(c.SignIn.Provider.WithDefaults())
	case c.SignIn.NoPasswords && c.urlIsIPAddress():
		c.doc.Mistakef(yamlstrict.Path{"sign_in", "passwords"}, "nobody could sign in, since passkeys do not work on an IP address; put localhost or a host name in url")
	}
}

func (f *File) checkProvider(p *auth.ProviderConfig) {
	path := yamlstrict.Path{"sign_in", "oidc"}
	if u, err := url.Parse(p.Issuer); err != nil || !auth.Encrypted(u) || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		f.doc.Mistakef(path.To("issuer"), "expected the provider's issuer, such as https://login.example.com; plain http works only on this machine")
	} else if strings.Contains(u.Path, "/.well-known/") {
		f.doc.Mistakef(path.To("issuer"), "this is the address of the discovery document; keep only what comes before /.well-known")
	}
	if p.ClientID == "" {
		f.doc.Mistakef(path.To("client_id"), "register Assent at the provider, with the redirect address %s, and put its client id here", f.URL+auth.CallbackPath)
	}
	for i, scope := range p.Scopes {
		if len(strings.Fields(scope)) != 1 {
			f.doc.Mistakef(path.To("scopes", strconv.Itoa(i+1)), "expected one scope in each item, as [email, groups]")
		}
	}
	for name, grant := range p.Groups {
		if len(grant.Roles)+len(grant.Groups) == 0 {
			f.doc.Mistakef(path.To("groups", name), "say what this group grants, such as {roles: [approver], groups: [finance]}")
		}
		f.checkRoles(path.To("groups", name), grant.Roles)
	}
	if p.ForgetAfter < p.RecheckAfter {
		f.doc.Mistakef(path.To("forget_after"), "somebody could vote and not be counted; make this at least recheck_after, which is %v", p.RecheckAfter)
	}
}
