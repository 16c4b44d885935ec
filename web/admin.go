package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

type admin struct {
	approval.Status
	agents     []string
	connectors []approval.ConnectorHealth
	members    []auth.Member
	// chosen and typed are the agent and the reason from a stop that was refused.
	chosen, typed string
}

func (s site) showAdmin(c echo.Context, who *auth.Session) error {
	return s.renderAdmin(c, who, nil)
}

func (s site) renderAdmin(c echo.Context, who *auth.Session, refusal error) (err error) {
	a := admin{agents: s.Agents, chosen: field(c, "agent"), typed: typedReason(c)}
	if a.Status, a.connectors, err = s.Service.Status(ctx(c), who.Person); err != nil {
		return err
	}
	if a.members, err = s.Accounts.Members(ctx(c), who.Person); err != nil {
		return err
	}
	f, status := s.frame(c, who), http.StatusOK
	if f.Path, f.Stops = "/admin", nil; refusal != nil { // the page shows the stops itself, with their buttons
		status, f.Notice = s.explain(c, refusal)
		f.Notice = "Nothing was changed. " + f.Notice
	}
	return render(c, status, adminPage(f, a))
}

// operated answers one of the admin page's forms.
func (s site) operated(c echo.Context, who *auth.Session, err error) error {
	switch {
	case err == nil:
		return seeOther(c, "/admin")
	case approval.CodeOf(err) == "":
		return err // the store's, after which the change may or may not be saved
	}
	return s.renderAdmin(c, who, err)
}

func (s site) endSessions(c echo.Context, who *auth.Session) error {
	return s.operated(c, who, s.Accounts.SignOutEverywhere(ctx(c), who.Session, field(c, "email")))
}

// condition returns the state whose colour a connector gets, a word or two, and what is behind them.
func condition(h approval.ConnectorHealth) (tone approval.State, words, detail string) {
	switch {
	case h.Off != "":
		return "", "Off", "It is off because " + h.Off + "."
	case h.Down != "":
		return approval.Failed, "Down", "Its actions are unavailable: " + h.Down
	case h.Problem != "":
		return approval.Unknown, "Last call failed", h.Problem
	case h.Called.IsZero():
		return "", "Not called yet", ""
	}
	return approval.Succeeded, "Working", ""
}
