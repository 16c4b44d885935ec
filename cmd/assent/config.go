package main

import (
	"cmp"
	"net"
	"net/mail"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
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
	// These are decoded by assemble, so that other commands work without their secrets.
	Connectors map[string]*yaml.Node `yaml:"connectors"`
	Database   *yaml.Node            `yaml:"database"`
	SignIn     *yaml.Node            `yaml:"sign_in"`
	OAuth      *yaml.Node            `yaml:"oauth"`
	Notify     *yaml.Node            `yaml:"notify"`

	doc  *document
	file string
	url  *url.URL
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
	entries := slices.DeleteFunc(doc.entries(doc.root, nil, 0), func(e entry) bool { return strings.HasPrefix(e.key, "x-") })
	if doc.decodeFields(entries, nil, c); doc.err() != nil {
		return nil, doc.err()
	}
	if c.Data = cmp.Or(c.Data, "assent-data"); !filepath.IsAbs(c.Data) {
		c.Data = filepath.Join(filepath.Dir(c.file), c.Data)
	}
	for key, limit := range map[string]int{"open_requests": c.Limits.OpenRequests, "prepares_per_minute": c.Limits.PreparesPerMinute} {
		if limit < 1 {
			doc.wrong(keyPath{"limits", key}, "must be at least 1")
		}
	}
	if c.Retain != 0 && c.Retain < approval.MinRetention {
		doc.wrong(keyPath{"retain"}, "must be at least 1h, for which a finished request answers repeated prepares; for months, write days, as in 90d")
	}
	c.checkAddresses()
	c.checkPeople()
	c.checkAgents()
	return c, doc.err()
}

// checkAddresses lets url and listen each follow the other's port, when only one is given.
func (c *config) checkAddresses() {
	port := strconv.Itoa(defaultPort)
	if c.Listen != "" {
		_, port, _ = net.SplitHostPort(c.Listen)
		if !validPort(port) {
			c.doc.wrong(keyPath{"listen"}, "expected a host and a port from 1 to 65535, such as 127.0.0.1:8470")
			return
		}
	}
	u, err := url.Parse(strings.TrimSuffix(cmp.Or(c.URL, "http://localhost:"+port), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || !validPort(cmp.Or(u.Port(), port)) ||
		*u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		c.doc.wrong(keyPath{"url"}, "expected the address that people open, with no path, such as http://localhost:8470 or https://assent.example.com")
		return
	}
	u.Host = strings.ToLower(u.Host)
	if u.Scheme == "http" && actions.RemoteHost(u.Hostname()) != "" {
		c.doc.wrong(keyPath{"url"}, "passwords and keys would cross the network unencrypted; use https, with a reverse proxy in front of Assent")
	} else if u.Scheme == "http" {
		port = cmp.Or(u.Port(), port)
	}
	c.url, c.URL, c.Listen = u, u.String(), cmp.Or(c.Listen, "127.0.0.1:"+port)
}

func validPort(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return err == nil && n > 0
}

// email returns an address in the form that people are known by.
func (c *config) email(path keyPath, text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if address, err := mail.ParseAddress(text); err != nil || address.Address != text {
		c.doc.wrong(path, "expected a plain email address, such as ana@example.com")
	}
	return text
}
