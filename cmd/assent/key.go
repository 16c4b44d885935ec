package main

import (
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/assent/assent/actions/tools"
)

type keyCommand struct {
	Name string `arg:"" help:"The agent's name, as approvers will see it."`
}

func (cmd keyCommand) Run() error {
	if !agentName.MatchString(cmd.Name) {
		return errors.New(agentNameRule)
	}
	key := newKey()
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
