package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a static binary may find no zones on its machine

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
)

type option struct{ value, label string }

var kindOptions = []option{
	{string(approval.Requests), "Requests"},
	{string(approval.Refusals), "Refusals"},
	{string(approval.Accounts), "Sign-ins and accounts"},
	{string(approval.Operations), "Operations"},
}

var stateOptions = func() (all []option) {
	for state, label := range stateLabels {
		all = append(all, option{string(state), label})
	}
	slices.SortFunc(all, func(a, b option) int { return cmp.Compare(a.label, b.label) })
	return all
}()

// logFilter is a filter on the log, parsed from the URL's query.
type logFilter struct {
	approval.Filter
	// query has only the filter's parameters, and none that is empty.
	query url.Values
	zone  *time.Location
}

func parseLogFilter(c echo.Context) (s logFilter, err error) {
	s.query = url.Values{}
	get := func(name string) string {
		if value := strings.TrimSpace(c.QueryParam(name)); value != "" {
			s.query.Set(name, value)
		}
		return s.query.Get(name)
	}
	s.Filter = approval.Filter{
		Kind: approval.Kind(get("kind")), State: approval.State(get("state")), Text: get("q"),
		Action: get("action"), Agent: get("agent"), User: strings.ToLower(get("user")), Approver: strings.ToLower(get("approver")),
	}
	for name, options := range map[string][]option{"kind": kindOptions, "state": stateOptions} {
		if value := get(name); value != "" && !slices.ContainsFunc(options, func(o option) bool { return o.value == value }) {
			var values []string
			for _, o := range options {
				values = append(values, o.value)
			}
			return s, badParameter(name, "one of "+strings.Join(values, ", "))
		}
	}
	s.zone, err = time.LoadLocation(get("tz"))
	if err != nil || s.zone == time.Local {
		return s, badParameter("tz", "a time zone, such as Europe/Berlin")
	}
	// The last day is included.
	for name, bound := range map[string]struct {
		time *time.Time
		days int
	}{"from": {&s.Since, 0}, "to": {&s.Until, 1}} {
		if day, err := time.Parse(time.DateOnly, get(name)); err == nil {
			*bound.time = dayStart(day, bound.days, s.zone)
		} else if get(name) != "" {
			return s, badParameter(name, "a date, such as 2030-01-31")
		}
	}
	return s, nil
}

// dayStart returns when the day begins that is some days after t's date.
func dayStart(t time.Time, days int, zone *time.Location) time.Time {
	start := time.Date(t.Year(), t.Month(), t.Day()+days, 0, 0, 0, 0, zone)
	if start.Hour() > 12 { // summer time skipped midnight
		_, start = start.ZoneBounds()
	}
	return start
}

// link returns a path with the filter, and with more parameters as names and values in turn.
func (s logFilter) link(path string, more ...string) string {
	query := url.Values{}
	for name := range s.query {
		query.Set(name, s.query.Get(name))
	}
	for pair := range slices.Chunk(more, 2) {
		query.Set(pair[0], pair[1])
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// hasFilters reports whether anything but the search text is set.
func (s logFilter) hasFilters() bool { return s.Filter != approval.Filter{Text: s.Text} }
