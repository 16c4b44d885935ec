package main

import (
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/cmd/assent/internal/metrics"
)

type metricsConfig struct {
	KeySHA256 string `yaml:"key_sha256"`
}

// checkMonitoring comes after checkAgents.
func (c *config) checkMonitoring() {
	if !slices.Contains([]string{"", "text", "json"}, c.LogFormat) {
		c.doc.wrong(keyPath{"log_format"}, "expected text or json")
	}
	path, hash := keyPath{"metrics", "key_sha256"}, strings.ToLower(c.Metrics.KeySHA256)
	if c.Metrics.KeySHA256 = hash; hash == "" {
		return
	} else if !keyHash.MatchString(hash) {
		c.doc.wrong(path, "expected the 64 hex digits that this prints: assent key --metrics")
	}
	for name, agent := range c.Agents {
		if agent.KeySHA256 == hash {
			c.doc.wrong(path, "the agent %s has the same key; make another with assent key --metrics", name)
		}
	}
}

// newLogger also takes over what libraries log, so that every line has the one format.
func (c *config) newLogger() *slog.Logger {
	logger := slog.New(slog.NewTextHandler(os.Stderr, nil))
	if c.LogFormat == "json" {
		logger = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	slog.SetDefault(logger)
	return logger
}

func (c *config) agentNames() []string { return slices.Sorted(maps.Keys(c.Agents)) }

func (c *config) newMetrics(p parts, ledger approval.Ledger, store home) *metrics.Metrics {
	sources := metrics.Config{Version: version(), Agents: c.agentNames(), Status: ledger.Status, Connectors: p.catalog.Health, StoreSize: store.Size}
	if c.Database == nil {
		sources.FreeDisk = func() (int64, error) {
			disk, err := readDisk(c.Data)
			return disk.free, err
		}
	}
	if p.certificate != nil {
		sources.CertificateExpiry = p.certificate.expiry
	}
	return metrics.New(sources)
}
