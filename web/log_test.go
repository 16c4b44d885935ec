package web_test

import (
	"net/http"
	"testing"
	"time"

	"golang.org/x/net/html"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// nodeWith returns the page's first element with that tag and attribute.
func nodeWith(pg Page, tag, attribute, value string) *html.Node {
	pg.T.Helper()
	for _, n := range FindNodes(pg.Root, tag) {
		if Attr(n, attribute) == value {
			return n
		}
	}
	pg.T.Fatalf("no %s with %s=%q in: %s", tag, attribute, value, pg.Source)
	return nil
}

func TestAMistakeInAFilterIsShownBesideItsField(t *testing.T) {
	auditor := Running(t).Person(Raj)
	for _, c := range []struct{ others, name, typed, says string }{
		{"", "from", "31.01.2030", "a date, such as"},
		{"", "to", "2030-02-30", "a date, such as"},
		{"", "to", "0030-01-31", "a date, such as"},
		{"&from=2030-02-01", "to", "2030-01-31", "the first day or a later one"},
		{"&from=2030-02-01", "tz", "Mars", "a time zone"},
		{"", "tz", "Local", "a time zone"},
	} {
		query := "?q=parcel&" + c.name + "=" + c.typed + c.others
		pg := auditor.Open("/log" + query).Is(http.StatusBadRequest)
		field := nodeWith(pg, "input", "aria-invalid", "true")
		Equal(t, "the marked field", Attr(field, "name")+"="+Attr(field, "value"), c.name+"="+c.typed)
		Contains(t, nodeWith(pg, "p", "id", Attr(field, "aria-describedby")).FirstChild.Data, c.says)
		Equal(t, "the search", Attr(nodeWith(pg, "input", "name", "q"), "value"), "parcel")
		Lacks(t, pg.Text(), "Nothing matches", "Export all")
		auditor.Open("/log/overview"+query).Is(http.StatusBadRequest, c.says)
	}
}

func TestTheLogKeepsToOneTimeZone(t *testing.T) {
	s := Install(t)
	s.AtTime(func() time.Time { return time.Date(2020, 1, 31, 20, 30, 0, 0, time.UTC) }, func(p OfflineService) {
		_, err := p.Prepare(t.Context(), p.Agent("support-bot"), "send_email", []byte(AMail))
		Check(t, err)
	})
	auditor := s.Start().Person(Raj)
	const inUTC, inTokyo, inDenver = "31 Jan 2020, 20:30:00", "1 Feb 2020, 05:30:00", "31 Jan 2020, 13:30:00"
	for _, c := range []struct{ browser, query, zone, shown string }{
		{"Asia/Tokyo", "", "Asia/Tokyo", inTokyo},
		{"Asia/Tokyo", "?tz=America/Denver", "America/Denver", inDenver},
		{"Asia/Tokyo", "?from=2020-01-31&to=2020-01-31", "UTC", inUTC},
		{"UTC", "?from=2020-02-01&to=2020-02-01&tz=Asia/Tokyo", "Asia/Tokyo", inTokyo},
		{"Etc/Unknown", "", "UTC", inUTC},
	} {
		pg := auditor.Send(http.MethodGet, "/log"+c.query, nil, "Cookie", "assent-zone="+c.browser).Is(http.StatusOK, "are in "+c.zone, c.shown)
		pg.Follow("Overview").Is(http.StatusOK, "are in "+c.zone).Follow("7 days").Follow("Search").Is(http.StatusOK, c.shown)
		export, _ := pg.Form("CSV")
		address, err := pg.URL.Parse(export)
		Check(t, err)
		Equal(t, "the export's zone", address.Query().Get("tz"), c.zone)
	}
}
