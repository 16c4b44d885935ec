package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/actions/internal/outcome"
	"github.com/assent/assent/approval"
)

const byteOrderMark = "\ufeff"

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
	switch {
	case f.refusal == nil:
		return outcome.IsRefusal(f.status)
	case f.status/100 == 5 || f.refusal.Code == jsonrpc.CodeInternalError || aboutTheOutput.MatchString(f.refusal.Message):
		return false
	default:
		return outcome.IsRefusal(f.status) || slices.Contains(notTakenUp, f.refusal.Code)
	}
}

// verdictWithoutResult says what a call that has no result amounts to. Only the protocol or the
// operator can say that an error did nothing.
func (s *server) verdictWithoutResult(tool string, f fate, cause error) error {
	switch {
	case f.refusal != nil && f.turnedAway():
		return outcome.Refusal(f.status, f.header, "The MCP server %s refused the call: %s", s.name, f.refusal.Message)
	case f.refusal != nil:
		return toolError(f.refusal.Message, s.saysDidNothing(tool, f.refusal.Message))
	case !f.sent:
		return approval.Errorf(approval.CodeFailed, "The call did not reach the MCP server %s: %v.", s.name, cause)
	case f.turnedAway():
		return outcome.Refusal(f.status, f.header, "The MCP server %s refused the call: %v.", s.name, cause)
	case f.result != nil:
		return approval.Errorf(approval.CodeUnknown, "The MCP server %s asked for more input or gave no finished result, and may have done some of its work.", s.name)
	case errors.Is(cause, context.DeadlineExceeded):
		return approval.Errorf(approval.CodeUnknown, "The MCP server %s did not reply within %v, and may have acted on the call.", s.name, s.timeout)
	}
	return approval.Errorf(approval.CodeUnknown, "The reply from the MCP server %s was lost (%v), and it may have acted on the call.", s.name, cause)
}

// verdict says what a result amounts to. The operator's conditions can overrule it.
func (s *server) verdict(tool string, r *result) (*reply, error) {
	reply := &reply{result: r}
	if r.IsError {
		reply.words = r.text()
		reply.didNothing = s.saysDidNothing(tool, reply.words)
		return reply, toolError(reply.words, reply.didNothing)
	}
	for _, part := range append(r.texts(), string(r.Structured)) {
		reply.words = scan(part, outcome.Step)
		if reply.words != "" {
			reply.didNothing = s.saysDidNothing(tool, part) || s.saysDidNothing(tool, r.text())
			return reply, toolError(reply.words, reply.didNothing)
		}
	}
	return reply, nil
}

// scan returns the words of an error that a part of a result reports, or "".
func scan(part string, purpose outcome.Purpose) string {
	return outcome.Scan(strings.NewReader(strings.TrimPrefix(part, byteOrderMark)), purpose).Error
}

func (s *server) saysDidNothing(tool, said string) bool {
	return slices.ContainsFunc([]*regexp.Regexp{s.didNothing[tool], s.didNothing["*"]}, func(pattern *regexp.Regexp) bool {
		return pattern != nil && pattern.MatchString(said)
	})
}

func toolError(said string, didNothing bool) error {
	if didNothing {
		return approval.Errorf(approval.CodeFailed, "The tool reported an error: %s", said)
	}
	return approval.Errorf(approval.CodeUnknown, "The tool reported an error, but not whether it had done anything first: %s", said)
}

// replyFields are those of result in succeeded_if and failed_if.
var replyFields = []string{"content", "structuredContent", "isError", "text", "data"}

// reply is the result of a step, and what its verdict rests on.
type reply struct {
	*result
	// words are the tool's own for an error.
	words      string
	didNothing bool
}

// Evidence implements outcome.Reply. It has the result's own fields, and text and data as in a lookup.
func (r *reply) Evidence() outcome.Evidence {
	content := []any{}
	for _, item := range r.Content {
		value, _ := expr.Decode(item) // which resultOf has checked
		content = append(content, value)
	}
	text := r.text()
	fields := map[string]any{"content": content, "isError": r.IsError, "text": text}
	if r.Structured != nil {
		fields["structuredContent"], _ = expr.Decode(r.Structured)
		fields["data"] = fields["structuredContent"]
	} else if data := []byte(strings.TrimPrefix(text, byteOrderMark)); json.Valid(data) {
		fields["data"], _ = expr.Decode(data)
	}
	summary := "The tool returned a result"
	if r.words != "" {
		summary = "The tool reported an error (" + r.words + ")"
	}
	return outcome.Evidence{Result: fields, Summary: summary, DidNothing: r.didNothing}
}

// lookUp is read, but takes no result for facts that reports an error without isError.
func (s *server) lookUp(ctx context.Context, tool string, arguments json.RawMessage) (any, error) {
	value, err := s.read(ctx, tool, arguments)
	f, ok := value.(found)
	if err != nil || !ok {
		return nil, err
	}
	said := string(f.Data)
	// Beside a structured result, the text may be a file's content, and say anything. But the Python
	// SDK makes {"result": …} of whatever else a tool returns, which the text has unwrapped.
	var fields map[string]json.RawMessage
	if f.Data == nil || json.Unmarshal(f.Data, &fields) == nil && len(fields) == 1 && fields["result"] != nil {
		said = f.Text
	}
	switch words := scan(said, outcome.Lookup); {
	case words == "":
		return f, nil
	case s.notFound != nil && s.notFound.MatchString(said):
		return nil, approval.Errorf(approval.CodeNotFound, "%s found nothing: %s", tool, words)
	default:
		return f, approval.Errorf(approval.CodeRefused, "%s reported an error: %s", tool, words)
	}
}
