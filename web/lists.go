package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

const pageSize, recentSize = 50, 10

type inbox struct {
	Unknown, Pending approval.Page
	Recent           []*approval.Request
}

func (s site) showInbox(c echo.Context, who *auth.Session) error {
	// Each section is paged by the parameter that has its state's name.
	section := func(state approval.State) (approval.Page, error) {
		from, err := cursor(c, string(state))
		if err != nil {
			return approval.Page{}, err
		}
		return s.Service.Browse(ctx(c), who.Person, approval.Query{State: state}, from, pageSize)
	}
	var in inbox
	var err error
	if in.Unknown, err = section(approval.Unknown); err != nil {
		return err
	}
	if in.Pending, err = section(approval.Pending); err != nil {
		return err
	}
	if in.Recent, err = s.Service.Recent(ctx(c), who.Person, approval.Query{}, recentSize); err != nil {
		return err
	}
	return render(c, http.StatusOK, inboxPage(s.frame(c, who), in))
}

func (s site) showLog(c echo.Context, who *auth.Session) error {
	before, err := cursor(c, "before")
	if err != nil {
		return err
	}
	page, err := s.Service.Log(ctx(c), who.Person, before, pageSize)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, logPage(s.frame(c, who), page, min(before, page.Head.N)))
}
