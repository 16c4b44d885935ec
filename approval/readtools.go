package approval

import (
	"context"
	"encoding/json"
)

// Pass calls a read-only tool, which needs no approval. It stores nothing.
func (s *Service) Pass(ctx context.Context, agent Agent, tool string, arguments []byte) (json.RawMessage, error) {
	if err := s.checkConfigCurrent(ctx); err != nil {
		return nil, err
	}
	if !agent.May(tool) {
		return nil, Errorf(CodeForbidden, "The agent %s may not use the tool %.60q.", agent.Name, tool)
	}
	if err := s.actions.Admit(agent, tool); err != nil {
		return nil, err
	}
	return s.actions.Pass(s.actions.Lend(ctx, agent), tool, arguments)
}
