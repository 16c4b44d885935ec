package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// reviewResult is what came of a review's form.
type reviewResult struct {
	Approved, Denied []*approval.Request
	Failed           []failedDecision
}

// failedDecision is a decision that was not recorded.
type failedDecision struct{ ID, Summary, Why string }

// review records a vote for each picked request, on the digest that was shown for it. One that is
// refused does not hold up the others.
func (s site) review(c echo.Context, who *auth.Session) error {
	picks, decision := c.Request().PostForm["pick"], field(c, "decision")
	switch {
	case decision != "approve" && decision != "deny":
		return approval.Errorf(approval.CodeInvalidInput, "The form named no decision.")
	case len(picks) == 0:
		f, status := s.frameWithError(c, who, approval.Errorf(approval.CodeInvalidInput, "No request was selected, so nothing was decided. Tick the box beside each one that you mean."))
		return s.renderReview(c, status, f, reviewView{})
	case len(picks) > reviewSize:
		return approval.Errorf(approval.CodeLimitExceeded, "Nothing was decided: that is more than the limit of %d requests at a time.", reviewSize)
	}
	var decided []string
	var failed []failedDecision
	status, seen := http.StatusOK, seenField(c)
	for _, pick := range picks {
		id, digest, _ := strings.Cut(pick, ":")
		var refusal error
		if decision == "approve" {
			refusal = s.Service.ApproveAsSeen(ctx(c), who.Session, id, digest, typedReason(c), seen)
		} else {
			refusal = s.Service.Deny(ctx(c), who.Session, id, digest, typedReason(c))
		}
		if refusal == nil {
			decided = append(decided, id)
			seen.Together = decided
			continue
		}
		failure := failedDecision{ID: id, Summary: "A request"}
		status, failure.Why = s.describeError(c, refusal)
		if r, err := s.Service.Peek(ctx(c), who.Person, id); err == nil {
			failure.Summary = r.Summary
		}
		failed = append(failed, failure)
	}
	if failed == nil {
		return seeOther(c, decidedPath(c, decided))
	}
	f := s.frame(c, who)
	f.Notice = "Your decision was not recorded."
	if decided != nil {
		f.Notice = fmt.Sprintf("Your decision was recorded for %d of %d requests, and not for the rest.", len(decided), len(picks))
	}
	rv := reviewView{last: s.readDecided(c, who, decided)}
	rv.last.Failed = failed
	return s.renderReview(c, status, f, rv)
}

// decidedPath returns the address of the same page of the review, with the requests that were just decided.
func decidedPath(c echo.Context, ids []string) string {
	parameters := []string{"before", c.QueryParam("before")}
	for _, id := range ids {
		parameters = append(parameters, "decided", id)
	}
	return parseInboxFilter(c).link("/review", parameters...)
}

// readDecided sorts requests by what the person's decision on them now is. An address cannot make it claim
// a decision: it leaves out those that have none of theirs.
func (s site) readDecided(c echo.Context, who *auth.Session, ids []string) (result reviewResult) {
	for i, id := range ids {
		r, err := s.Service.Peek(ctx(c), who.Person, id)
		switch {
		case err != nil || slices.Contains(ids[:i], id):
		case r.Denial != nil && r.Denial.Person == who.Email:
			result.Denied = append(result.Denied, r)
		case r.ApprovedBy(who.Email):
			result.Approved = append(result.Approved, r)
		}
	}
	return result
}
