package approval

import "context"

// Permission is what it would take for a request to run.
type Permission struct {
	Requirement Requirement
	Approvers   []string
	// Summary is set if arguments were given.
	Summary string
}

// CheckPermission returns the error that Prepare would, or else who would have to approve. The
// arguments may be nil. It stores nothing.
func (s *Service) CheckPermission(ctx context.Context, agent Agent, action string, arguments []byte) (Permission, error) {
	if err := s.checkInForce(ctx); err != nil {
		return Permission{}, err
	}
	p := Permission{Requirement: Requirement{Approvals: 1}}
	intent, err := s.parse(agent, action, arguments)
	switch {
	case arguments == nil && (err == nil || CodeOf(err) == CodeInvalidInput):
		// The action is on offer, and nothing more was asked.
	case err != nil:
		return Permission{}, err
	default:
		if err := s.checkRate(agent, "checks of arguments"); err != nil {
			return Permission{}, err
		}
		plan, err := s.actions.Plan(s.actions.Lend(ctx, agent), intent)
		if err != nil {
			return Permission{}, err
		}
		p.Summary, p.Requirement = plan.Summary, plan.Requirement
	}
	err = s.view(ctx, func(rd Reader) (err error) {
		if p.Approvers, err = s.approversFor(rd, p.Requirement, agent.User); err != nil {
			return err
		}
		return s.checkOpen(rd, agent)
	})
	return p, err
}
