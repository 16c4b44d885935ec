package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
)

type stopSwitchCommand struct {
	agent  *string
	reason string
}

func (cmd stopSwitchCommand) run(ctx context.Context, path configPath, position string) error {
	if !slices.Contains([]string{"on", "off", "status"}, position) {
		return fmt.Errorf("nothing was changed: give on, off or status, not %q", position)
	}
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	form := url.Values{"position": {position}, "reason": {cmd.reason}}
	if cmd.agent != nil {
		// A stop can outlast its agent's entry in the config, so any name can be lifted.
		if _, known := c.Agents[*cmd.agent]; !known && position == "on" || *cmd.agent == "" {
			return fmt.Errorf("nothing was changed: %s has no agent %q; it has: %s", path, *cmd.agent, sortedKeys(c.Agents))
		}
		form.Set("agent", *cmd.agent)
	}
	return operate(ctx, c, "stop-switch", form, os.Stdout)
}

// stopSwitch ends by telling all that is held, since lifting one stop leaves the others on.
func (v vault) stopSwitch(ctx context.Context, form url.Values, w io.Writer) error {
	if position := form.Get("position"); position != "status" {
		if err := v.ledger.Switch(ctx, approval.Switch{On: position == "on", Agent: form.Get("agent"), Reason: form.Get("reason")}); err != nil {
			return err
		}
	}
	stops, err := v.ledger.Stops(ctx)
	if err == nil && stops == nil {
		_, err = fmt.Fprintln(w, "The stop switch is off.")
	}
	for _, stop := range stops {
		line := fmt.Sprintf("The stop switch is on for %s, set by %s at %s.", stop.Whom(), stop.By.Name(), stop.Since.Format(time.RFC3339))
		if stop.Reason != "" {
			line += " Reason: " + legible.Line(stop.Reason)
		}
		_, unwritten := fmt.Fprintln(w, line)
		err = errors.Join(err, unwritten)
	}
	return err
}
