package main

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/assent/assent/actions/tools"
)

var (
	agentName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	keyHash   = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

const agentNameRule = "an agent's name has at most 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit"

func (c *config) checkAgents() {
	byHash := map[string]string{}
	for name, a := range c.Agents {
		path := keyPath{"agents", name}
		if !agentName.MatchString(name) {
			c.doc.wrong(path, agentNameRule)
		}
		a.KeySHA256 = strings.ToLower(a.KeySHA256)
		if !keyHash.MatchString(a.KeySHA256) {
			c.doc.wrong(path.to("key_sha256"), "expected the 64 hex digits that this prints: assent key %s", name)
		} else if other, taken := byHash[a.KeySHA256]; taken {
			c.doc.wrong(keyPath{"agents", max(name, other), "key_sha256"}, "%s has the same key; make another with assent key", min(name, other))
		}
		byHash[a.KeySHA256] = name
		if a.ActsFor != "" {
			a.ActsFor = c.email(path.to("acts_for"), a.ActsFor)
		}
		if a.Actions == nil {
			c.doc.wrong(path.to("actions"), `list what this agent may ask for, or write actions: ["*"] for everything`)
		}
		for i, action := range a.Actions {
			if !c.mayOffer(action) {
				c.doc.wrong(path.to("actions", strconv.Itoa(i+1)), `there is no action %q; use "*" or any of: %s`, action, sortedKeys(c.Actions))
			}
		}
		c.Agents[name] = a
	}
}

// admission is how agents prove who they are, and for whom they act.
type admission struct{ agents map[string]tools.AgentConfig }

func (c *config) admission() (*admission, error) { return &admission{c.Agents}, nil }

func (a *admission) endpoint(c tools.Config) http.Handler {
	c.Agents = a.agents
	return tools.NewHandler(c)
}
