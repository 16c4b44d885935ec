package tools

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/approval"
)

// roundTripsSince is the first protocol version in which a result can ask for input. Before it, the
// server has to call the client, and a stateless endpoint would never hear the answer.
const roundTripsSince = "2026-07-28"

// urlElicitation answers a prepare by asking the client to open the approval page, and then to repeat
// the call. What the user answers is never read: only the page decides.
type urlElicitation struct{ requestID, url, message string }

// shouldElicit reports whether to answer a prepare with an elicitation. Only the call that made the request does,
// so it happens once, with nothing to remember. If the client never comes back, the request is stored all the
// same, and any later prepare of the same thing finds it.
func (a *agentServer) shouldElicit(ctx context.Context, call *mcp.CallToolRequest, s approval.Snapshot) bool {
	can := call.ClientCapabilities()
	if s.Replayed || call.Params.RequestState != "" || call.ProtocolVersion() < roundTripsSince || can == nil || can.Elicitation == nil || can.Elicitation.URL == nil {
		return false
	}
	may, _ := a.Service.UserMayApprove(ctx, a.agent, s.Request) // the reply has the link anyway
	return may
}

// resumesPrepare reports whether the call is the second half of the prepare that made the request, which
// the model knows as one call. The state needs no signature, since it changes only the wording.
func resumesPrepare(call *mcp.CallToolRequest, s approval.Snapshot) bool {
	return call.Params.RequestState == s.ID && (s.State.Unclaimed() || s.State == approval.Denied)
}

// elicitation returns the elicitation for a request. It leaves out the summary, which quotes the agent: a
// host's dialog may not show such text safely.
func (a *agentServer) elicitation(s approval.Snapshot) urlElicitation {
	return urlElicitation{s.ID, a.approvalURL(s.Request), fmt.Sprintf(
		"%s asks for approval to run %s. Open the page to see what it would do, and approve or deny it there.", s.Agent, s.Action)}
}

func (i urlElicitation) toolResult() (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{
		RequestState:  i.requestID,
		InputRequests: mcp.InputRequestMap{"approval_page": &mcp.ElicitParams{Mode: "url", URL: i.url, Message: i.message}},
	}, nil
}
