//go:build outside

package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/approval"
)

// month makes up a support team's work.
type month struct {
	past
	*rand.Rand
	clock *atomic.Int64
}

func pick[T any](m month, options ...T) T { return options[m.IntN(len(options))] }

// pass lets time go by, more often little than much.
func (m month) pass(most time.Duration) {
	m.clock.Add(int64(math.Pow(most.Seconds(), 0.3+0.7*m.Float64())))
}

func (m month) request(ctx context.Context) error {
	order, bot := fmt.Sprint("A-", 1000+m.IntN(9000)), m.agent("support-bot")
	action, arguments := "refund", fmt.Sprintf(`{"order": %q, "amount": "%.2f"}`, order, math.Pow(7000, 0.2+0.8*m.Float64()))
	switch roll := m.IntN(100); {
	case roll < 50:
		action, arguments = "send_email", fmt.Sprintf(`{"to": ["%s@example.com"], "subject": "%s %s", "text": "Thank you for your patience."}`,
			pick(m, "ada", "grace", "alan", "edsger", "barbara", "ken"), pick(m, "Your order", "Invoice for", "A delay to", "Return label for"), order)
		bot = pick(m, bot, m.agent("other-bot"))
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
		return m.Deny(ctx, m.person(pick(m, lee, kim)), r.ID, "", pick(m, "The parcel was signed for.", "We did this last week."))
	}
	for _, email := range []string{pick(m, lee, kim), lee, kim, joe} {
		if r, err = m.Get(ctx, bot, r.ID); err == nil && r.State == approval.Pending {
			err = m.Approve(ctx, m.person(email), r.ID, r.Digest, "")
		}
		if err != nil {
			return err
		}
	}
	_, err = m.Confirm(ctx, bot, r.Token, 0)
	return err
}

func (s *server) workForAMonth() {
	var clock atomic.Int64
	end := time.Now()
	s.inThePast(func() time.Time { return time.Unix(clock.Load(), 0) }, func(p past) {
		m := month{p, rand.New(rand.NewPCG(1, 2)), &clock}
		for day := end.Add(-30*24*time.Hour - 6*time.Hour); day.Before(end); day = day.Add(24 * time.Hour) {
			clock.Store(day.Unix())
			check(s.t, p.ledger.Record(s.t.Context(), approval.Event{Type: approval.EventSignedIn, Actor: p.person(kim).Actor(), Detail: approval.Detail{Method: "password"}}))
			requests := 12 + m.IntN(14)
			if weekday := day.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
				requests /= 3
			}
			for i := 0; i < requests && clock.Load() < end.Add(-time.Hour).Unix(); i++ {
				m.pass(30 * time.Minute)
				check(s.t, m.request(s.t.Context()))
			}
		}
	})
}

func TestEveryPageOfAMonthsLogFitsItsScreen(t *testing.T) {
	s := installTeam(t)
	s.workForAMonth()
	b, admin := newBrowser(t), s.start().person(root)
	firstOf := func(query, prefix string) string {
		_, rest, _ := strings.Cut(admin.open("/log?"+query).source, `<li><a href="`+prefix)
		id, _, _ := strings.Cut(rest, `"`)
		return prefix + id
	}
	erased := firstOf("state=denied", "/r/")
	admin.open(erased).press("Erase for good", "reason", "Privacy ticket 81")
	pages := map[string][2]string{
		"month":    {"/log?kind=requests", "Older"},
		"filtered": {"/log?action=refund&state=succeeded&approver=" + joe + "&q=EUR", "Export all"},
		"overview": {"/log/overview", "Outcome unknown"},
		"history":  {firstOf("approver="+joe, "/r/"), "History"},
		"refusal":  {firstOf("kind=refusals", "/log/"), "Refunds stop"},
		"config":   {firstOf("kind=operations", "/log/"), "people." + root},
		"erased":   {erased, "erased"},
	}
	b.accept(s.invite(root))
	for name, page := range pages {
		b.open(s.url + page[0])
		b.sees(page[1])
		b.look("log-" + name)
	}
	s.verified()
}
