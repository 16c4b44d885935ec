package config

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/assent/assent/cmd/assent/internal/yamlstrict"
)

// checkRules looks for what would keep an action's rule from ever being met.
func (c *Config) checkRules() {
	groups := c.knownGroups()
	var remarks []string
	for name, action := range c.Actions {
		for i, rule := range action.Rules {
			path := yamlstrict.Path{"actions", name, "rules", strconv.Itoa(i + 1)}
			if rule.Passkey && c.urlIsIPAddress() {
				c.doc.Mistakef(path.To("passkey"), "passkeys do not work on an IP address; put localhost or a host name in url")
			}
			for _, group := range rule.From {
				if !slices.Contains(groups, group) {
					remarks = append(remarks, fmt.Sprintf("Nobody is in the group %q, which a rule of the action %s asks for.", group, name))
				}
			}
		}
	}
	slices.Sort(remarks)
	c.remarks = append(c.remarks, slices.Compact(remarks)...)
}
