package main

import (
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/assent/assent/actions/tools"
)

type keyCommand struct {
	Name    string `arg:"" optional:"" help:"The agent's name, as approvers will see it."`
	Metrics bool   `help:"Make the key with which Prometheus reads /metrics, in place of an agent's."`
}

func (cmd keyCommand) Run() error {
	key := newKey()
	switch {
	case cmd.Metrics == (cmd.Name != ""):
		return errors.New("name the agent, as in assent key support-bot, or else give --metrics")
	case cmd.Metrics:
		_, err := fmt.Printf(`The key for /metrics, shown only this once:

  %s

Put this in the config. Then restart the server.

metrics:
  key_sha256: "%s"
`, key, tools.KeyHash(key))
		return err
	case !agentName.MatchString(cmd.Name):
		return errors.New(agentNameRule)
	}
	_, err := fmt.Printf(`The key for %[1]s, shown only this once:

  %[2]s

Put this in the config, or replace the agent's key_sha256 there. Then restart the server.

agents:
  %[1]s:
    key_sha256: "%[3]s"
    actions: ["*"]
`, cmd.Name, key, tools.KeyHash(key))
	return err
}

// newKey has 128 random bits, and a prefix for secret scanners to find.
func newKey() string { return "assent_" + rand.Text() }
