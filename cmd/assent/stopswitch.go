package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"time"

	"github.com/assent/assent/approval"
)

type stopSwitchCommand struct {
	Position string  `arg:"" enum:"on,off,status" default:"status" help:"on holds every confirm, off lifts that, and status only shows what is held."`
	Agent    *string `placeholder:"NAME" help:"Switch for this agent alone, and not for all."`
	Reason   string  `placeholder:"TEXT" help:"Why, for the approvers and the log. Agents do not see it."`
}

func (cmd stopSwitchCommand) Run(ctx context.Context, path configPath) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	form := url.Values{"position": {cmd.Position}, "reason": {cmd.Reason}}
	if cmd.Agent != nil {
		// A stop can outlast its agent's entry in the config, so any name can be lifted.
		if _, known := c.Agents[*cmd.Agent]; !known && cmd.Position == "on" || *cmd.Agent == "" {
			return fmt.Errorf("nothing was changed: %s has no agent %q; it has: %s", path, *cmd.Agent, sortedKeys(c.Agents))
		}
		form.Set("agent", *cmd.Agent)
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
			line += " Reason: " + printable(stop.Reason)
		}
		_, unwritten := fmt.Fprintln(w, line)
		err = errors.Join(err, unwritten)
	}
	return err
}
