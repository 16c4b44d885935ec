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
	f := setUp(t)
	prepared := f.call("prepare_send_email", mail("Your refund"))
	// Progress is the sign that the confirm has begun, so the approval comes during it.
	approve := sync.OnceValue(func() error { return f.approve(prepared.RequestID) })
	waiting := f.connect("bot key", "", &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { _ = approve() },
	})
	next := prepared.NextActions[0]
	result, err := waiting.CallTool(t.Context(), &mcp.CallToolParams{Meta: mcp.Meta{"progressToken": 1}, Name: next.Tool, Arguments: next.Arguments})
	f.must(err)
	f.has(result.Content[0].(*mcp.TextContent).Text, `"status":"succeeded"`, "message_id")
}

func (f *fixture) under(limit int, what string, size int) {
	f.t.Helper()
	if f.t.Logf("%s: %d bytes", what, size); size >= limit {
		f.t.Errorf("that is not under %d", limit)
	}
}

func TestAUsualPrepareReplyIsUnder700Bytes(t *testing.T) {
	f := setUp(t)
	f.under(700, "the reply", len(f.call("prepare_send_email", mail("Your refund")).text))
}

func TestTheFixedToolsAreDescribedInUnder4KB(t *testing.T) {
	f := setUp(t)
	count, size := 0, 0
	for tool, err := range f.Tools(t.Context(), nil) {
		f.must(err)
		if !strings.HasPrefix(tool.Name, preparePrefix) {
			schema, err := json.Marshal(tool.InputSchema)
			f.must(err)
			count, size = count+1, size+len(schema)+len(tool.Description)
		}
	}
	f.same(count, 5)
	f.under(4000, "their input schemas and descriptions", size)
}
