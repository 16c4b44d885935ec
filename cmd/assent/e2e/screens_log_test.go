//go:build outside

package e2e

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/assent/assent/approval"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// month makes up a support team's work.
type month struct {
	OfflineService
	*rand.Rand
	clock *atomic.Int64
}

func pick[T any](m month, options ...T) T { return options[m.IntN(len(options))] }

// pass lets time go by, more often little than much.
func (m month) pass(most time.Duration) {
	m.clock.Add(int64(math.Pow(most.Seconds(), 0.3+0.7*m.Float64())))
}

func (m month) request(ctx context.Context) error {
	order, bot := fmt.Sprint("A-", 1000+m.IntN(9000)), m.Agent("support-bot")
	action, arguments := "refund", fmt.Sprintf(`{"order": %q, "amount": "%.2f"}`, order, math.Pow(7000, 0.2+0.8*m.Float64()))
	switch roll := m.IntN(100); {
	case roll < 50:
		action, arguments = "send_email", fmt.Sprintf(`{"to": ["%s@example.com"], "subject": "%s %s", "text": "Thank you for your patience."}`,
			pick(m, "ada", "grace", "alan", "edsger", "barbara", "ken"), pick(m, "Your order", "Invoice for", "A delay to", "Return label for"), order)
		bot = pick(m, bot, m.Agent("other-bot"))
	case roll < 58:
		action, arguments = "call_shop", fmt.Sprintf(`{"method": "POST", "path": %q, "json": {"order": %q}}`, pick(m, "/holds", "/holds", "/holds", "/holds", "/refuse", "/break"), order)
	}
	r, err := m.Prepare(ctx, bot, action, []byte(arguments))
	if approval.CodeOf(err) == approval.CodeRefused {
		return nil
	} else if err != nil || m.IntN(25) == 0 {
		return err // left to expire
	}
	m.pass(40 * time.Minute)
	if m.IntN(map[string]int{"refund": 6, "send_email": 15, "call_shop": 9}[action]) == 0 {
		return m.Deny(ctx, m.Session(pick(m, Lee, Kim)), r.ID, "", pick(m, "The parcel was signed for.", "We did this last week."))
	}
	for _, email := range []string{pick(m, Lee, Kim), Lee, Kim, Joe} {
		if r, err = m.Get(ctx, bot, r.ID); err == nil && r.State == approval.Pending {
			err = m.Approve(ctx, m.Session(email), r.ID, r.Digest, "")
		}
		if err != nil {
			return err
		}
	}
	_, err = m.Confirm(ctx, bot, r.Token, 0)
	return err
}

func workForAMonth(s *Server) {
	var clock atomic.Int64
	end := time.Now()
	s.AtTime(func() time.Time { return time.Unix(clock.Load(), 0) }, func(p OfflineService) {
		m := month{p, rand.New(rand.NewPCG(1, 2)), &clock}
		for day := end.Add(-30*24*time.Hour - 6*time.Hour); day.Before(end); day = day.Add(24 * time.Hour) {
			clock.Store(day.Unix())
			Check(s.T, p.Ledger.Record(s.T.Context(), approval.Event{Type: approval.EventSignedIn, Actor: p.Session(Kim).Actor(), Detail: approval.Detail{Method: "password"}}))
			requests := 12 + m.IntN(14)
			if weekday := day.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
				requests /= 3
			}
			for i := 0; i < requests && clock.Load() < end.Add(-time.Hour).Unix(); i++ {
				m.pass(30 * time.Minute)
				Check(s.T, m.request(s.T.Context()))
			}
		}
	})
}

func TestEveryPageOfAMonthsLogFitsItsScreen(t *testing.T) {
	s := InstallTeam(t)
	workForAMonth(s)
	b, admin := newBrowser(t), s.Start().Person(Root)
	firstOf := func(query string) string {
		return Attr(FindNodes(FindNodes(admin.Open("/log?"+query).Root, "tbody")[0], "a")[0], "href")
	}
	erased := firstOf("state=denied")
	admin.Open(erased).Press("Erase for good", "reason", "Privacy ticket 81")
	pages := map[string][2]string{
		"month":    {"/log", "Older"},
		"search":   {"/log?q=ada@example.com&decision=approved&approver=" + Kim + "&tz=Europe/Berlin&from=2020-01-01", "Search for exactly"},
		"mistake":  {"/log?from=31.01.2030", "This must be a date"},
		"overview": {"/log/overview", "Outcome unknown"},
		"history":  {firstOf("approver=" + Joe), "History"},
		"refusal":  {firstOf("kind=refusals"), "Refunds stop"},
		"config":   {firstOf("kind=operations"), "people." + Root},
		"erased":   {erased, "erased"},
	}
	awkward := fmt.Sprintf(`{"order": "%s\u202e 注文", "amount": "900.00"}`, strings.Repeat("W", 120))
	edited := s.Agent(BotKey).Prepare("refund", awkward)
	lee := s.Person(Lee)
	lee.Approve(edited)
	EditRequest(lee, edited, "arg.amount", "800.00").Is(http.StatusOK)

	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	Check(t, err)
	b.useSession(admin)
	b.open(s.URL) // any page tells the server the browser's time zone
	b.searchOnANarrowScreen(s)
	for name, page := range pages {
		b.open(s.URL + page[0])
		b.sees(page[1])
		b.look("log-" + name)
	}
	s.Verified()
}

// searchOnANarrowScreen uses the log's form in a browser in Tokyo that is 320 px wide.
func (b browser) searchOnANarrowScreen(s *Server) {
	b.do(chromedp.EmulateViewport(320, 640))
	b.open(s.URL + "/log")
	b.sees("times are in Asia/Tokyo")
	b.fill("q", "edited")
	b.enter("[name=q]")
	b.sees("1 result")
	Equal(b.t, "the query", b.script(`location.search`), "?q=edited&tz=Asia%2FTokyo")
	b.back()
	b.sees("Older")
	widest := b.script(`document.querySelector("details").open = true, "" + document.documentElement.scrollWidth`)
	Equal(b.t, "the page's width", widest, "320")
}
