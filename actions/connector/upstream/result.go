package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/approval"
)

// maxKept is a little under what Assent stores of a result or a lookup.
const maxKept = 1<<20 - 1024

var errNoResult = errors.New("its reply is not a finished result")

// result is a tool's answer, with each part as the server wrote it.
type result struct {
	Content    []json.RawMessage `json:"content"`
	Structured json.RawMessage   `json:"structuredContent,omitempty"`
	IsError    bool              `json:"isError,omitempty"`
}

// resultOf returns nil unless the server has said how the call ended.
func resultOf(f fate) *result {
	var r struct {
		result
		Type string `json:"resultType"`
	}
	var keys map[string]json.RawMessage
	if json.Unmarshal(f.result, &r) != nil || json.Unmarshal(f.result, &keys) != nil || cmp.Or(r.Type, "complete") != "complete" ||
		keys["content"] == nil && r.Structured == nil && !r.IsError {
		return nil
	}
	for _, more := range []string{"task", "inputRequests"} {
		if keys[more] != nil && string(keys[more]) != "null" {
			return nil
		}
	}
	if string(r.Structured) == "null" {
		r.Structured = nil
	}
	return &result{append([]json.RawMessage{}, r.Content...), r.Structured, r.IsError}
}

type part struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func (r *result) text() string {
	var texts []string
	for _, item := range r.Content {
		if p := (part{}); json.Unmarshal(item, &p) == nil && p.Type == "text" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// fitted gives up pictures and other files, last first, rather than have the whole result cut.
func (r *result) fitted() *result {
	size := len(r.Structured)
	for _, item := range r.Content {
		size += len(item) + 1
	}
	for i, item := range slices.Backward(r.Content) {
		if p := (part{}); size > maxKept && json.Unmarshal(item, &p) == nil && p.Type != "text" {
			r.Content[i], _ = approval.Encode(part{"text", fmt.Sprintf("[cut: %.20s of %s, past the limit of 1 MiB for a result]", p.Type, humanize.IBytes(uint64(len(item))))})
			size += len(r.Content[i]) - len(item)
		}
	}
	return r
}

var (
	// With these codes, the protocol says that the request was not taken up.
	notTakenUp = []int64{
		jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams,
		mcp.CodeHeaderMismatch, mcp.CodeUnsupportedProtocolVersion,
	}
	// But the official TypeScript server also says "invalid params" when a tool has run, and returned the wrong shape.
	aboutTheOutput = regexp.MustCompile(`(?i)result|output|structured content`)
)

// turnedAway reports whether the protocol says that the server did not take the request up.
func (f fate) turnedAway() bool {
	switch class := f.status / 100; {
	case f.refusal == nil:
		return class == 4
	case class == 5 || f.refusal.Code == jsonrpc.CodeInternalError || aboutTheOutput.MatchString(f.refusal.Message):
		return false
	default:
		return class == 4 || slices.Contains(notTakenUp, f.refusal.Code)
	}
}

// verdict says what a call amounts to. Only the protocol or the operator can say that an error did nothing.
func (s *server) verdict(tool string, f fate, cause error) (*result, error) {
	r, said := resultOf(f), ""
	switch {
	case r != nil && !r.IsError:
		return r, nil
	case r != nil:
		said = r.text()
	case f.refusal != nil:
		said = f.refusal.Message
		if f.turnedAway() {
			return nil, approval.Errorf(approval.CodeFailed, "The MCP server %s refused the call: %s", s.name, said)
		}
	case !f.sent:
		return nil, approval.Errorf(approval.CodeFailed, "The call did not reach the MCP server %s: %v.", s.name, cause)
	case f.turnedAway():
		return nil, approval.Errorf(approval.CodeFailed, "The MCP server %s refused the call: %v.", s.name, cause)
	case f.result != nil:
		return nil, approval.Errorf(approval.CodeUnknown, "The MCP server %s asked for more input or gave no finished result, and may have done some of its work.", s.name)
	case errors.Is(cause, context.DeadlineExceeded):
		return nil, approval.Errorf(approval.CodeUnknown, "The MCP server %s did not reply within %v, and may have acted on the call.", s.name, s.timeout)
	default:
		return nil, approval.Errorf(approval.CodeUnknown, "The reply from the MCP server %s was lost (%v), and it may have acted on the call.", s.name, cause)
	}
	for _, harmless := range []*regexp.Regexp{s.didNothing[tool], s.didNothing["*"]} {
		if harmless != nil && harmless.MatchString(said) {
			return r, approval.Errorf(approval.CodeFailed, "The tool reported an error: %s", said)
		}
	}
	return r, approval.Errorf(approval.CodeUnknown, "The tool reported an error, but not whether it had done anything first: %s", said)
}
