package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a static binary may find no zones on its machine

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

type option struct{ value, words string }

var kindOptions = []option{
	{string(approval.Requests), "Requests"},
	{string(approval.Refusals), "Refusals"},
	{string(approval.Accounts), "Sign-ins and accounts"},
	{string(approval.Operations), "Operations"},
}

var stateOptions = func() (all []option) {
	for state, words := range stateWords {
		all = append(all, option{string(state), words})
	}
	slices.SortFunc(all, func(a, b option) int { return cmp.Compare(a.words, b.words) })
	return all
}()

// search is a filter on the log, as it stands in the address.
type search struct {
	approval.Filter
	// query has only the filter's parameters, and none that is empty.
	query url.Values
	zone  *time.Location
}

func badAddress(name, expected string) error {
	return approval.Errorf(approval.CodeInvalidInput, "The address is damaged: %s must be %s.", name, expected)
}

func searchOf(c echo.Context) (s search, err error) {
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
			return s, badAddress(name, "one of "+strings.Join(values, ", "))
		}
	}
	if s.zone, err = time.LoadLocation(get("tz")); err != nil || s.zone == time.Local {
		return s, badAddress("tz", "a time zone, such as Europe/Berlin")
	}
	// The last day is included.
	for name, bound := range map[string]struct {
		time *time.Time
		days int
	}{"from": {&s.Since, 0}, "to": {&s.Until, 1}} {
		if day, err := time.Parse(time.DateOnly, get(name)); err == nil {
			*bound.time = dayStart(day, bound.days, s.zone)
		} else if get(name) != "" {
			return s, badAddress(name, "a date, such as 2030-01-31")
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
func (s search) link(path string, more ...string) string {
	query := url.Values{}
	for name := range s.query {
		query.Set(name, s.query.Get(name))
	}
	for pair := range slices.Chunk(more, 2) {
		query.Set(pair[0], pair[1])
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// narrowed reports whether anything but the text is filtered by.
func (s search) narrowed() bool { return s.Filter != approval.Filter{Text: s.Text} }

type logView struct {
	search
	approval.LogPage
	approval.Choices
	paged bool
	key   string
}

func (s site) showLog(c echo.Context, who *auth.Session) (err error) {
	v := logView{key: s.Service.PublicKey()}
	if v.Choices, err = s.Service.Choices(ctx(c), who.Person); err != nil {
		return err
	}
	if v.search, err = searchOf(c); err != nil {
		return err
	}
	before, err := cursor(c, "before")
	if err != nil {
		return err
	}
	if v.LogPage, err = s.Service.Search(ctx(c), who.Person, v.Filter, before, pageSize); err != nil {
		return err
	}
	v.paged = before != approval.Newest
	return render(c, http.StatusOK, logPage(s.frame(c, who), v))
}

func entryPath(index int64) string { return "/log/" + strconv.FormatInt(index, 10) }

func entryIndex(c echo.Context) int64 {
	if index, err := strconv.ParseInt(c.Param("index"), 10, 64); err == nil {
		return index
	}
	return -1
}

func (s site) showEntry(c echo.Context, who *auth.Session) error {
	e, stored, err := s.Service.Entry(ctx(c), who.Person, entryIndex(c))
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, entryPage(s.frame(c, who), e, stored))
}

func (s site) erase(c echo.Context, who *auth.Session) error {
	e, _, err := s.Service.Entry(ctx(c), who.Person, entryIndex(c))
	if err == nil {
		err = s.Service.Erase(ctx(c), who.Session, e.Index, typedReason(c))
	}
	if err != nil {
		return err
	} else if e.Request != "" {
		return seeOther(c, approval.RequestPath(e.Request))
	}
	return seeOther(c, entryPath(e.Index))
}

func (s site) showCheckpoint(c echo.Context) error {
	signed, err := s.Service.Checkpoint(ctx(c))
	if err != nil {
		return err
	}
	return c.String(http.StatusOK, signed)
}

func (s site) showKey(c echo.Context) error {
	return c.String(http.StatusOK, s.Service.PublicKey()+"\n")
}

func (s site) downloadReceipt(c echo.Context, who *auth.Session) error {
	if err := s.reserve(c, who, c.Param("id")); err != nil {
		return err
	}
	receipt, err := s.Service.Receipt(ctx(c), who.Person, c.Param("id"))
	if err != nil {
		return err
	}
	return download(c, "receipt-"+c.Param("id")+".jsonl", receipt)
}
