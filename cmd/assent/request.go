package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/assent/assent/cmd/assent/internal/client"
)

var agentHelp = "Set ASSENT_KEY to an agent's key, and ASSENT_URL unless the server is at " + client.DefaultURL + "."

// maxFailures is how many times in a row the server may be away, say for a restart, at a try a second.
const maxFailures = 30

func runRequest(ctx context.Context, action, text string) error {
	arguments, err := readArguments(text)
	if err != nil {
		return err
	}
	agent, err := client.New(version())
	if err != nil {
		return fmt.Errorf("nothing was prepared: %w", err)
	}
	defer agent.Close()

	reply, err := agent.Call(ctx, "prepare_"+strings.TrimPrefix(action, "prepare_"), arguments)
	if err != nil {
		return fmt.Errorf("this command ran nothing: %w", err)
	}
	if reply.Error == nil {
		if reply.Status == "pending" {
			fmt.Fprintf(os.Stderr, "Waiting for a person to approve this at\n\n  %s\n\n", reply.ApprovalURL)
		} else {
			fmt.Fprintln(os.Stderr, reply.Message)
		}
		if reply, err = confirm(ctx, agent, reply.Token); err != nil {
			return fmt.Errorf("stopped waiting: %w\nThe request still stands. Run the same command again to take it up", err)
		}
	}
	fmt.Println(reply.Text)
	if reply.Error != nil {
		return errors.New(reply.Error.Message)
	}
	return nil
}

func readArguments(text string) (arguments json.RawMessage, err error) {
	arguments = []byte(text)
	if text == "-" {
		if arguments, err = io.ReadAll(os.Stdin); err != nil {
			return nil, err
		}
	}
	if err := json.Unmarshal(arguments, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf(`nothing was prepared: the arguments are not JSON (%w); write them as '{"key": "value"}'`, err)
	}
	return arguments, nil
}

// confirm asks until there is an answer that asking again would not change.
func confirm(ctx context.Context, agent *client.Client, token string) (client.Reply, error) {
	arguments := struct {
		Token string `json:"token"`
	}{token}
	for failures := 0; ; {
		pause := time.After(time.Second)
		reply, err := agent.Call(ctx, "confirm_request", arguments)
		switch {
		case err == nil && (reply.Error == nil || !reply.Error.Retryable):
			return reply, nil
		case err == nil && reply.Error.Code != "unavailable":
			failures = 0
		case failures == maxFailures:
			return reply, err
		default:
			failures++
		}
		select {
		case <-pause:
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		}
	}
}
