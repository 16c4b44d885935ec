package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/assent/assent/approval"
)

// plainSections hold no secret but a key_sha256 and a client_secret, so the log shows their values.
var plainSections = []string{
	"url", "listen", "tls", "trusted_proxies", "metrics", "log_format", "data", "revision", "limits", "expiry", "retain", "people", "sign_in", "agents", "actions",
}

// ownSections say where one replica runs, and nothing about what it allows. Replicas may differ in them.
var ownSections = []string{"listen", "data", "database", "tls", "trusted_proxies", "metrics", "log_format"}

// settings describes the config for the log, with a key for each person, agent, connector and action.
// Comments, order and anchors make no difference.
func (c *config) settings(k keys) map[string]string {
	all := k.settings()
	all["version"] = version()
	d := describer{document: document{lines: map[string]int{}}, secret: k.files[accountKeyFile]}
	for _, section := range d.entries(c.doc.root, nil) {
		if slices.Contains([]string{"people", "agents", "connectors", "actions"}, section.key) {
			for _, e := range d.entries(section.value, nil) {
				all[section.key+"."+e.key] = d.describe(e.value, keyPath{section.key, e.key})
			}
		} else if !strings.HasPrefix(section.key, "x-") {
			all[section.key] = d.describe(section.value, keyPath{section.key})
		}
	}
	return all
}

// sharedSettings are those on which replicas must agree.
func (c *config) sharedSettings(k keys) map[string]string {
	all := c.settings(k)
	d := describer{document: document{lines: map[string]int{}}, literal: true}
	var file []string
	for _, section := range d.entries(c.doc.root, nil) {
		if slices.Contains(ownSections, section.key) {
			delete(all, section.key)
		} else if !strings.HasPrefix(section.key, "x-") {
			file = append(file, section.key+": "+d.describe(section.value, keyPath{section.key}))
		}
	}
	slices.Sort(file)
	all[approval.FileSetting] = keyedHash(k.files[accountKeyFile], file)
	return all
}

type describer struct {
	document
	secret []byte
	// literal gives every value as it is written.
	literal bool
}

// describe writes a value on one line. What may be a secret becomes a keyed hash, which shows only that it changed.
func (d *describer) describe(n *yaml.Node, path keyPath) string {
	var parts []string
	switch n = resolve(n); {
	case n == nil:
		return "null"
	case n.Kind == yaml.MappingNode:
		for _, e := range d.entries(n, path) {
			parts = append(parts, e.key+": "+d.describe(e.value, path.to(e.key)))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ", ") + "}"
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, d.describe(item, path.to("")))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case d.literal:
		return strconv.Quote(n.Value)
	case !shown(path):
		return d.hash(n, path)
	case path[0] != "actions" && variable.MatchString(n.Value):
		return strconv.Quote(n.Value) + " " + d.hash(n, path)
	case strings.ContainsAny(n.Value, ",:{}[]\"\n"):
		return strconv.Quote(n.Value)
	}
	return n.Value
}

// hash covers what the environment supplies too, but for what differs from one machine to the next.
func (d *describer) hash(n *yaml.Node, path keyPath) string {
	d.secrets = nil
	d.expand(n, path)
	return keyedHash(d.secret, append([]string{path.id(), n.Value}, d.secrets...))
}

func keyedHash(secret []byte, parts []string) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("#%.6x", mac.Sum(nil))
}

func shown(path keyPath) bool {
	last := path[len(path)-1]
	if path[0] == "connectors" && len(path) == 3 {
		return slices.Contains([]string{"type", "enabled", "egress"}, last)
	}
	return slices.Contains(plainSections, path[0]) && last != "key_sha256" && last != "client_secret"
}
