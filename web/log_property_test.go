package web_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/approval"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

var historySeed = flag.Uint64("history-seed", 1, "the seed of the log's history, and of the searches in it")

func TestTheLogAgreesWithItsHistory(t *testing.T) { checkHistory(InstallTeam(t)) }

// checkHistory gives a team's server a history, and compares what the server says of it with the history's records.
func checkHistory(s *Server) {
	records := makeHistory(s, *historySeed)
	auditor := s.Start().Person(Raj)
	random := rand.New(rand.NewPCG(*historySeed, 0))
	filters := testFilters(s.T, random, records)
	for _, f := range filters {
		checkSearch(auditor, f, f.apply(records))
	}
	checkLists(s.Agent(BotKey), random, records)
	checkRows(auditor, records)
	checkOverviews(auditor, records)
	checkCSVs(auditor, filters, records)
}

// A criterion is a part of a search's address, and the same test of a record.
type criterion struct {
	query url.Values
	holds func(*record) bool
}

// testFilter is some criteria that must all hold.
type testFilter []criterion

func (f testFilter) query() url.Values {
	query := url.Values{}
	for _, c := range f {
		for name := range c.query {
			query.Set(name, c.query.Get(name))
		}
	}
	return query
}

// apply returns the records that pass, newest first.
func (f testFilter) apply(records []*record) (passed []*record) {
	for _, r := range slices.Backward(records) {
		if !slices.ContainsFunc(f, func(c criterion) bool { return !c.holds(r) }) {
			passed = append(passed, r)
		}
	}
	return passed
}

// testFilters returns each criterion alone, and then random ones together. None finds an entry without a record.
func testFilters(t *testing.T, random *rand.Rand, records []*record) (filters []testFilter) {
	kinds := []criterion{
		{url.Values{"kind": {"requests"}}, func(r *record) bool { return r.id != "" }},
		{url.Values{"kind": {"refusals"}}, func(r *record) bool { return r.id == "" }},
	}
	groups := [][]criterion{
		fieldCriteria("state", records, func(r *record) string { return string(r.state) }),
		fieldCriteria("action", records, func(r *record) string { return r.action }),
		fieldCriteria("agent", records, func(r *record) string { return r.agent }),
		fieldCriteria("user", records, func(r *record) string { return r.user }),
		decisionCriteria(), textCriteria(), kinds,
	}
	for _, c := range slices.Concat(groups...) {
		filters = append(filters, testFilter{c})
	}
	for range 15 {
		filters = append(filters, testFilter{kinds[0], dateCriterion(t, random, records)})
	}
	for range 50 {
		// Criteria that one record meets, so that few searches are empty.
		f, r := testFilter{}, oneOf(random, records...)
		for _, i := range random.Perm(len(groups))[:2+random.IntN(3)] {
			if met := slices.DeleteFunc(slices.Clone(groups[i]), func(c criterion) bool { return !c.holds(r) }); len(met) > 0 {
				f = append(f, oneOf(random, met...))
			} else {
				f = append(f, oneOf(random, groups[i]...))
			}
		}
		if random.IntN(3) == 0 {
			f = append(f, dateCriterion(t, random, records))
		}
		filters = append(filters, f)
	}
	return filters
}

// fieldCriteria returns a criterion for each value that the records have in a field.
func fieldCriteria(name string, records []*record, field func(*record) string) (all []criterion) {
	seen := map[string]bool{"": true}
	for _, r := range records {
		if value := field(r); !seen[value] {
			seen[value] = true
			all = append(all, criterion{url.Values{name: {value}}, func(r *record) bool { return field(r) == value }})
		}
	}
	return all
}

// has reports whether somebody made a decision on the record. An empty kind or person stands for any.
func (r *record) has(kind approval.EventType, person string) bool {
	return slices.ContainsFunc(r.decisions, func(d decision) bool { return d == decision{cmp.Or(kind, d.kind), cmp.Or(person, d.person)} })
}

func decisionCriteria() (all []criterion) {
	for _, kind := range []approval.EventType{"", approval.EventApproved, approval.EventDenied, approval.EventEdited, approval.EventSettled} {
		for _, person := range []string{"", Lee, Kim, Root, eve} {
			all = append(all, criterion{url.Values{"decision": {string(kind)}, "approver": {person}}, func(r *record) bool { return r.has(kind, person) }})
		}
	}
	return all[1:] // the first is no filter
}

func textCriteria() (all []criterion) {
	add := func(text string, holds func(*record) bool) {
		all = append(all, criterion{url.Values{"q": {text}}, holds})
	}
	for _, text := range slices.Concat(customers, orders) {
		add(text, func(r *record) bool { return !r.erased && strings.Contains(r.customer+" "+r.order, text) })
		add(`"`+strings.ToUpper(text)+`"`, func(r *record) bool { return !r.erased && (r.customer == text || r.order == text) })
	}
	add("Denied", func(r *record) bool { return r.state == approval.Denied })
	add("partly done", func(r *record) bool { return r.state == approval.Partial })
	add("edited", func(r *record) bool { return r.has(approval.EventEdited, "") })
	add("ship erased", func(r *record) bool { return r.erased && r.action == "ship" })
	add(`expired "W-12" bob@`, func(r *record) bool {
		return r.state == approval.Expired && r.order == "W-12" && r.customer == "bob@example.org"
	})
	return all
}

// dateCriterion returns a first day, a last day or both, in some zone.
func dateCriterion(t *testing.T, random *rand.Rand, records []*record) criterion {
	zone, err := time.LoadLocation(oneOf(random, "UTC", "Pacific/Kiritimati", "Asia/Kathmandu", "America/Los_Angeles"))
	Check(t, err)
	date := func(r *record) string { return r.created.In(zone).Format(time.DateOnly) }
	days := []string{date(oneOf(random, records...)), date(oneOf(random, records...))}
	slices.Sort(days)
	if open := random.IntN(4); open < len(days) {
		days[open] = ""
	}
	return criterion{
		url.Values{"from": {days[0]}, "to": {days[1]}, "tz": {zone.String()}},
		func(r *record) bool { return days[0] <= date(r) && date(r) <= cmp.Or(days[1], date(r)) },
	}
}

// checkSearch pages through a search and back again, and expects the records.
func checkSearch(auditor Person, f testFilter, want []*record) {
	t, address := auditor.T, "/log?"+f.query().Encode()
	pg := auditor.Open(address).Is(http.StatusOK)
	if len(want) == 0 {
		pg.Is(http.StatusOK, "Nothing matches")
		return
	}
	var links []string
	for _, r := range want {
		links = append(links, r.link)
	}
	pages := slices.Collect(slices.Chunk(links, 50))
	expect := func(n int) {
		Equal(t, fmt.Sprint("page ", n, " of ", address), fmt.Sprint(rowLinks(pg)), fmt.Sprint(pages[n]))
		Equal(t, "the count of "+address, strings.Fields(pg.Texts("h2"))[0], fmt.Sprint(len(want)))
		offers := func(rel string) bool { return strings.Contains(pg.Source, `rel="`+rel+`"`) }
		Equal(t, "whether there are newer and older pages of "+address, [2]bool{offers("prev"), offers("next")}, [2]bool{n > 0, n < len(pages)-1})
	}
	expect(0)
	for n := 1; n < len(pages); n++ {
		pg = pg.Follow("Older")
		expect(n)
	}
	for n := len(pages) - 2; n >= 0; n-- {
		pg = pg.Follow("Newer")
		expect(n)
	}
}

// checkLists expects list_requests to find what the log does, among the agent's own requests.
func checkLists(bot Agent, random *rand.Rand, records []*record) {
	own := criterion{holds: func(r *record) bool { return r.id != "" && r.agent == "support-bot" }}
	for _, text := range append(textCriteria(), slices.Repeat([]criterion{own}, 20)...) {
		// Half of the bounds are among the recent records, which are seconds apart.
		bound := func() time.Time {
			return oneOf(random, oneOf(random, records, records[len(records)-20:])...).created.Add(oneOf(random, 0, time.Nanosecond, time.Second))
		}
		bounds := []time.Time{bound(), bound()}
		slices.SortFunc(bounds, time.Time.Compare)
		period := criterion{holds: func(r *record) bool { return !r.created.Before(bounds[0]) && r.created.Before(bounds[1]) }}
		arguments := fmt.Sprintf(`"text": %q, "since": %q, "until": %q, "limit": 40`,
			text.query.Get("q"), bounds[0].Format(time.RFC3339Nano), bounds[1].Format(time.RFC3339Nano))
		var got, want []string
		for _, r := range (testFilter{own, text, period}).apply(records) {
			want = append(want, r.id)
		}
		for cursor, more := "", true; more; {
			var page struct {
				Requests []struct {
					ID string `json:"request_id"`
				}
				Total int
				Next  string `json:"next_cursor"`
			}
			Check(bot.T, json.Unmarshal(bot.Call("list_requests", fmt.Sprintf(`{%s, "cursor": %q}`, arguments, cursor)).Result, &page))
			Equal(bot.T, "the total of "+arguments, page.Total, len(want))
			for _, r := range page.Requests {
				got = append(got, r.ID)
			}
			cursor, more = page.Next, page.Next != ""
		}
		Equal(bot.T, arguments, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// checkRows expects each request's row to show its record, and everybody who decided to be in the menu.
func checkRows(auditor Person, records []*record) {
	t, pg := auditor.T, auditor.Open("/log?kind=requests")
	var people []string
	for _, option := range FindNodes(nodeWith(pg, "select", "name", "approver"), "option") {
		people = append(people, option.FirstChild.Data)
	}
	Equal(t, "the people in the menu", fmt.Sprint(people), fmt.Sprint([]string{"All", Ana, eve, Joe, Kim, Lee, Root}))

	rows, searched := allRows(pg), map[string]bool{}
	for i, r := range (testFilter{{holds: func(r *record) bool { return r.id != "" }}}).apply(records) {
		row := rows[i]
		Equal(t, "when, the agent and for whom", row.when+row.agent+row.user, r.created.UTC().Format("2 Jan 2006, 15:04:05")+r.agent+r.user)
		lastEdit := slices.IndexFunc(r.decisions, func(d decision) bool { return d.kind == approval.EventEdited })
		var want []string
		for n, d := range r.decisions {
			if slices.Contains(r.decisions[n+1:], d) {
				continue
			}
			want = append(want, fmt.Sprint(d.kind, " by ", d.person))
			if n < lastEdit {
				want = append(want, "(no longer counts)")
			}
		}
		Equal(t, "who decided "+r.link, strings.ToLower(row.decisions), strings.Join(want, " "))
		if sort := fmt.Sprint(r.action, r.state, r.erased); !searched[sort] {
			searched[sort] = true
			checkWordsFind(auditor, row)
		}
	}
}
