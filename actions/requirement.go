package actions

import (
	"cmp"
	"slices"
	"time"

	"github.com/assent/assent/approval"
)

const (
	maxApprovals = 20
	maxWait      = 365 * 24 * time.Hour
)

// RequirementConfig is what a request past a budget needs. Each field means what it does in a RuleConfig.
type RequirementConfig struct {
	Approvals     *int          `yaml:"approvals"`
	From          []string      `yaml:"from"`
	NotRequester  bool          `yaml:"not_requester"`
	Passkey       bool          `yaml:"passkey"`
	ExpiresIn     time.Duration `yaml:"expires_in"`
	Delay         time.Duration `yaml:"delay"`
	ConfirmWithin time.Duration `yaml:"confirm_within"`
}

func (cfg RequirementConfig) compile() (q approval.Requirement, _ error) {
	approvals := *cmp.Or(cfg.Approvals, new(1))
	switch {
	case approvals < 1 || approvals > maxApprovals:
		return q, Mistakef("approvals", "give a number from 1 to %d; nothing runs without a person's yes", maxApprovals)
	case cfg.From != nil && (len(cfg.From) == 0 || slices.Contains(cfg.From, "")):
		return q, Mistakef("from", "name the groups whose members may approve, or leave it out")
	case cfg.Delay < 0 || cfg.Delay > maxWait:
		return q, Mistakef("delay", "give a length of time up to a year, such as 10m")
	case cfg.ConfirmWithin < 0 || cfg.ConfirmWithin > maxWait:
		return q, Mistakef("confirm_within", "give a length of time up to a year, such as 8h")
	}
	q = approval.Requirement{
		Approvals: approvals, NotRequester: cfg.NotRequester, Passkey: cfg.Passkey,
		ExpiresIn: cfg.ExpiresIn, Delay: cfg.Delay, ConfirmWithin: cfg.ConfirmWithin,
	}
	if cfg.From != nil {
		q.Quorums = []approval.Quorum{{Approvals: approvals, From: slices.Compact(slices.Sorted(slices.Values(cfg.From)))}}
	}
	return q, nil
}
