package web

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// version returns the string that an open page polls. It has four parts, which page.js tells apart by " / ":
//
//   - what changes with the request's state and votes, with its delay, with a stop, and with who can approve it;
//   - the plan's entry, while the request can be approved, by which the page notices an edit;
//   - what changes with the duplicates that the page warns of;
//   - what changes with any entry, such as a comment or a standing confirm, and with the use of its budgets.
func version(d approval.Dossier, stops approval.Stops, reader approval.Person) string {
	state := fmt.Sprint(len(d.Entries))
	if d.State.Unclaimed() {
		state = fmt.Sprintf("%d %s %d %d", d.PlanEntry, d.State, len(d.Votes), len(d.Lapsed))
	}
	if d.Scheduled {
		state += " scheduled"
	}
	if d.Awaits(reader) {
		state += " yours"
	}
	if d.Shortfall != "" {
		state += " short"
	}
	if stops.Holding(d.Agent) != nil {
		state += " held"
	}
	plan := ""
	if d.State == approval.Pending {
		plan = fmt.Sprint("plan ", d.PlanEntry)
	}
	var duplicates []int64
	for _, other := range slices.Concat(d.Twins, d.Similar) {
		duplicates = append(duplicates, slices.Max(other.Entries))
	}
	return fmt.Sprintf("%s / %s / %v / %d %s", state, plan, duplicates, len(d.Entries), budgetsVersion(d.Budgets))
}

func (s site) showVersion(c echo.Context, who *auth.Session) error {
	d, err := s.Service.Poll(ctx(c), who.Person, c.Param("id"))
	if err != nil {
		return err
	}
	stops, err := s.Service.Stops(ctx(c), who.Person)
	if err != nil {
		return err
	}
	return c.String(http.StatusOK, version(d, stops, who.Person))
}
