package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

var periods = []int{7, 30, 90}

// outcomes group the states into as many as a chart can tell apart, from the bottom of a bar up.
var outcomes = []struct {
	class, short, label string
	states              []approval.State
}{
	{"good", "Done", "Succeeded", []approval.State{approval.Succeeded}},
	{"care", "Trouble", "Failed, partly done or unknown", []approval.State{approval.Failed, approval.Partial, approval.Unknown}},
	{"bad", "Denied", "Denied", []approval.State{approval.Denied}},
	{"none", "Lapsed", "Cancelled, expired or stale", []approval.State{approval.Cancelled, approval.Expired, approval.Stale}},
	{"open", "Open", "Still open", []approval.State{approval.Pending, approval.Approved, approval.Running}},
}

type day struct {
	date   string
	start  time.Time
	counts []int // by outcome
	total  int
}

// share is a part of a whole, under a name.
type share struct {
	name, link  string
	part, whole int
}

func (s share) percent() float64 { return 100 * float64(s.part) / float64(max(s.whole, 1)) }

// overview is the data of the overview page.
type overview struct {
	logFilter
	days  []day
	total int
	// waits are the times to a decision, shortest first.
	waits []time.Duration
	// byAction and byAgent count denials among decisions.
	byAction, byAgent map[string]share
	unknown           approval.Page
}

// decidedAt returns when a request was denied or had enough approvals, if it was or had.
func decidedAt(r *approval.Request) (time.Time, bool) {
	if r.Denial != nil {
		return r.Denial.At, true
	}
	if r.State == approval.Pending || len(r.Votes) < max(r.Requirement.Approvals, 1) {
		return time.Time{}, false
	}
	return r.Votes[len(r.Votes)-1].At, true
}

// add counts a request in the overview.
func (o *overview) add(r *approval.Request) {
	i, exact := slices.BinarySearchFunc(o.days, r.Created, func(d day, t time.Time) int { return d.start.Compare(t) })
	if !exact {
		i--
	}
	for outcome := range outcomes {
		if slices.Contains(outcomes[outcome].states, colorState(r)) {
			o.days[i].counts[outcome]++
		}
	}
	o.days[i].total++
	o.total++
	at, decided := decidedAt(r)
	if !decided {
		return
	}
	o.waits = append(o.waits, at.Sub(r.Created))
	count := func(by map[string]share, parameter, name string) {
		s := by[name]
		s.whole++
		if s.whole == 1 {
			s.name, s.link = name, o.link("/log", "from", o.days[0].date, "state", string(approval.Denied), parameter, name)
		}
		if r.Denial != nil {
			s.part++
		}
		by[name] = s
	}
	count(o.byAction, "action", r.Action)
	count(o.byAgent, "agent", r.Agent)
}

func (s site) showOverview(c echo.Context, who *auth.Session) error {
	given, err := parseLogFilter(c)
	if err != nil {
		return err
	}
	length, _ := strconv.Atoi(cmp.Or(c.QueryParam("days"), "30"))
	if !slices.Contains(periods, length) {
		return badParameter("days", "7, 30 or 90")
	}
	o := overview{byAction: map[string]share{}, byAgent: map[string]share{}}
	o.logFilter = given.zoneOnly()
	today := s.Now().In(o.zone)
	for ago := length - 1; ago >= 0; ago-- {
		start := dayStart(today, -ago, o.zone)
		o.days = append(o.days, day{date: start.Format(time.DateOnly), start: start, counts: make([]int, len(outcomes))})
	}
	period := approval.Filter{Kind: approval.Requests, Since: o.days[0].start, Until: dayStart(today, 1, o.zone)}
	err = s.Service.Each(ctx(c), who.Person, period, func(item approval.LogItem) error {
		o.add(item.Request)
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(o.waits)
	o.unknown, err = s.Service.Browse(ctx(c), who.Person, approval.Query{State: approval.Unknown}, approval.Newest, recentSize)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, overviewPage(s.frame(c, who), o))
}

// waitPercentile returns the time within which that percentage of the decisions came.
func (o overview) waitPercentile(percent int) string {
	d := o.waits[(len(o.waits)*percent+99)/100-1]
	if d < time.Minute {
		return strconv.Itoa(int(max(d, 0)/time.Second)) + " s"
	}
	return formatDuration(d)
}

func (o overview) waitShares() (all []share) {
	below := 0
	for _, band := range []struct {
		label string
		until time.Duration
	}{{"Under 1 min", time.Minute}, {"1 to 5 min", 5 * time.Minute}, {"5 to 30 min", 30 * time.Minute}, {"30 min to 4 h", 4 * time.Hour}, {"Over 4 h", 1<<63 - 1}} {
		n, _ := slices.BinarySearch(o.waits, band.until)
		all = append(all, share{name: band.label, part: n - below, whole: len(o.waits)})
		below = n
	}
	return all
}

func highestFirst(by map[string]share) []share {
	return slices.SortedFunc(maps.Values(by), func(a, b share) int {
		return cmp.Or(cmp.Compare(b.percent(), a.percent()), cmp.Compare(a.name, b.name))
	})
}
