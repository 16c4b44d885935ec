package tools

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/approval"
)

const (
	confirmName = "confirm_request"
	cancelName  = "cancel_request"

	defaultWaitSeconds = 20
	// Most hosts give up at 60 seconds, some without hanging up. A call that waited any longer could
	// run the action after the agent had been told that it failed.
	maxWaitSeconds = 50
)

type confirmArgs struct {
	Token       string   `json:"token"`
	WaitSeconds *float64 `json:"wait_seconds"`
}

var confirmTool = defineTool(tool{
	name:  confirmName,
	title: "Confirm a request",
	description: "Runs a prepared request once a person has approved it, and returns the result. Call it right after prepare: it waits for the decision." +
		" It never runs twice; later calls return the first result. Any status but succeeded is an error that says what to do next.",
	hints: destructiveHints,
}, `{
	"type": "object",
	"required": ["token"],
	"additionalProperties": false,
	"properties": {
		"token": {"type": "string", "maxLength": 64, "description": "The token that prepare returned."},
		"wait_seconds": {"type": "number", "minimum": 0, "default": 20, "description": "How long to wait for the decision. 0 does not wait; more than 50 counts as 50."}
	}
}`, func(ctx context.Context, a *agentServer, call *mcp.CallToolRequest, args confirmArgs) Reply {
	seconds := float64(defaultWaitSeconds)
	if args.WaitSeconds != nil {
		seconds = min(*args.WaitSeconds, maxWaitSeconds)
	}
	defer a.reportProgress(ctx, call, args.Token)()
	s, err := a.Service.Confirm(ctx, a.agent, args.Token, time.Duration(seconds*float64(time.Second)))
	if approval.CodeOf(err) == approval.CodeForbidden && s.Request != nil { // the user's token was turned down
		return a.errorReply(err, join(nothingDone, "The approval is not used up: once that is mended, confirm again."))
	}
	if err != nil {
		return a.errorReply(err, nothingDone)
	}
	r := a.describe(s)
	if s.State != approval.Succeeded {
		r.Error = new(describeState(s))
	}
	if s.TooManyWaiting {
		r.Warnings = append(r.Warnings, warning{
			Code:    "too_many_waiting",
			Message: "This call did not wait, because too many of your confirms are waiting already (waiting_confirms). Pause before you confirm again.",
		})
	}
	return r
})
