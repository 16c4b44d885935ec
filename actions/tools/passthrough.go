package tools

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/actions"
)

// passThroughTool returns the definition of another server's read-only tool. It has no output schema: a refusal is
// Assent's envelope, which a client would check against it.
func passThroughTool(t *actions.ReadTool) tool {
	return tool{
		name: t.Name, title: t.Name, description: t.Description, schema: t.Schema, handle: passThrough(t.Name), isPassThrough: true,
		hints: mcp.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false), OpenWorldHint: new(true)},
	}
}

// passThrough returns the handler that forwards a call to another server's read-only tool.
func passThrough(name string) handler {
	return func(ctx context.Context, a *agentServer, call *mcp.CallToolRequest) response {
		data, err := a.Service.Pass(ctx, a.agent, name, call.Params.Arguments)
		var r upstreamResult
		if err == nil {
			err = json.Unmarshal(data, &r)
		}
		if err != nil {
			return a.errorReply(err, nothingDone)
		}
		return r
	}
}

// upstreamResult is another MCP server's reply.
type upstreamResult struct {
	Content    []json.RawMessage `json:"content"`
	Structured json.RawMessage   `json:"structuredContent"`
	IsError    bool              `json:"isError"`
}

func (p upstreamResult) toolResult() (*mcp.CallToolResult, error) {
	result := &mcp.CallToolResult{Content: []mcp.Content{}, IsError: p.IsError}
	if p.Structured != nil && string(p.Structured) != "null" {
		result.StructuredContent = p.Structured
	}
	for _, item := range p.Content {
		content := decodeContent(item)
		if content == nil { // a client would refuse the whole reply for it
			content = &mcp.TextContent{Text: string(item)}
		}
		result.Content = append(result.Content, content)
	}
	return result, nil
}

// decodeContent parses an item of a result's content. It returns nil for a kind or shape that the protocol
// does not have.
func decodeContent(item json.RawMessage) mcp.Content {
	var one mcp.CallToolResult
	if json.Unmarshal([]byte(`{"content":[`+string(item)+`]}`), &one) != nil || len(one.Content) != 1 {
		return nil
	}
	return one.Content[0]
}
