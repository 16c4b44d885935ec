package approval

import (
	"context"
	"unicode/utf8"
)

// MaxRemark is the most characters that a person's reason or note may have.
const MaxRemark = 2000

// Approve adds the person's vote for the plan with that digest. It runs nothing.
func (s *Service) Approve(ctx context.Context, by Session, id, digest, reason string) error {
	return s.ApproveAsSeen(ctx, by, id, digest, reason, Seen{LogSize: Newest})
}

// ApproveAsSeen is Approve for a vote from a page that may be out of date. It returns CodeStale, and records no
// vote, if the page lacked something that the person has to know, such as a duplicate that has run.
func (s *Service) ApproveAsSeen(ctx context.Context, by Session, id, digest, reason string, seen Seen) error {
	return s.decide(ctx, id, reason, s.approveAsSeen(by, digest, reason, seen))
}

func (s *Service) approveAsSeen(by Session, digest, reason string, seen Seen) commandBuilder {
	return func(rd Reader, r *Request) (command, error) {
		missed, err := missedNews(rd, s.ledger.Now(), r, seen)
		if err != nil {
			return nil, err
		}
		return s.afterRecount(func(voters People) command {
			return approve(by, digest, reason, missed, voters, s.expiry.Confirm)
		})(rd, r)
	}
}

// Deny ends a request that has not been claimed, even an approved one. The agent reads the reason.
// An empty digest denies it whatever its plan, since saying no is safe.
func (s *Service) Deny(ctx context.Context, by Session, id, digest, reason string) error {
	return s.decide(ctx, id, reason, always(deny(by, digest, reason)))
}

// Settle records whether the step in doubt happened, with a note on how the person knows. If step is not 0,
// it is the number of the step that the person was asked about.
func (s *Service) Settle(ctx context.Context, by Session, id string, step int, happened bool, note string) error {
	return s.decide(ctx, id, note, always(settle(by, step, happened, note)))
}

func (s *Service) decide(ctx context.Context, id, remark string, build commandBuilder) error {
	err := checkRemark(remark)
	if err == nil {
		_, err = s.buildAndApply(ctx, id, build)
	}
	return err
}

func checkRemark(remark string) error {
	switch {
	case !utf8.ValidString(remark):
		return Errorf(CodeInvalidInput, "The text is not valid UTF-8.")
	case utf8.RuneCountInString(remark) > MaxRemark:
		return Errorf(CodeLimitExceeded, "The text is longer than the limit of %d characters.", MaxRemark)
	}
	return nil
}
