package main

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/assent/assent/actions"
)

// parts are what the config's secrets are needed for. Making them contacts nothing.
type parts struct {
	catalog       *actions.Catalog
	signIn        *signIn
	admission     *admission
	notifications *notifications
	certificate   *certificate // nil without tls
	remarks       []string
}

func (c *config) assemble() (p parts, err error) {
	if c.Database != nil {
		if _, err = c.databaseAddress(); err != nil {
			return p, err
		}
	}
	if p.certificate, p.remarks = c.certificate(); c.doc.err() != nil {
		return p, c.doc.err()
	}
	if p.signIn, err = c.signIn(); err != nil {
		return p, err
	}
	if p.admission, err = c.admission(); err != nil {
		return p, err
	}
	if p.notifications, err = c.notifications(p.signIn); err != nil {
		return p, err
	}
	p.remarks = slices.Concat(p.remarks, c.checkRules(p.signIn.groups()), p.notifications.remarks)
	p.catalog, err = c.catalog(p.admission.issuer)
	return p, err
}

// checkRules looks for what would keep a rule from ever being met.
func (c *config) checkRules(groups []string) (remarks []string) {
	_, notAnAddress := netip.ParseAddr(c.url.Hostname())
	for name, action := range c.Actions {
		for i, rule := range action.Rules {
			path := keyPath{"actions", name, "rules", strconv.Itoa(i + 1)}
			if rule.Passkey && notAnAddress == nil {
				c.doc.wrong(path.to("passkey"), "passkeys do not work on an IP address; put localhost or a host name in url")
			}
			for _, group := range rule.From {
				if !slices.Contains(groups, group) {
					remarks = append(remarks, fmt.Sprintf("Nobody is in the group %q, which a rule of the action %s asks for.", group, name))
				}
			}
		}
	}
	slices.Sort(remarks)
	return slices.Compact(remarks)
}
