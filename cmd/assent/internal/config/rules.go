package config

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/assent/assent/cmd/assent/internal/yamlstrict"
)

// checkRules looks for what would keep an action's rule, or a budget's over, from ever being met.
func (c *Config) checkRules() {
	groups := c.knownGroups()
	var remarks []string
	check := func(path yamlstrict.Path, owner string, passkey bool, from []string) {
		if passkey && c.urlIsIPAddress() {
			c.doc.Mistakef(path.To("passkey"), "passkeys do not work on an IP address; put localhost or a host name in url")
		}
		for _, group := range from {
			if !slices.Contains(groups, group) {
				remarks = append(remarks, fmt.Sprintf("Nobody is in the group %q, which %s asks for.", group, owner))
			}
		}
	}
	for name, action := range c.Actions {
		for i, rule := range action.Rules {
			check(yamlstrict.Path{"actions", name, "rules", strconv.Itoa(i + 1)}, "a rule of the action "+name, rule.Passkey, rule.From)
		}
	}
	for name, budget := range c.Budgets {
		if over := budget.Over; over != nil {
			check(yamlstrict.Path{"budgets", name, "over"}, "the budget "+name, over.Passkey, over.From)
		}
	}
	slices.Sort(remarks)
	c.remarks = append(c.remarks, slices.Compact(remarks)...)
}
