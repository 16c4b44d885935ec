package tools

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

const preparePrefix = "prepare_"

func (d *desk) offers(action string) bool { return slices.Contains(d.offered, action) }

func prepareTool(a *actions.Action) tool {
	return tool{
		name:  preparePrefix + a.Name,
		title: "Prepare " + a.Name,
		description: sentence(a.Description) + " This call only asks for a person's approval: show the user the approval_url," +
			" then call confirm_request with the token. The same arguments give the same request, so a retry is safe.",
		hints:  keepsRecords,
		schema: a.Schema,
		handle: prepare(a.Name),
	}
}

func prepare(action string) handler {
	return func(ctx context.Context, d *desk, call *mcp.CallToolRequest) response {
		s, err := d.Service.Prepare(ctx, d.agent, action, call.Params.Arguments)
		if err != nil {
			return d.failure(err, nothingPrepared)
		}
		if d.invites(ctx, call, s) {
			return d.invitation(s)
		}
		s.Replayed = s.Replayed && !resumes(call, s)
		r, o := d.describe(s), outcome(s.Request)
		switch {
		case s.Replayed:
			r.Message = join("You have already asked for this, so nothing new was done.", o.Message, o.NextStep)
		case s.State == approval.Pending:
			r.Message = "Nothing new has happened yet. Show the user the approval_url, then call confirm_request."
		default: // decided while the invitation was open
			r.Message = join(o.Message, o.NextStep)
		}
		if (s.State == approval.Succeeded || s.State == approval.Denied) && s.Edits == nil {
			again := nextAction{Tool: preparePrefix + action, When: "Only if the user wants it asked for a second time. Add the same arguments."}
			if s.Follows != "" {
				again.When = "Only if the user wants all of it done a second time, the finished steps too. Add the same arguments."
			}
			again.Arguments.RepeatOf = s.ID
			r.NextActions = append(r.NextActions, again)
		}
		return r
	}
}

type permissionArgs struct {
	Action    string          `json:"action"`
	Arguments json.RawMessage `json:"arguments"`
}

type permission struct {
	Allowed   bool   `json:"allowed"`
	Summary   string `json:"summary,omitempty"`
	Approvals int    `json:"approvals,omitempty"`
	// Needs says in words what the rules ask for.
	Needs     string   `json:"needs,omitempty"`
	Approvers []string `json:"approvers,omitempty"`
	// Provisional and Note say that rules which depend on the arguments have yet to count.
	Provisional bool   `json:"provisional,omitempty"`
	Note        string `json:"note,omitempty"`
	// The rest say why not.
	Code     approval.Code `json:"code,omitempty"`
	Reason   string        `json:"reason,omitempty"`
	NextStep string        `json:"next_step,omitempty"`
}

var permissionTool = define(tool{
	name:        "check_permission",
	title:       "Check permission",
	description: "Says whether you may prepare an action and who would have to approve, or else why not. Use it before promising the user something. Stores nothing.",
	hints:       readsOnly,
}, `{
	"type": "object",
	"required": ["action"],
	"additionalProperties": false,
	"properties": {
		"action": {"type": "string", "maxLength": 64, "description": "The action's name: its tool's, without prepare_."},
		"arguments": {"type": "object", "description": "The arguments that you would give, to have them checked too."}
	}
}`, func(ctx context.Context, d *desk, _ *mcp.CallToolRequest, args permissionArgs) Reply {
	p, err := d.permission(ctx, args.Action, args.Arguments)
	if err != nil {
		return d.failure(err, "")
	}
	return d.answer(p)
})

// permission fails only if the question could not be answered. A no is an answer.
func (d *desk) permission(ctx context.Context, action string, arguments []byte) (permission, error) {
	p, err := d.Service.CheckPermission(ctx, d.agent, action, arguments)
	if err == nil {
		yes := permission{Allowed: true, Summary: p.Summary, Approvals: p.Requirement.Approvals, Needs: needs(p.Requirement), Approvers: p.Approvers}
		if p.Provisional {
			yes.Provisional = true
			yes.Note = "Other rules depend on the arguments, and may refuse or ask for more. To be sure, call check_permission with the arguments."
		}
		return yes, nil
	}
	if e, ok := errors.AsType[*approval.Error](err); !ok || e.Code == approval.CodeUnavailable {
		return permission{}, err
	}
	no := d.failure(err, "").Error
	return permission{Code: no.Code, Reason: no.Message, NextStep: no.NextStep}, nil
}
