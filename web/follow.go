package web

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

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
