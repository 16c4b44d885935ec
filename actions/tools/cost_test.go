package tools

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestATaskApprovedInTimeCostsTwoCalls(t *testing.T) {
	f := newFixture(t)
	prepared := f.call("prepare_send_email", mail("Your refund"))
	// Progress is the sign that the confirm has begun, so the approval comes during it.
	approve := sync.OnceValue(func() error { return f.approve(prepared.RequestID) })
	waiting := f.connect("bot key", "", &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { _ = approve() },
	})
	next := prepared.NextActions[0]
	result, err := waiting.CallTool(t.Context(), &mcp.CallToolParams{Meta: mcp.Meta{"progressToken": 1}, Name: next.Tool, Arguments: next.Arguments})
	f.must(err)
	f.wantContains(result.Content[0].(*mcp.TextContent).Text, `"status":"succeeded"`, "message_id")
}

func (f *fixture) wantUnder(limit int, what string, size int) {
	f.t.Helper()
	f.t.Logf("%s: %d bytes", what, size)
	if size >= limit {
		f.t.Errorf("%s has %d bytes, want under %d", what, size, limit)
	}
}

func TestAUsualPrepareReplyIsUnder700Bytes(t *testing.T) {
	f := newFixture(t)
	f.wantUnder(700, "the reply", len(f.call("prepare_send_email", mail("Your refund")).text))
}

func TestTheFixedToolsAreDescribedInUnder4KB(t *testing.T) {
	f := newFixture(t)
	count, size := 0, 0
	for tool, err := range f.Tools(t.Context(), nil) {
		f.must(err)
		if !strings.HasPrefix(tool.Name, preparePrefix) {
			schema, err := json.Marshal(tool.InputSchema)
			f.must(err)
			count, size = count+1, size+len(schema)+len(tool.Description)
		}
	}
	f.equal(count, 6)
	f.wantUnder(4000, "their input schemas and descriptions", size)
}
