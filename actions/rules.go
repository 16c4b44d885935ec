package actions

import (
	"cmp"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// RuleConfig refuses some requests before anybody is asked. No rule can approve one.
type RuleConfig struct {
	// If is a condition. Without one, the rule always applies.
	If *string `yaml:"if" json:",omitempty"`
	// Refuse tells the agent why not, and NextStep what to do instead.
	Refuse   string `yaml:"refuse" json:",omitempty"`
	NextStep string `yaml:"next_step" json:",omitempty"`
}

type rule struct {
	when             expr.Condition
	refuse, nextStep expr.Template
}

func (co compiler) rule(cfg RuleConfig) (r rule, err error) {
	if r.when, err = co.scope.Condition(*cmp.Or(cfg.If, new("true"))); err != nil {
		return r, under(err, "if")
	}
	if strings.TrimSpace(cfg.Refuse) == "" {
		return r, Mistakef("refuse", "the rule does nothing; add refuse, with the reason to give the agent")
	}
	if r.refuse, err = co.text("refuse", cfg.Refuse); err != nil {
		return r, err
	}
	r.nextStep, err = co.text("next_step", cfg.NextStep)
	return r, err
}

// applyRules returns the first refusal, or the failure of an expression.
func (a *Action) applyRules(vars expr.Vars) error {
	for _, r := range a.rules {
		if applies, err := r.when.Holds(vars); err != nil {
			return err
		} else if !applies {
			continue
		}
		message, messageErr := phrase(r.refuse, vars)
		nextStep, nextErr := phrase(r.nextStep, vars)
		return cmp.Or[error](messageErr, nextErr, approval.Errorf(approval.CodeRefused, "%s", message).Then(nextStep))
	}
	return nil
}

// phrase fills in a sentence. No one value can crowd out the operator's words around it.
func phrase(t expr.Template, vars expr.Vars) (string, error) {
	text, err := t.Text(vars, func(value string) (string, error) { return Clip(value, 120), nil })
	return Clip(text, 1000), err
}
