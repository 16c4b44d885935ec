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

var confirmTool = define(tool{
	name:  confirmName,
	title: "Confirm a request",
	description: "Runs a prepared request once a person has approved it, and returns the result. Call it right after prepare: it waits for the decision." +
		" It never runs twice; later calls return the first result. Any status but succeeded is an error that says what to do next.",
	hints: hasEffects,
}, `{
	"type": "object",
	"required": ["token"],
	"additionalProperties": false,
	"properties": {
		"token": {"type": "string", "maxLength": 64, "description": "The token that prepare returned."},
		"wait_seconds": {"type": "number", "minimum": 0, "default": 20, "description": "How long to wait for the decision. 0 does not wait; more than 50 counts as 50."}
	}
}`, func(ctx context.Context, d *desk, call *mcp.CallToolRequest, args confirmArgs) Reply {
	seconds := float64(defaultWaitSeconds)
	if args.WaitSeconds != nil {
		seconds = min(*args.WaitSeconds, maxWaitSeconds)
	}
	defer d.reportProgress(ctx, call, args.Token)()
	s, err := d.Service.Confirm(ctx, d.agent, args.Token, time.Duration(seconds*float64(time.Second)))
	if approval.CodeOf(err) == approval.CodeForbidden && s.Request != nil { // the user's token was turned down
		return d.failure(err, join(nothingDone, "The approval is not used up: once that is mended, confirm again."))
	} else if err != nil {
		return d.failure(err, nothingDone)
	}
	r := d.describe(s)
	if s.State != approval.Succeeded {
		r.Error = new(outcome(s.Request))
	}
	if s.TooManyWaiting {
		r.Warnings = append(r.Warnings, warning{
			Code:    "too_many_waiting",
			Message: "This call did not wait, because too many of your confirms are waiting already (waiting_confirms). Pause before you confirm again.",
		})
	}
	return r
})

type cancelArgs struct {
	Token string `json:"token"`
}

var cancelTool = define(tool{
	name:        cancelName,
	title:       "Cancel a request",
	description: "Withdraws a request so that it never runs. Use it when the user changes their mind or the arguments were wrong. It works after approval too, but not once the request has started.",
	hints:       keepsRecords,
}, `{
	"type": "object",
	"required": ["token"],
	"additionalProperties": false,
	"properties": {
		"token": {"type": "string", "maxLength": 64, "description": "The token that prepare returned."}
	}
}`, func(ctx context.Context, d *desk, _ *mcp.CallToolRequest, args cancelArgs) Reply {
	s, err := d.Service.Cancel(ctx, d.agent, args.Token)
	if err != nil {
		return d.failure(err, nothingDone)
	}
	r, o := d.describe(s), outcome(s.Request)
	switch s.State {
	case approval.Cancelled:
		r.Message = o.Message
		return r
	case approval.Succeeded:
		o.Code, o.NextStep = approval.CodeRefused, "Tell the user that it was too late."
	case approval.Running, approval.Unknown:
	default:
		o.NextStep = "Nothing more will run under this token, so there is nothing to cancel."
	}
	o.Message = join("It is too late to cancel.", o.Message)
	r.Error = &o
	return r
})
