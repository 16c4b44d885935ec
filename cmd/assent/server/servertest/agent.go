package servertest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/actions/tools"
)

// Agent is a connection of the official MCP client. Its methods take a tool's arguments as JSON.
type Agent struct {
	T       *testing.T
	Session *mcp.ClientSession
}

// Reply is a tool's answer.
type Reply struct {
	tools.Reply
	// Error is zero, and not nil, if the call had none.
	Error tools.ReplyError `json:"error"`
	// Text is the JSON as it came.
	Text string `json:"-"`
}

// Bearer is an http.RoundTripper that sends an agent's key, or an access token, with each request.
type Bearer string

// RoundTrip implements http.RoundTripper.
func (key Bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}

// Agent connects with a key. The config has the key's tools.KeyHash.
func (s *Server) Agent(key string) Agent {
	s.T.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: Bearer(key)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.T.Context(), transport, nil)
	must(s.T, err)
	s.T.Cleanup(func() { session.Close() })
	return Agent{s.T, session}
}

// Try calls a tool. Its error is for a call that got no reply; a refusal is in the reply.
func (a Agent) Try(ctx context.Context, tool, arguments string) (Reply, error) {
	result, err := a.Session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return Reply{}, err
	}
	r := Reply{Text: result.Content[0].(*mcp.TextContent).Text}
	err = json.Unmarshal([]byte(r.Text), &r)
	return r, err
}

// Call calls a tool, and expects a reply.
func (a Agent) Call(tool, arguments string) Reply {
	a.T.Helper()
	r, err := a.Try(a.T.Context(), tool, arguments)
	must(a.T, err)
	return r
}

// Prepare calls an action's prepare tool, and expects a request that waits for a person.
func (a Agent) Prepare(action, arguments string) Reply {
	a.T.Helper()
	r := a.Call("prepare_"+action, arguments)
	if r.Status != "pending" {
		a.T.Fatal("not prepared:", r.Text)
	}
	return r
}

// Confirm confirms a prepared request, and does not wait for a person.
func (a Agent) Confirm(prepared Reply) Reply {
	a.T.Helper()
	return a.Call("confirm_request", fmt.Sprintf(`{"token": %q, "wait_seconds": 0}`, prepared.Token))
}
