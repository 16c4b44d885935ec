package web

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

const (
	// reviewSize is how many requests one page shows in full, and one form decides.
	reviewSize = 20
	// maxReviewBody is the most HTML that a request can have there. A longer one is decided on its own page.
	maxReviewBody = 512 << 10
)

var reviewScriptURL = staticURL("review.js")

// reviewItem is a request on the review page. It has the request's HTML in place of its plan, whose
// attachments can be very large.
type reviewItem struct {
	*approval.Request
	// summary and digest are those of the plan that body shows.
	summary, digest string
	// body is "" if it would be longer than maxReviewBody.
	body    string
	routine bool
}

// reviewView is the data of the review page.
type reviewView struct {
	filter
	Items []reviewItem
	Total int
	Next  int64
	// before is the page's cursor, as its address has it.
	before string
	// typed is the reason from a decision that was refused.
	typed string
}

// isRoutine reports whether a request may be selected along with others: it needs no second look and no passkey.
func isRoutine(f frame, d approval.Dossier) bool {
	return !d.Requirement.Passkey && len(warnings(d, f.Now))+len(nearDuplicates(d))+len(d.Edits) == 0
}

func (rv reviewView) countRoutine() int {
	n := 0
	for _, item := range rv.Items {
		if item.routine {
			n++
		}
	}
	return n
}

func (s site) showReview(c echo.Context, who *auth.Session) error {
	return s.renderReview(c, who, nil)
}

func (s site) renderReview(c echo.Context, who *auth.Session, refusal error) error {
	from, err := cursor(c, "before")
	if err != nil {
		return err
	}
	rv := reviewView{filter: parseInboxFilter(c), before: c.QueryParam("before"), typed: typedReason(c)}
	q := rv.query(approval.Pending)
	q.Mine = true
	page, err := s.Service.Browse(ctx(c), who.Person, q, from, reviewSize)
	if err != nil {
		return err
	}
	rv.Total, rv.Next = page.Total, page.Next
	f, status := s.frameWithError(c, who, refusal)
	for _, r := range page.Requests {
		item, err := s.readReviewItem(c, f, r.ID)
		if approval.CodeOf(err) == approval.CodeForbidden {
			continue // an edit has just handed it to others
		}
		if err != nil {
			return err
		}
		if item.State == approval.Pending && item.Awaits(who.Person) {
			rv.Items = append(rv.Items, item)
		}
	}
	return render(c, status, reviewPage(f, rv))
}

// readReviewItem renders one request, and holds the memory for its plan only meanwhile.
func (s site) readReviewItem(c echo.Context, f frame, id string) (reviewItem, error) {
	release, err := s.Service.ReserveForPage(ctx(c), f.Who.Person, id)
	if err != nil {
		return reviewItem{}, err
	}
	defer release()
	d, err := s.Service.Inspect(ctx(c), f.Who.Person, id)
	if err != nil {
		return reviewItem{}, err
	}
	item := reviewItem{Request: d.Request, summary: d.Plan.Summary, digest: d.PlanDigest}
	var body bytes.Buffer
	if err := requestBody(f, d).Render(ctx(c), &body); err != nil {
		return reviewItem{}, err
	}
	if body.Len() <= maxReviewBody {
		item.body, item.routine = body.String(), isRoutine(f, d)
	}
	return item, nil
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
		return s.renderReview(c, who, approval.Errorf(approval.CodeInvalidInput, "No request was selected, so nothing was decided. Tick the box under each one that you mean."))
	case len(picks) > reviewSize:
		return approval.Errorf(approval.CodeLimitExceeded, "Nothing was decided: that is more than the limit of %d requests at a time.", reviewSize)
	}
	var all []failedDecision
	status := http.StatusOK
	for _, pick := range picks {
		id, digest, _ := strings.Cut(pick, ":")
		var refusal error
		if decision == "approve" {
			refusal = s.Service.Approve(ctx(c), who.Session, id, digest, typedReason(c))
		} else {
			refusal = s.Service.Deny(ctx(c), who.Session, id, digest, typedReason(c))
		}
		if refusal == nil {
			continue
		}
		m := failedDecision{ID: id, Summary: "A request"}
		status, m.Why = s.describeError(c, refusal)
		if r, err := s.Service.Peek(ctx(c), who.Person, id); err == nil {
			m.Summary = r.Summary
		}
		all = append(all, m)
	}
	if all == nil {
		return seeOther(c, parseInboxFilter(c).link("/"))
	}
	f := s.frame(c, who)
	f.Notice = "Your decision was not recorded."
	if len(all) < len(picks) {
		f.Notice = fmt.Sprintf("Your decision was recorded for %d of %d requests, and not for the rest.", len(picks)-len(all), len(picks))
	}
	return render(c, status, failedDecisionsPage(f, all))
}
