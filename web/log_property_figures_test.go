package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/approval"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// checkOverviews compares the overview of some periods and zones with the records.
func checkOverviews(auditor Person, records []*record) {
	for _, c := range []struct {
		days int
		zone string
	}{{7, "Pacific/Kiritimati"}, {30, "UTC"}, {7, "Asia/Kathmandu"}, {90, "America/Los_Angeles"}} {
		zone, err := time.LoadLocation(c.zone)
		Check(auditor.T, err)
		before := time.Now().In(zone)
		pg := auditor.Open(fmt.Sprintf("/log/overview?days=%d&tz=%s", c.days, c.zone)).Is(http.StatusOK)
		if time.Now().In(zone).Day() != before.Day() {
			continue // midnight has just passed there
		}
		var inPeriod []*record
		for ago, row := range cellTexts(pg, "tr", "td")[1:] {
			date := time.Date(before.Year(), before.Month(), before.Day()-ago, 12, 0, 0, 0, zone).Format(time.DateOnly)
			var counts [5]int
			for _, r := range records {
				if r.id != "" && r.created.In(zone).Format(time.DateOnly) == date {
					counts[overviewColumn[r.state]]++
					inPeriod = append(inPeriod, r)
				}
			}
			Equal(auditor.T, fmt.Sprint(date, " in ", zone), "["+row+"]", fmt.Sprint(counts))
		}
		Equal(auditor.T, "rows of the table", len(cellTexts(pg, "tr", "td")), 1+c.days)
		pg.Is(http.StatusOK, fmt.Sprint("Requests a day ", len(inPeriod), " in all"))
		checkDecisionFigures(pg, slices.DeleteFunc(inPeriod, func(r *record) bool { return r.decided.IsZero() }))
	}
}

var overviewColumn = map[approval.State]int{
	approval.Succeeded: 0,
	approval.Failed:    1, approval.Partial: 1, approval.Unknown: 1,
	approval.Denied:    2,
	approval.Cancelled: 3, approval.Expired: 3, approval.Stale: 3,
	approval.Pending: 4, approval.Approved: 4,
}

// cellTexts returns, for each element with the outer tag, the texts of the elements in it with the inner one.
func cellTexts(pg Page, outer, inner string) (all []string) {
	for _, node := range FindNodes(pg.Root, outer) {
		all = append(all, strings.ReplaceAll(Page{Root: node}.Texts(inner), "|", " "))
	}
	return all
}

func checkDecisionFigures(pg Page, decided []*record) {
	t := pg.T
	// count returns how many of the records have a property, and how many of those pass a test.
	count := func(has, passes func(*record) bool) (part, whole int) {
		for _, r := range decided {
			if has(r) {
				whole++
				if passes(r) {
					part++
				}
			}
		}
		return part, whole
	}
	expectShare := func(name string, has, passes func(*record) bool) {
		part, whole := count(has, passes)
		for item := range strings.SplitSeq(pg.Texts("li"), "|") {
			if strings.HasPrefix(item, name) && strings.HasSuffix(item, fmt.Sprintf("%% %d of %d", part, whole)) {
				return
			}
		}
		t.Fatalf("%s does not have %d of %d in: %s", name, part, whole, pg.Texts("li"))
	}
	every := func(*record) bool { return true }
	denied := func(r *record) bool { return r.state == approval.Denied }
	waited := func(least, most time.Duration) func(*record) bool {
		return func(r *record) bool { return r.decided.Sub(r.created) > least && r.decided.Sub(r.created) <= most }
	}
	for _, name := range []string{"refund", "send_email", "ship", "support-bot", "other-bot"} {
		expectShare(name, func(r *record) bool { return r.action == name || r.agent == name }, denied)
	}
	limits := []time.Duration{-1, time.Minute, 5 * time.Minute, 30 * time.Minute, time.Hour, 4 * time.Hour, 1000 * time.Hour}
	for i, band := range []string{"Up to 1 min", "1 to 5 min", "5 to 30 min", "30 min to 1 h", "1 to 4 h", "Over 4 h"} {
		expectShare(band, every, waited(limits[i], limits[i+1]))
	}

	// Each stated time is true, and one unit less would not be.
	_, sentence, _ := strings.Cut(pg.Text(), "Half came within ")
	sentence, _, _ = strings.Cut(sentence, ".")
	for i, text := range strings.Split(sentence, ", and nine in ten within ") {
		stated, err := time.ParseDuration(strings.NewReplacer(" ", "", "min", "m").Replace(text))
		Check(t, err)
		unit, percent := time.Minute, []int{50, 90}[i]
		if stated <= time.Minute {
			unit = time.Second
		}
		within, all := count(every, waited(-1, stated))
		sooner, _ := count(every, waited(-1, stated-unit))
		if 100*within < percent*all || 100*sooner >= percent*all {
			t.Fatalf("%d%% within %s: %d of %d came within it, and %d within %v less", percent, text, within, all, sooner, unit)
		}
	}
}

// checkCSVs expects the CSV of some searches to have the records that they find, in their zone.
func checkCSVs(auditor Person, filters []testFilter, records []*record) {
	for i, f := range filters {
		if i%7 != 0 {
			continue
		}
		if !f.query().Has("kind") { // or a search for text would find the exports before it
			f = append(testFilter{{url.Values{"kind": {"requests"}}, func(r *record) bool { return r.id != "" }}}, f...)
		}
		query, want := f.query(), f.apply(records)
		if len(want) == 0 {
			continue
		}
		if !query.Has("tz") {
			query.Set("tz", "Australia/Adelaide")
		}
		zone, err := time.LoadLocation(query.Get("tz"))
		Check(auditor.T, err)
		rows := csvRows(auditor.Open("/log?" + query.Encode()).Press("CSV"))
		Equal(auditor.T, "the rows of "+query.Encode(), len(rows), len(want))
		for n, r := range want {
			row, denier := rows[n], ""
			if r.state == approval.Denied {
				denier = r.decisions[len(r.decisions)-1].person
			}
			Equal(auditor.T, fmt.Sprint("row ", n, " of ", query.Encode()),
				[...]string{row["time"], row["request_id"], row["state"], row["action"], row["actor"], row["user"], row["denied_by"], row["erased"]},
				[...]string{r.created.In(zone).Format(time.RFC3339), r.id, string(r.state), r.action, r.agent, r.user, denier, fmt.Sprint(r.erased)})
		}
	}
}
