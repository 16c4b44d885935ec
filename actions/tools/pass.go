package tools

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/actions"
)

// passTool has no output schema: a refusal is Assent's envelope, which a client would check against it.
func passTool(t *actions.ReadTool) tool {
	return tool{
		name: t.Name, title: t.Name, description: t.Description, schema: t.Schema, handle: pass(t.Name), passes: true,
		hints: mcp.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false), OpenWorldHint: new(true)},
	}
}

func pass(name string) handler {
	return func(ctx context.Context, d *desk, call *mcp.CallToolRequest) response {
		data, err := d.Service.Pass(ctx, d.agent, name, call.Params.Arguments)
		var r passed
		if err == nil {
			err = json.Unmarshal(data, &r)
		}
		if err != nil {
			return d.failure(err, nothingDone)
		}
		return r
	}
}

// passed is another MCP server's reply.
type passed struct {
	Content    []json.RawMessage `json:"content"`
	Structured json.RawMessage   `json:"structuredContent"`
	IsError    bool              `json:"isError"`
}

func (p passed) toolResult() (*mcp.CallToolResult, error) {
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

// decodeContent returns nil for an item of a kind or shape that the protocol does not have.
func decodeContent(item json.RawMessage) mcp.Content {
	var one mcp.CallToolResult
	if json.Unmarshal([]byte(`{"content":[`+string(item)+`]}`), &one) != nil || len(one.Content) != 1 {
		return nil
	}
	return one.Content[0]
}
