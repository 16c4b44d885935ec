package server

import (
	"context"
	"net/http"
	"time"

	"github.com/assent/assent/actions/tools"
	"github.com/assent/assent/approval"
	"github.com/assent/assent/cmd/assent/internal/config"
	"github.com/assent/assent/cmd/assent/internal/datadir"
	"github.com/assent/assent/cmd/assent/internal/metrics"
	"github.com/assent/assent/web"
	"github.com/assent/assent/web/auth"
)

// The functions here hand each part of the server what it needs of the config.

func newService(c *config.Config, ledger approval.Ledger, people approval.Directory, store *datadir.Store) *approval.Service {
	settings := approval.Config{Ledger: ledger, Actions: c.Catalog, People: people, Limits: c.Limits, Expiry: c.Expiry, Key: store.Keys.Log}
	settings.AgentByKey = agentByKey(c, userGroups{config: c, store: store, directory: people})
	if !c.HasDatabase() { // whose disk is out of sight
		settings.SpareDisk = datadir.SpareDisk(c.Data, c.Logger)
	}
	return approval.NewService(settings)
}

// agentByKey returns the function that finds the agent which has a key, for its standing confirms.
func agentByKey(c *config.Config, groups userGroups) func(context.Context, string) (approval.Agent, error) {
	return func(ctx context.Context, keyID string) (approval.Agent, error) {
		for name, agent := range c.Agents {
			if agent.Agent(name).KeyID == keyID {
				return agent.KeyAgent(ctx, name, groups)
			}
		}
		return approval.Agent{}, nil
	}
}

func newMetrics(c *config.Config, ledger approval.Ledger, store *datadir.Store) *metrics.Metrics {
	sources := metrics.Config{Version: c.Version, Agents: c.AgentNames(), Status: ledger.Status, Connectors: c.Catalog.Health, StoreSize: store.Size}
	sources.Budgets = func(ctx context.Context) ([]approval.BudgetUse, error) {
		return ledger.BudgetUse(ctx, c.Catalog.Budgets())
	}
	if !c.HasDatabase() {
		sources.FreeDisk = func() (int64, error) { return datadir.FreeDisk(c.Data) }
	}
	if c.Certificate != nil {
		sources.CertificateExpiry = func() time.Time { return c.Certificate.Current().Leaf.NotAfter }
	}
	return metrics.New(sources)
}

// newHandler returns the whole HTTP surface: the pages, with the agents' endpoint among them.
func newHandler(c *config.Config, store approval.Store, service *approval.Service, accounts *auth.Accounts, m *metrics.Metrics) http.Handler {
	agents := tools.NewHandler(tools.Config{
		Service:  service,
		Catalog:  c.Catalog,
		Agents:   c.Agents,
		Issuer:   c.Issuer,
		Groups:   userGroups{config: c, store: store, directory: accounts},
		MaxCalls: c.DescriptorsPerAgent(),
		URL:      c.URL,
		Version:  c.Version,
		Logger:   c.Logger,
	})
	return web.NewHandler(web.Config{
		URL:              c.BaseURL,
		Service:          service,
		Accounts:         accounts,
		MCP:              agents,
		Agents:           c.AgentNames(),
		TrustedProxies:   c.Proxies,
		Metrics:          m.Text,
		MetricsKeySHA256: c.Metrics.KeySHA256,
		Now:              time.Now,
		Logger:           c.Logger,
	})
}
