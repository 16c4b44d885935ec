package main

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/oauth"
	"github.com/assent/assent/actions/tools"
	"github.com/assent/assent/approval"
)

var (
	agentName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	keyHash   = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

const agentNameRule = "an agent's name has at most 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit"

func (c *config) checkAgents() {
	byHash, byClient := map[string]string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		a, path := c.Agents[name], keyPath{"agents", name}
		if !agentName.MatchString(name) {
			c.doc.wrong(path, agentNameRule)
		}
		switch a.KeySHA256 = strings.ToLower(a.KeySHA256); {
		case a.ClientIDs != nil:
			c.checkClients(name, a, byClient)
		case !keyHash.MatchString(a.KeySHA256):
			c.doc.wrong(path.to("key_sha256"), "expected the 64 hex digits that this prints: assent key %s", name)
		case byHash[a.KeySHA256] != "":
			c.doc.wrong(path.to("key_sha256"), "%s has the same key; make another with assent key", byHash[a.KeySHA256])
		case a.GroupActions != nil && a.ActsFor == "":
			c.doc.wrong(path.to("group_actions"), "this agent has no user, and so no groups; add acts_for, or list these under actions")
		}
		byHash[a.KeySHA256] = name
		if a.ActsFor != "" {
			a.ActsFor = c.email(path.to("acts_for"), a.ActsFor)
		}
		if a.Actions == nil && a.GroupActions == nil {
			c.doc.wrong(path.to("actions"), `list what this agent may ask for, or write actions: ["*"] for everything`)
		}
		c.checkOffers(path.to("actions"), a.Actions)
		for group, entries := range a.GroupActions {
			c.checkOffers(path.to("group_actions", group), entries)
		}
		c.Agents[name] = a
	}
}

func (c *config) checkOffers(path keyPath, entries []string) {
	for i, action := range entries {
		if !c.mayOffer(action) {
			c.doc.wrong(path.to(strconv.Itoa(i+1)), `there is no action %q; use "*" or any of: %s`, action, sortedKeys(c.Actions))
		}
	}
}

func (c *config) checkClients(name string, a tools.AgentConfig, byClient map[string]string) {
	path := keyPath{"agents", name, "client_ids"}
	switch {
	case c.OAuth == nil:
		c.doc.wrong(path, "no issuer is configured; add oauth: {issuer: https://id.example.com}")
	case a.KeySHA256 != "" || a.ActsFor != "":
		c.doc.wrong(path, "each token says whom this agent acts for; remove key_sha256 and acts_for, or move them to another agent")
	case len(a.ClientIDs) == 0 || slices.Contains(a.ClientIDs, ""):
		c.doc.wrong(path, `list the ids of its OAuth clients, or write ["*"] for any`)
	}
	for _, client := range a.ClientIDs {
		if other := byClient[client]; other != "" && other != name {
			c.doc.wrong(path, "%s also has the client %q; a client is one agent, so remove it from one of them", other, client)
		}
		byClient[client] = name
	}
}

// agentsOf says who may use an action or a tool, and for which groups if not for all.
func (c *config) agentsOf(p parts, action string) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		a := c.Agents[name]
		agent := a.Agent(name, c.People[a.ActsFor].Groups...)
		if a.ClientIDs != nil {
			agent.Token = new(approval.AccessToken)
		}
		groups := slices.DeleteFunc(slices.Sorted(maps.Keys(a.GroupActions)), func(group string) bool { return !a.Agent(name, group).May(action) })
		switch {
		case p.catalog.Admit(agent, action) != nil:
		case agent.May(action):
			all = append(all, name)
		case len(groups) > 0 && (a.ClientIDs != nil || p.signIn.Provider != nil):
			all = append(all, fmt.Sprintf("%s (for %s)", name, strings.Join(groups, " or ")))
		}
	}
	return cmp.Or(strings.Join(all, ", "), "(none)")
}

// admission is how agents prove who they are, and for whom they act.
type admission struct {
	agents map[string]tools.AgentConfig
	issuer *oauth.Issuer // nil unless configured
}

func (c *config) admission() (*admission, error) {
	a := &admission{agents: c.Agents}
	if c.OAuth == nil {
		return a, nil
	}
	var settings oauth.Config
	path := keyPath{"oauth"}
	if c.doc.decodeFields(c.doc.entries(c.OAuth, path), path, &settings); c.doc.err() != nil {
		return nil, c.doc.err()
	}
	var mistake *actions.Mistake
	if a.issuer, mistake = oauth.New(settings, c.URL+"/mcp"); mistake != nil {
		c.doc.wrong(path.to(mistake.Key...), "%s", mistake.Problem)
		return nil, c.doc.err()
	}
	var clients []string
	for _, agent := range c.Agents {
		clients = append(clients, agent.ClientIDs...)
	}
	switch {
	case clients == nil:
		c.doc.wrong(path, "no agent could use a token; under agents, add one with client_ids in place of key_sha256")
	case slices.Contains(clients, a.issuer.Audience):
		c.doc.wrong(path.to("audience"), "this is an agent's client id, which its ID tokens and its tokens for other services have too; give Assent an audience of its own")
	case slices.Contains(clients, a.issuer.ClientID):
		c.doc.wrong(path.to("client_id"), "this is an agent's client id; register Assent as a client of its own")
	}
	return a, c.doc.err()
}

func (a *admission) endpoint(c tools.Config) http.Handler {
	if c.Agents, c.Issuer = a.agents, a.issuer; a.issuer != nil {
		a.issuer.Logger = c.Logger
	}
	return tools.NewHandler(c)
}
