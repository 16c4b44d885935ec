package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/web/auth"
)

const (
	failedNoticesPath = "/log/notifications"
	// failedNoticesSize is how many rows each list on that page has.
	failedNoticesSize = 25
)

func (s site) showFailedNotices(c echo.Context, who *auth.Session) error {
	from, err := cursor(c, "before")
	if err != nil {
		return err
	}
	page, err := s.Service.FailedNotices(ctx(c), who.Person, from, failedNoticesSize)
	if err != nil {
		return err
	}
	filter, err := parseLogFilter(c)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, failedNoticesPage(s.frame(c, who), filter.zoneOnly(), page, c.QueryParam("before") != ""))
}
