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

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
	"github.com/assent/assent/cmd/assent/internal/client"
)

var agentHelp = "Set ASSENT_KEY to an agent's key, and ASSENT_URL unless the server is at " + client.DefaultURL + "."

// exitNotYet is the exit status of errNotYet. It is EX_TEMPFAIL of sysexits.h.
const exitNotYet = 75

// errNotYet ends a command whose time to wait ran out while its request was open.
var errNotYet = errors.New("not yet")

// resultGrace is how long a call may outlast --timeout, so that a run which has begun can give its result.
const resultGrace = 30 * time.Second

// requestCommand is assent request, with its flags.
type requestCommand struct {
	whenApproved, noWait bool
	// timeout is 0 for no limit.
	timeout time.Duration
	comment *string
}

func (c *requestCommand) setTimeout(text string) error {
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return errors.New("give a time above zero, such as 90s or 10m, or use --no-wait")
	}
	c.timeout = timeout
	return nil
}

func (c *requestCommand) run(ctx context.Context, action, text string) error {
	if c.noWait && c.timeout > 0 {
		return errors.New("nothing was prepared: give --no-wait or --timeout, not both")
	}
	if c.comment != nil && strings.TrimSpace(*c.comment) == "" {
		return errors.New("nothing was prepared: --comment is empty")
	}
	arguments, err := readArguments(text)
	if err != nil {
		return err
	}
	agent, err := client.New(version())
	if err != nil {
		return fmt.Errorf("nothing was prepared: %w", err)
	}
	defer agent.Close()

	w := waiter{agent: agent, whenApproved: c.whenApproved}
	if c.noWait || c.timeout > 0 {
		w.until = time.Now().Add(c.timeout)
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, w.until.Add(resultGrace))
		defer cancel()
	}
	reply, err := agent.Call(ctx, "prepare_"+strings.TrimPrefix(action, "prepare_"), arguments)
	if err != nil {
		return fmt.Errorf("this command ran nothing: %w", err)
	}
	if reply.Error != nil {
		return printReply(reply)
	}
	w.request = reply
	if reply.Status == string(approval.Pending) {
		fmt.Fprintf(os.Stderr, "Waiting for a person to approve this at\n\n  %s\n\n", reply.ApprovalURL)
	} else if reply.Status != string(approval.Approved) { // of which the confirm will say more
		fmt.Fprintln(os.Stderr, legible.Line(reply.Message))
	}
	if c.comment != nil {
		if err := addComment(ctx, agent, reply.Token, *c.comment); err != nil {
			return fmt.Errorf("this command did not confirm, because its comment failed: %w\n%s", err, w.leftBehind())
		}
	}
	return w.finish(ctx)
}

// printReply prints the command's last reply, and returns its error.
func printReply(reply client.Reply) error {
	fmt.Println(reply.Text)
	return replyError(reply)
}

// replyError returns the reply's error, if it has one, in a form that is safe to show in a terminal.
func replyError(reply client.Reply) error {
	if reply.Error == nil {
		return nil
	}
	return errors.New(legible.Line(reply.Error.Message))
}

// addComment adds a comment to a request. It is no error if the request has started or ended, since the exit
// status has to tell how it ended.
func addComment(ctx context.Context, agent *client.Client, token, text string) error {
	reply, err := agent.Call(ctx, "comment_request", struct {
		Token string `json:"token"`
		Text  string `json:"text"`
	}{token, text})
	switch {
	case err != nil:
		return err
	case reply.Error == nil:
		fmt.Fprintln(os.Stderr, "The approvers can read your comment.")
	case reply.RequestID != "":
		fmt.Fprintln(os.Stderr, "It is too late for a comment, so none was added.")
	default:
		return replyError(reply)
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
