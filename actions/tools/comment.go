package tools

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/approval"
)

const (
	commentName = "comment_request"

	commentStopsNothing = "A comment does not stop the request; cancel_request does."
)

type commentArgs struct {
	Token string `json:"token"`
	Text  string `json:"text"`
}

var commentTool = defineTool(tool{
	name:  commentName,
	title: "Comment on a request",
	description: "Answers an approver's question, or tells the approvers something new, before a request has started." +
		" They see it as your unverified claim. It changes nothing that would run.",
	hints: recordsOnlyHints,
}, `{
	"type": "object",
	"required": ["token", "text"],
	"additionalProperties": false,
	"properties": {
		"token": {"type": "string", "maxLength": 64, "description": "The token that prepare returned."},
		"text": {"type": "string", "minLength": 1, "maxLength": 2000, "description": "Plain text."}
	}
}`, func(ctx context.Context, a *agentServer, _ *mcp.CallToolRequest, args commentArgs) Reply {
	s, err := a.Service.Comment(ctx, a.agent, args.Token, args.Text)
	if isNoRequest(s, err) {
		return a.withBatch(ctx, args.Token, func(id string) Reply { return a.commentOnBatch(ctx, id, args.Text) })
	}
	if approval.CodeOf(err) == approval.CodeRefused && s.Request != nil {
		r, state := a.describe(s), describeState(s)
		r.Error = new(finalError(approval.CodeRefused, "Tell the user, if the comment mattered. get_request shows where the request stands.",
			"It is too late for a comment, so none was added.", state.Message))
		return r
	}
	if err != nil {
		return a.errorReply(err, "No comment was added.")
	}
	r, state := a.describe(s), describeState(s)
	r.Message = join("The approvers can read your comment.", commentStopsNothing, state.Message, state.NextStep)
	return r
})

// questionWarnings returns a warning for each question that the agent has yet to answer.
func questionWarnings(r *approval.Request) (all []warning) {
	for _, q := range r.OpenQuestions() {
		all = append(all, warning{Code: "question", Message: fmt.Sprintf("%s asks: %s", q.By.Name(), q.Text)})
	}
	return all
}

// describeNote says in a repeated prepare's reply what became of its agent_note, if that was new.
func describeNote(r *Reply, added bool, refusal error) {
	if added {
		r.Message = join(r.Message, "Your new agent_note was added as a comment.", commentStopsNothing)
	}
	if refusal != nil {
		r.Warnings = append(r.Warnings, warning{Code: "note_not_added", Message: join("Nobody will see your new agent_note.", refusal.Error())})
	}
}
