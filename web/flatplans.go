package web

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
)

// shownBlocks returns a step's blocks. A stored plan may list JSON as facts with labels such as
// items[0].sku. Where that plan has the JSON too, a JSONBlock of it takes their place.
func shownBlocks(step approval.PlanStep) []approval.Block {
	if slices.ContainsFunc(step.Blocks, func(b approval.Block) bool { return b.Kind == approval.JSONBlock }) {
		return step.Blocks
	}
	// input has the fields of an http step's input, and those of an mcp step's.
	var input struct {
		ContentType      string `json:"content_type"`
		Method, Body     string
		Tool, Definition string
		Arguments        json.RawMessage
	}
	isHTTP := slices.ContainsFunc(step.Blocks, isBodyBlock)
	if isHTTP || strings.Contains(step.Title, "Call ") {
		_ = json.Unmarshal(step.Input, &input) // which a step with placeholders does not have
	}
	exact := slices.IndexFunc(step.Blocks, func(b approval.Block) bool { return b.Label == exactBody })
	switch {
	case exact >= 0:
		return replaceBlocks(step.Blocks, jsonBlock("JSON body", step.Blocks[exact].Text), isBodyBlock)
	case isHTTP && input.Method != "" && input.ContentType == "application/json":
		return replaceBlocks(step.Blocks, jsonBlock("JSON body", input.Body), isBodyBlock)
	case input.Tool != "" && input.Definition != "" && len(input.Arguments) > len("{}"):
		return replaceBlocks(step.Blocks, jsonBlock("", string(input.Arguments)), isArgumentBlock)
	default:
		return step.Blocks
	}
}

// exactBody labels the block in which a stored http step repeats a nested body.
const exactBody = "Exact JSON body"

func isBodyBlock(b approval.Block) bool {
	return b.Label == exactBody || strings.HasPrefix(b.Label, "JSON body")
}

func isArgumentBlock(b approval.Block) bool {
	return b.Kind == approval.CodeBlock || b.Kind == approval.FactsBlock && b.Label == ""
}

func jsonBlock(label, text string) approval.Block {
	return approval.Block{Kind: approval.JSONBlock, Label: label, Text: text}
}

// replaceBlocks returns first, and then the blocks that it does not replace.
func replaceBlocks(blocks []approval.Block, first approval.Block, replaces func(approval.Block) bool) []approval.Block {
	return slices.Insert(slices.DeleteFunc(slices.Clone(blocks), replaces), 0, first)
}
