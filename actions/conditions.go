package actions

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/actions/internal/outcome"
	"github.com/assent/assent/approval"
)

// compileConditions compiles succeeded_if and failed_if for the connector's replies. For a nil source it uses
// the connector's own condition, if there is one.
func (c *Connector) compileConditions(succeededIf, failedIf *string, warn func(string)) (outcome.Conditions, error) {
	succeeded, succeededErr := c.compileCondition("succeeded_if", succeededIf, warn)
	failed, failedErr := c.compileCondition("failed_if", failedIf, warn)
	return outcome.Conditions{
		Succeeded: cmp.Or(succeeded, c.conditions.Succeeded),
		Failed:    cmp.Or(failed, c.conditions.Failed),
	}, cmp.Or(succeededErr, failedErr)
}

func (c *Connector) compileCondition(key string, source *string, warn func(string)) (*expr.Condition, error) {
	if source == nil {
		return nil, nil
	}
	if c.ReplyFields == nil {
		return nil, Mistakef(key, "only an http or mcp connector has replies to test; remove this")
	}
	scope, err := expr.NewScope(map[string][]string{"result": c.ReplyFields})
	if err != nil {
		return nil, err
	}
	scope.Warn = warn
	condition, err := scope.Condition(*source)
	return &condition, under(err, key)
}

// setConditions gives the connector its succeeded_if and failed_if.
func (c *Connector) setConditions(cfg ConnectorConfig) (err error) {
	// An error quotes its condition, with whatever the environment has put there.
	for _, secret := range cfg.Secrets {
		for _, source := range []*string{cfg.SucceededIf, cfg.FailedIf} {
			if source != nil && strings.Contains(*source, secret) {
				c.Secrets = append(c.Secrets, secret)
			}
		}
	}
	c.conditions, err = c.compileConditions(cfg.SucceededIf, cfg.FailedIf, func(warning string) {
		c.warnings = append(c.warnings, c.Redact(warning))
	})
	return c.RedactError(err)
}

// setConditions gives the step its own succeeded_if and failed_if, if there are any.
func (s *step) setConditions(succeededIf, failedIf *string, warn func(string)) (err error) {
	if succeededIf == nil && failedIf == nil {
		return nil
	}
	sources, _ := approval.Encode([]*string{succeededIf, failedIf}) // strings always encode
	s.conditionsID = fmt.Sprintf("%.16x", sha256.Sum256(sources))
	s.conditions, err = s.op.compileConditions(succeededIf, failedIf, warn)
	return err
}

// conditionsFor returns the conditions that apply to a planned step of an operation.
func (snap *catalogSnapshot) conditionsFor(op *operation, planned approval.PlanStep) (outcome.Conditions, error) {
	if planned.Conditions == "" {
		return op.conditions, nil
	}
	for _, a := range snap.actions {
		for _, s := range a.steps {
			if s.uses == planned.Uses && s.conditionsID == planned.Conditions {
				return s.conditions, nil
			}
		}
	}
	return outcome.Conditions{}, approval.Errorf(approval.CodeFailed, "The step was not started, because its succeeded_if or failed_if is no longer configured.")
}
