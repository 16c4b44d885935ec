package web

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// fieldPrefix keeps an argument's name apart from the form's own.
const fieldPrefix = "arg."

func mayEdit(f frame, d approval.Dossier) bool {
	return d.State == approval.Pending && f.Who.MayApprove(d.Request) && len(d.Plan.Editable) > 0
}

// showEdit serves the edit form. It is a page of its own, so that nobody types a new value and then
// approves the old one.
func (s site) showEdit(c echo.Context, who *auth.Session) error {
	d, err := s.inspectAt(c, who, c.Param("id"), approval.Newest)
	if err != nil {
		return err
	}
	f := s.frame(c, who)
	if !mayEdit(f, d) {
		return seeOther(c, approval.RequestPath(d.ID))
	}
	return render(c, http.StatusOK, editPage(f, d))
}

func (s site) edit(c echo.Context, who *auth.Session) error {
	// Only now, so that no stranger can have this much of the server's memory for each connection.
	if err := parseForm(c, maxEditForm); err != nil {
		return err
	}
	id, values := c.Param("id"), map[string]string{}
	for key := range c.Request().PostForm {
		if name, ok := strings.CutPrefix(key, fieldPrefix); ok {
			values[name] = field(c, key)
		}
	}
	refusal := s.Service.Edit(ctx(c), who.Session, id, field(c, "digest"), values)
	if refusal == nil {
		return seeOther(c, approval.RequestPath(id))
	}
	if approval.CodeOf(refusal) == "" {
		return refusal
	}
	d, err := s.inspectAt(c, who, id, approval.Newest)
	if err != nil {
		return err
	}
	f := s.frame(c, who)
	status, _ := s.describeError(c, refusal)
	f.Notice = "Nothing was changed. " + refusal.Error() // its next step is for the agent
	// After somebody else's edit, the typed values would quietly undo it.
	if !mayEdit(f, d) || field(c, "digest") != d.PlanDigest {
		return render(c, status, requestPage(f, d, ""))
	}
	for i, editable := range d.Plan.Editable {
		if typed, ok := values[editable.Name]; ok {
			d.Plan.Editable[i].Value = typed
		}
	}
	return render(c, status, editPage(f, d))
}
