//go:build eval

package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const seedDays, seedsADay = 40, 250

// seed fills the store of a server that has not started with its agent's past requests, and returns the store's file.
func (s *server) seed() string {
	var day atomic.Int64
	began := time.Now().AddDate(-1, 0, 0)
	s.inThePast(func() time.Time { return began.AddDate(0, 0, int(day.Load())) }, func(p past) {
		// A day's requests are made at once, so that they share commits.
		for ; day.Load() < seedDays && !s.t.Failed(); day.Add(1) {
			var wg sync.WaitGroup
			for i := range seedsADay {
				wg.Go(func() {
					if err := p.invoice(s.t.Context(), int(day.Load())*seedsADay+i); err != nil {
						s.t.Error(err)
					}
				})
			}
			wg.Wait()
		}
		day.Add(1)
		tally, err := p.Tally(s.t.Context(), p.agent("support-bot"), nil)
		check(s.t, err)
		equal(s.t, "requests in the store", tally.Total, 10_000)
	})
	return s.read("assent-data/assent.db")
}

// invoice N is sent if N is a multiple of 50; the rest are denied, cancelled or left to expire.
func (p past) invoice(ctx context.Context, n int) error {
	bot := p.agent("support-bot")
	r, err := p.Prepare(ctx, bot, "send_email", fmt.Appendf(nil,
		`{"to": ["customer%05d@example.com"], "subject": "Invoice %05[1]d", "text": "Your invoice is ready."}`, n))
	switch {
	case err != nil:
	case n%50 == 0:
		if err = p.Approve(ctx, p.person(ana), r.ID, r.Digest, ""); err == nil {
			_, err = p.Confirm(ctx, bot, r.Token, time.Minute)
		}
	case n%3 == 0:
		err = p.Deny(ctx, p.person(ana), r.ID, "", "Not this month.")
	case n%3 == 1:
		_, err = p.Cancel(ctx, bot, r.Token)
	}
	return err
}
