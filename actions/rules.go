package actions

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// RuleConfig refuses some requests before anybody is asked, or asks more for them. No rule can approve one.
type RuleConfig struct {
	// If is a condition. Without one, the rule always applies.
	If *string `yaml:"if" json:",omitempty"`
	// Refuse tells the agent why not, and NextStep what to do instead.
	Refuse   string `yaml:"refuse" json:",omitempty"`
	NextStep string `yaml:"next_step" json:",omitempty"`

	// Approvals is how many people must approve, and From the groups that they must be in. The default is one of any.
	Approvals    *int          `yaml:"approvals" json:",omitempty"`
	From         []string      `yaml:"from" json:",omitempty"`
	NotRequester bool          `yaml:"not_requester" json:",omitempty"`
	Passkey      bool          `yaml:"passkey" json:",omitempty"`
	ExpiresIn    time.Duration `yaml:"expires_in" json:",omitempty"`
	// Delay is how long after the last approval the request may run. ConfirmWithin is how long the agent then has to confirm.
	Delay         time.Duration `yaml:"delay" json:",omitempty"`
	ConfirmWithin time.Duration `yaml:"confirm_within" json:",omitempty"`
}

// rule is a compiled RuleConfig.
type rule struct {
	when expr.Condition
	// A rule has either refuse or requires.
	refuse, nextStep expr.Template
	requires         approval.Requirement
}

func (co compiler) compileRule(cfg RuleConfig) (r rule, err error) {
	if r.when, err = co.scope.Condition(*cmp.Or(cfg.If, new("true"))); err != nil {
		return r, under(err, "if")
	}
	required := RequirementConfig{cfg.Approvals, cfg.From, cfg.NotRequester, cfg.Passkey, cfg.ExpiresIn, cfg.Delay, cfg.ConfirmWithin}
	refuses := strings.TrimSpace(cfg.Refuse) != ""
	requires := !reflect.ValueOf(required).IsZero()
	switch {
	case !refuses && !requires:
		return r, Mistakef("refuse", "the rule does nothing; add refuse, with the reason to give the agent, or approvals, from, not_requester, passkey, expires_in, delay or confirm_within")
	case requires && (refuses || cfg.NextStep != ""):
		return r, &Mistake{Problem: "a rule either refuses, with refuse and next_step, or asks for approvals; make it two rules"}
	}
	if r.requires, err = required.compile(); err != nil {
		return r, err
	}
	if r.refuse, err = co.compileText("refuse", cfg.Refuse); err != nil {
		return r, err
	}
	r.nextStep, err = co.compileText("next_step", cfg.NextStep)
	return r, err
}

// ruleList is rules in the operator's order.
type ruleList []rule

// apply returns a refusal, or adds what the rules ask for to the plan's requirement.
func (rules ruleList) apply(plan *approval.Plan, vars expr.Vars, done approval.Progress) error {
	return cmp.Or(rules.waiveRefusal(rules.refusal(vars), plan, done), rules.addRequirements(plan, vars), rules.addOriginalRequirements(plan, done))
}

// refusal returns the refusal of the first rule that refuses, the failure of an expression, or nil.
func (rules ruleList) refusal(vars expr.Vars) error {
	for _, r := range rules {
		if r.refuse == nil {
			continue
		}
		applies, err := r.when.Holds(vars)
		if err != nil {
			return err
		}
		if applies {
			return r.refusal(vars)
		}
	}
	return nil
}

// refusal returns the rule's words for the agent, or the failure of an expression in them.
func (r rule) refusal(vars expr.Vars) error {
	message, messageErr := renderSentence(r.refuse, vars)
	nextStep, nextErr := renderSentence(r.nextStep, vars)
	return cmp.Or[error](messageErr, nextErr, approval.Errorf(approval.CodeRefused, "%s", message).Then(nextStep))
}

// addRequirements adds what each matching rule asks for to the plan's requirement.
func (rules ruleList) addRequirements(plan *approval.Plan, vars expr.Vars) error {
	for _, r := range rules {
		if r.refuse != nil {
			continue
		}
		applies, err := r.when.Holds(vars)
		if err != nil {
			return err
		}
		if applies {
			plan.Requirement = plan.Requirement.And(r.requires)
		}
	}
	return nil
}

// renderSentence fills in a template for a sentence. It shortens each value, so that none can crowd out the
// operator's words around it, and puts it on one line.
func renderSentence(t expr.Template, vars expr.Vars) (string, error) {
	text, err := t.Text(vars, func(value string) (string, error) { return oneLine.Replace(Clip(value, 120)), nil })
	return Clip(text, 1000), err
}

var oneLine = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")
