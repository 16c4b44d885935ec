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
	// passes is set on another server's tool, which answers in its own way.
	passes bool
}

type handler func(ctx context.Context, d *desk, call *mcp.CallToolRequest) response

// response is what a call comes to: nearly always a reply.
type response interface {
	toolResult() (*mcp.CallToolResult, error)
}

var (
	readsOnly = mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
	// keepsRecords is for tools that change Assent's own records and nothing else.
	keepsRecords = mcp.ToolAnnotations{IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
	hasEffects   = mcp.ToolAnnotations{IdempotentHint: true, DestructiveHint: new(true), OpenWorldHint: new(true)}
)

// define completes a tool whose handler gets only arguments that fit the schema.
func define[Args any](t tool, schema string, handle func(context.Context, *desk, *mcp.CallToolRequest, Args) Reply) tool {
	var err error
	if t.schema, err = actions.CompileSchema(compact(schema)); err != nil {
		panic(err)
	}
	t.handle = func(ctx context.Context, d *desk, call *mcp.CallToolRequest) response {
		var args Args
		if err := t.schema.Decode(call.Params.Arguments, &args); err != nil {
			return d.failure(err, nothingDone)
		}
		return handle(ctx, d, call, args)
	}
	return t
}

func compact(source string) json.RawMessage {
	var buf bytes.Buffer
	if err := json.Compact(&buf, []byte(source)); err != nil {
		panic(err)
	}
	return buf.Bytes()
}
