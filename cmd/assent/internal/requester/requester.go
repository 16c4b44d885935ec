// Package requester does the work of assent request: it prepares a request or a batch as an agent would, waits for
// the decision, and confirms.
//
// The last reply goes to standard output, and what it waits for to standard error.
package requester

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
	"github.com/assent/assent/cmd/assent/internal/client"
)

// ErrNotYet ends a command whose time to wait ran out while its request was open.
var ErrNotYet = errors.New("not yet")

// resultGrace is how long a call may outlast Timeout, so that a run which has begun can give its result.
const resultGrace = 30 * time.Second

// Options are the flags of assent request.
type Options struct {
	WhenApproved, NoWait bool
	// Timeout is 0 for no limit.
	Timeout time.Duration
	// Comment is nil for none.
	Comment *string
}

// Request takes one request to its end. It returns nil only if the action has happened.
func (o Options) Request(ctx context.Context, agent *client.Client, action string, arguments json.RawMessage) error {
	w := o.newWaiter(agent)
	ctx, cancel := w.withDeadline(ctx)
	defer cancel()
	reply, err := agent.Call(ctx, "prepare_"+action, arguments)
	if err != nil {
		return fmt.Errorf("this command ran nothing: %w", err)
	}
	if reply.Error != nil {
		return printReply(reply)
	}
	return o.follow(ctx, w, reply)
}

// newWaiter returns a waiter whose time starts now.
func (o Options) newWaiter(agent *client.Client) *waiter {
	w := &waiter{agent: agent, whenApproved: o.WhenApproved}
	if o.hasTimeLimit() {
		w.until = time.Now().Add(o.Timeout)
	}
	return w
}

func (o Options) hasTimeLimit() bool { return o.NoWait || o.Timeout > 0 }

// follow shows the link to what has been prepared, adds the comment, and confirms until the end.
func (o Options) follow(ctx context.Context, w *waiter, prepared client.Reply) error {
	w.request = prepared
	if prepared.Status == string(approval.Pending) {
		fmt.Fprintf(os.Stderr, "Waiting for a person to approve this at\n\n  %s\n\n", prepared.ApprovalURL)
	} else if prepared.Status != string(approval.Approved) { // of which the confirm will say more
		fmt.Fprintln(os.Stderr, legible.Line(prepared.Message))
	}
	for _, warning := range prepared.Warnings {
		if warning.Code == "note_not_added" { // which no later reply repeats
			fmt.Fprintln(os.Stderr, legible.Line(warning.Message))
		}
	}
	if o.Comment != nil {
		if err := addComment(ctx, w.agent, prepared.Token, *o.Comment); err != nil {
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
