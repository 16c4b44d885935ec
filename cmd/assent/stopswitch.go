package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/assent/assent/cmd/assent/internal/config"
	"github.com/assent/assent/cmd/assent/internal/datadir"
)

type stopSwitchCommand struct {
	agent  *string
	reason string
}

func (cmd stopSwitchCommand) run(ctx context.Context, configName, position string) error {
	if !slices.Contains([]string{"on", "off", "status"}, position) {
		return fmt.Errorf("nothing was changed: give on, off or status, not %q", position)
	}
	f, err := readConfig(configName)
	if err != nil {
		return err
	}
	agent := ""
	if cmd.agent != nil {
		agent = *cmd.agent
		// A stop can outlast its agent's entry in the config, so any name can be lifted.
		if _, known := f.Agents[agent]; !known && position == "on" || agent == "" {
			return fmt.Errorf("nothing was changed: %s has no agent %q; it has: %s", f.Name, agent, config.SortedKeys(f.Agents))
		}
	}
	return datadir.StopSwitch(ctx, f, position, agent, cmd.reason, os.Stdout)
}
