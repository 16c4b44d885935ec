package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/assent/assent/approval"
)

// readTime keeps a lookup within what hosts will wait for a prepare.
const readTime = 10 * time.Second

// pass calls a tool that only reads. Its answer is the agent's, whether or not it is an error.
func (s *server) pass(ctx context.Context, tool string, arguments json.RawMessage) (*result, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	for tries := 1; ; tries++ {
		session, _, release, err := s.caller(ctx)
		defer release()
		if err != nil {
			return nil, err
		}
		f, err := session.read(ctx, tool, arguments)
		switch r := resultOf(f); {
		case r != nil:
			return r, nil
		case errors.Is(err, errTooLarge):
			return nil, approval.Errorf(approval.CodeLimitExceeded, "What %s returned is past the limit of 16 MiB for a message from an MCP server.", tool)
		case tries == 1 && (!f.sent || f.status == http.StatusNotFound || f.status == http.StatusBadRequest):
			// As when a remote server has forgotten the session, which listing the tools replaces.
			if _, err := s.current(ctx, tool); err != nil {
				return nil, err
			}
		case f.refusal != nil:
			text, _ := approval.Encode(part{"text", f.refusal.Message})
			return &result{Content: []json.RawMessage{text}, IsError: true}, nil
		case f.turnedAway() && f.status != http.StatusTooManyRequests:
			return nil, approval.Errorf(approval.CodeRefused, "The MCP server %s refused %s: %v.", s.name, tool, err)
		default:
			return nil, approval.Errorf(approval.CodeUnavailable, "The MCP server %s gave no result for %s: %v.", s.name, tool, cmp.Or(err, errNoResult))
		}
	}
}

// found is the value of a lookup.
type found struct {
	Text string `json:"text"`
	// Data is the structured result or, from the many servers that have none, the text if it is JSON.
	Data json.RawMessage `json:"data,omitempty"`
}

func (s *server) read(ctx context.Context, tool string, arguments json.RawMessage) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	r, err := s.pass(ctx, tool, arguments)
	if err != nil {
		return nil, err
	}
	value := found{r.text(), r.Structured}
	switch {
	case len(value.Text) > maxKept || len(value.Data) > 2*maxKept:
		return nil, approval.Errorf(approval.CodeLimitExceeded, "What %s returned is past the limit of 1 MiB.", tool)
	case r.IsError && s.notFound != nil && s.notFound.MatchString(value.Text):
		return nil, approval.Errorf(approval.CodeNotFound, "%s found nothing: %s", tool, value.Text)
	case r.IsError:
		return nil, approval.Errorf(approval.CodeRefused, "%s reported an error: %s", tool, value.Text)
	case value.Data == nil && json.Valid([]byte(value.Text)):
		value.Data = json.RawMessage(value.Text)
	}
	return value, nil
}
