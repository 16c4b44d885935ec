package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/command"
	"github.com/assent/assent/actions/connector/email"
	"github.com/assent/assent/actions/connector/files"
	"github.com/assent/assent/actions/connector/httpapi"
	"github.com/assent/assent/actions/connector/stripe"
	"github.com/assent/assent/actions/connector/upstream"
	"github.com/assent/assent/actions/oauth"
	"github.com/assent/assent/approval"
)

const mcpType = "mcp"

// connectorTypes makes the empty settings for each value of a connector's "type".
var connectorTypes = map[string]func() actions.Config{
	"command": func() actions.Config { return new(command.Config) },
	"email":   func() actions.Config { return new(email.Config) },
	"files":   func() actions.Config { return new(files.Config) },
	"http":    func() actions.Config { return new(httpapi.Config) },
	mcpType:   func() actions.Config { return new(upstream.Config) },
	"stripe":  func() actions.Config { return new(stripe.Config) },
}

// catalog builds the connectors and actions.
func (c *config) catalog(issuer *oauth.Issuer) (*actions.Catalog, error) {
	connectors := map[string]actions.ConnectorConfig{}
	for name, node := range c.Connectors {
		path := keyPath{"connectors", name}
		connectors[name] = c.doc.decodeConnector(node, path)
		if asUser := connectors[name].AsUser; asUser != nil {
			if asUser.Issuer = issuer; issuer == nil || issuer.ClientID == "" {
				c.doc.wrong(path.to("as_user"), "exchanging a user's token takes issuer, client_id and client_secret under oauth; add them")
			}
		}
	}
	if err := c.doc.err(); err != nil {
		return nil, err
	}
	catalog, mistakes := actions.NewCatalog(actions.Site{Dir: filepath.Dir(c.file), Config: c.file, Data: c.Data}, connectors, c.Actions)
	all, _ := errors.AsType[actions.Mistakes](mistakes)
	return catalog, c.locate(all)
}

// locate returns mistakes as one error, with their lines in the file.
func (c *config) locate(mistakes actions.Mistakes) error {
	doc := *c.doc
	doc.mistakes = nil
	for _, m := range mistakes {
		doc.wrong(m.Key, "%s", m.Problem)
	}
	return doc.err()
}

// mayOffer reports whether an entry in an agent's actions can name something. An MCP server's
// tools are known only once it runs.
func (c *config) mayOffer(entry string) bool {
	agent := approval.Agent{Actions: []string{entry}}
	for name, node := range c.Connectors {
		var connector struct{ Type string }
		if node.Decode(&connector) == nil && connector.Type == mcpType && (agent.May(name+"_") || strings.HasPrefix(entry, fmt.Sprintf("%.25s", name+"_"))) {
			return true
		}
	}
	return entry == "*" || slices.ContainsFunc(slices.Collect(maps.Keys(c.Actions)), agent.May)
}

func (d *document) decodeConnector(n *yaml.Node, path keyPath) (c actions.ConnectorConfig) {
	entries := d.entries(n, path)
	settings, ok := connectorTypes[d.typeOf(entries, path)]
	if !ok {
		d.wrong(path.to("type"), "give the connector one of these types: %s", sortedKeys(connectorTypes))
		return c
	}
	c.Settings = settings()
	before := len(d.mistakes)
	d.secrets = nil
	d.decodeFields(entries, path, &c, c.Settings)
	c.Secrets = slices.DeleteFunc(d.secrets, func(value string) bool { return value == "" })
	// An empty as_user must not pass for none, which would call with the connector's own rights.
	if c.AsUser == nil && slices.ContainsFunc(entries, func(e entry) bool { return e.key == "as_user" }) {
		d.wrong(path.to("as_user"), "say what the token is for, as in as_user: {audience: shop-api}")
	}
	if c.Off() != "" {
		d.excuseUnset(before)
	}
	return c
}
