package approval

import (
	"context"
	"encoding/json"
)

// Pass calls a tool that only reads, and so needs no approval. It stores nothing.
func (s *Service) Pass(ctx context.Context, agent Agent, tool string, arguments []byte) (json.RawMessage, error) {
	if !agent.May(tool) {
		return nil, Errorf(CodeForbidden, "The agent %s may not use the tool %.60q.", agent.Name, tool)
	}
	return s.actions.Pass(ctx, tool, arguments)
}
