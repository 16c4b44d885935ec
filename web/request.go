package web

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

func (s site) showRequest(c echo.Context, who *auth.Session) error {
	d, err := s.inspect(c, who)
	if err != nil {
		return err
	} else if d.ShownEntry != d.PlanEntry && d.Erasure == 0 {
		return render(c, http.StatusOK, earlierPage(s.frame(c, who), asProposed(d)))
	}
	return render(c, http.StatusOK, requestPage(s.frame(c, who), d, ""))
}

// inspect returns the request in the address, with the plan that it had at the entry named there, if any.
func (s site) inspect(c echo.Context, who *auth.Session) (approval.Dossier, error) {
	entry, err := cursor(c, "plan")
	if err != nil {
		return approval.Dossier{}, err
	}
	return s.inspectAt(c, who, c.Param("id"), entry)
}

// inspectAt returns a request with the plan that it had at an entry, once there is memory for it.
func (s site) inspectAt(c echo.Context, who *auth.Session, id string, entry int64) (approval.Dossier, error) {
	if err := s.reserve(c, who, id); err != nil {
		return approval.Dossier{}, err
	}
	return s.Service.InspectAt(ctx(c), who.Person, id, entry)
}

// asProposed leaves out all that has happened to a request since its plan was made.
func asProposed(d approval.Dossier) approval.Dossier {
	r := &approval.Request{
		ID: d.ID, Agent: d.Agent, User: d.User, Action: d.Action, Note: d.Note, RepeatOf: d.RepeatOf, Follows: d.Follows,
		State: approval.Pending, Requirement: d.Plan.Requirement, Steps: make([]approval.Step, len(d.Plan.Steps)),
	}
	d.Snapshot, d.Counted, d.Twins = approval.Snapshot{Request: r, Results: make([]json.RawMessage, len(r.Steps))}, nil, nil
	return d
}

// version changes whenever the request does, or whether it is held. An open page polls it.
// While the request can be approved it ends with the plan's entry, by which that page notices an edit.
func version(r *approval.Request, stops approval.Stops) string {
	v := strconv.Itoa(len(r.Entries))
	if stops.Holding(r.Agent) != nil {
		v += " held"
	}
	if r.State == approval.Pending {
		v += " plan " + strconv.FormatInt(r.PlanEntry, 10)
	}
	return v
}

func (s site) showVersion(c echo.Context, who *auth.Session) error {
	r, err := s.Service.Peek(ctx(c), who.Person, c.Param("id"))
	if err != nil {
		return err
	}
	stops, err := s.Service.Stops(ctx(c), who.Person)
	if err != nil {
		return err
	}
	return c.String(http.StatusOK, version(r, stops))
}

func typedReason(c echo.Context) string {
	return strings.TrimSpace(strings.ReplaceAll(field(c, "reason"), "\r\n", "\n"))
}

func (s site) decide(c echo.Context, who *auth.Session) error {
	id := c.Param("id")
	reason := typedReason(c)
	var refusal error
	switch decision := field(c, "decision"); decision {
	case "approve":
		refusal = s.Service.Approve(ctx(c), who.Session, id, field(c, "digest"), reason)
	case "deny":
		refusal = s.Service.Deny(ctx(c), who.Session, id, field(c, "digest"), reason)
	case "happened", "did_not_happen":
		step, _ := strconv.Atoi(field(c, "step"))
		refusal = s.Service.Settle(ctx(c), who.Session, id, step, decision == "happened", reason)
	default:
		refusal = approval.Errorf(approval.CodeInvalidInput, "The form named no decision.")
	}
	return s.decided(c, who, id, reason, refusal)
}

// decided answers a decision, which was recorded unless there is a refusal.
func (s site) decided(c echo.Context, who *auth.Session, id, typed string, refusal error) error {
	if refusal == nil {
		return seeOther(c, approval.RequestPath(id))
	}
	if approval.CodeOf(refusal) == "" {
		return refusal // the store's, after which the decision may or may not be saved
	}
	// Show the request as it now stands, with what the person typed.
	d, err := s.inspectAt(c, who, id, approval.Newest)
	if err != nil {
		return err
	}
	f := s.frame(c, who)
	status, message := s.explain(c, refusal)
	if approval.CodeOf(refusal) == approval.CodeRefused {
		message = "The request had already moved on, as shown below."
	}
	f.Notice = "Your decision was not recorded. " + message
	return render(c, status, requestPage(f, d, typed))
}
