package tools

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/actions"
)

type tool struct {
	name, title, description string
	hints                    mcp.ToolAnnotations
	schema                   *actions.Schema
	handle                   handler
	// isPassThrough is set on another server's tool, which answers in its own way.
	isPassThrough bool
}

type handler func(ctx context.Context, a *agentServer, call *mcp.CallToolRequest) response

// response is what a handler returns: nearly always a Reply.
type response interface {
	toolResult() (*mcp.CallToolResult, error)
}

var (
	readOnlyHints = mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
	// recordsOnlyHints is for tools that change Assent's own records and nothing else.
	recordsOnlyHints = mcp.ToolAnnotations{IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
	destructiveHints = mcp.ToolAnnotations{IdempotentHint: true, DestructiveHint: new(true), OpenWorldHint: new(true)}
)

// defineTool completes a tool whose handler gets only arguments that fit the schema.
func defineTool[Args any](t tool, schema string, handle func(context.Context, *agentServer, *mcp.CallToolRequest, Args) Reply) tool {
	var err error
	if t.schema, err = actions.CompileSchema(compactJSON(schema)); err != nil {
		panic(err)
	}
	t.handle = func(ctx context.Context, a *agentServer, call *mcp.CallToolRequest) response {
		var args Args
		if err := t.schema.Decode(call.Params.Arguments, &args); err != nil {
			return a.errorReply(err, nothingDone)
		}
		return handle(ctx, a, call, args)
	}
	return t
}

func compactJSON(source string) json.RawMessage {
	var buf bytes.Buffer
	if err := json.Compact(&buf, []byte(source)); err != nil {
		panic(err)
	}
	return buf.Bytes()
}
