package web

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

func (s site) showRequest(c echo.Context, who *auth.Session) error {
	d, err := s.inspect(c, who)
	if err != nil {
		return err
	}
	if d.ShownEntry != d.PlanEntry && d.Erasure == 0 {
		return render(c, http.StatusOK, earlierPlanPage(s.frame(c, who), withoutProgress(d)))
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
	if err := s.reserveMemory(c, who, id); err != nil {
		return approval.Dossier{}, err
	}
	return s.Service.InspectAt(ctx(c), who.Person, id, entry)
}

// withoutProgress returns the dossier without anything that has happened since its plan was made.
func withoutProgress(d approval.Dossier) approval.Dossier {
	r := &approval.Request{
		ID: d.ID, Agent: d.Agent, User: d.User, Action: d.Action, Note: d.Note, RepeatOf: d.RepeatOf, Follows: d.Follows,
		State: approval.Pending, Requirement: d.Plan.Requirement, Steps: make([]approval.Step, len(d.Plan.Steps)),
	}
	d.Snapshot, d.Counted, d.Twins = approval.Snapshot{Request: r, Results: make([]json.RawMessage, len(r.Steps))}, nil, nil
	return d
}

// version returns a string that changes whenever the request does, or whether it is held. An open page polls it.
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
