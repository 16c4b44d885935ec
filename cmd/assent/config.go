package main

import (
	"cmp"
	"net/mail"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/tools"
	"github.com/assent/assent/approval"
)

const (
	defaultConfig = "assent.yaml"
	defaultPort   = 8470
)

// configPath is the value of --config.
type configPath string

func (p configPath) String() string { return cmp.Or(string(p), defaultConfig) }

// config is assent.yaml. Once loaded, its defaults are filled in and its paths are absolute.
type config struct {
	// Revision only makes a config differ from one that has been replaced.
	Revision int `yaml:"revision"`

	URL     string                          `yaml:"url"`
	Listen  string                          `yaml:"listen"`
	Data    string                          `yaml:"data"`
	Limits  approval.Limits                 `yaml:"limits"`
	Expiry  approval.Expiry                 `yaml:"expiry"`
	Retain  time.Duration                   `yaml:"retain"`
	People  approval.People                 `yaml:"people"`
	Agents  map[string]tools.AgentConfig    `yaml:"agents"`
	Actions map[string]actions.ActionConfig `yaml:"actions"`

	TLS            *tlsConfig    `yaml:"tls"`
	TrustedProxies []string      `yaml:"trusted_proxies"`
	Metrics        metricsConfig `yaml:"metrics"`
	LogFormat      string        `yaml:"log_format"`

	// These are decoded by assemble, so that other commands work without their secrets.
	Connectors map[string]*yaml.Node `yaml:"connectors"`
	Database   *yaml.Node            `yaml:"database"`
	SignIn     *yaml.Node            `yaml:"sign_in"`
	OAuth      *yaml.Node            `yaml:"oauth"`
	Notify     *yaml.Node            `yaml:"notify"`

	doc     *document
	file    string
	url     *url.URL
	proxies []netip.Prefix
}

func loadConfig(path configPath) (*config, error) {
	doc, err := readDocument(path.String())
	if err != nil {
		return nil, err
	}
	c := &config{
		Limits: approval.Limits{OpenRequests: 1000, PreparesPerMinute: 600},
		Expiry: approval.Expiry{Decide: 24 * time.Hour, Confirm: time.Hour},
		doc:    doc,
	}
	if c.file, err = filepath.Abs(path.String()); err != nil {
		return nil, err
	}
	// Keys that start with x- are a place for anchors.
	entries := slices.DeleteFunc(doc.entries(doc.root, nil), func(e entry) bool { return strings.HasPrefix(e.key, "x-") })
	if doc.decodeFields(entries, nil, c); doc.err() != nil {
		return nil, doc.err()
	}
	if c.Data = cmp.Or(c.Data, "assent-data"); !filepath.IsAbs(c.Data) {
		c.Data = filepath.Join(filepath.Dir(c.file), c.Data)
	}
	if c.Retain != 0 && c.Retain < approval.MinRetention {
		doc.wrong(keyPath{"retain"}, "must be at least 1h, for which a finished request answers repeated prepares; for months, write days, as in 90d")
	}
	c.checkLimits()
	c.checkAddresses()
	c.checkPeople()
	c.checkAgents()
	c.checkMonitoring()
	return c, doc.err()
}

// email returns an address in the form that people are known by.
func (c *config) email(path keyPath, text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if address, err := mail.ParseAddress(text); err != nil || address.Address != text {
		c.doc.wrong(path, "expected a plain email address, such as ana@example.com")
	}
	return text
}
