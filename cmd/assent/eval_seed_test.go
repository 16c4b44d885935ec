//go:build eval

package main

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assent/assent/approval"
)

const seedDays, seedsADay = 40, 250

// seed fills the store of a server that has not started with its agent's past requests, and returns
// the store's file. Invoice N was sent if N is a multiple of 50; the rest were denied, cancelled or
// left to expire.
func (s *server) seed() string {
	c, err := loadConfig(configPath(filepath.Join(s.dir, "assent.yaml")))
	check(s.t, err)
	catalog, err := s.loadCatalog()
	check(s.t, err)
	store, err := openStore(c.Data)
	check(s.t, err)

	var day atomic.Int64
	began, ledger := time.Now().AddDate(-1, 0, 0), newLedger(store, slog.New(slog.DiscardHandler))
	ledger.Now = func() time.Time { return began.AddDate(0, 0, int(day.Load())) }
	service := approval.NewService(approval.Config{Ledger: ledger, Actions: catalog, People: c.People, Limits: c.Limits, Expiry: c.Expiry})
	ctx, bot, approver := s.t.Context(), c.Agents["support-bot"].Agent("support-bot"), approval.Session{Person: c.People[ana]}

	ask := func(n int) error {
		r, err := service.Prepare(ctx, bot, "send_email", fmt.Appendf(nil,
			`{"to": ["customer%05d@example.com"], "subject": "Invoice %05[1]d", "text": "Your invoice is ready."}`, n))
		switch {
		case err != nil:
		case n%50 == 0:
			if err = service.Approve(ctx, approver, r.ID, r.Digest, ""); err == nil {
				_, err = service.Confirm(ctx, bot, r.Token, time.Minute)
			}
		case n%3 == 0:
			err = service.Deny(ctx, approver, r.ID, "Not this month.")
		case n%3 == 1:
			_, err = service.Cancel(ctx, bot, r.Token)
		}
		return err
	}
	// A day's requests are made at once, so that they share commits.
	for ; day.Load() < seedDays && !s.t.Failed(); day.Add(1) {
		var wg sync.WaitGroup
		for i := range seedsADay {
			wg.Go(func() {
				if err := ask(int(day.Load())*seedsADay + i); err != nil {
					s.t.Error(err)
				}
			})
		}
		wg.Wait()
	}
	day.Add(1)
	tally, err := service.Tally(ctx, bot, nil)
	check(s.t, err)
	equal(s.t, "requests in the store", tally.Total, 10_000)
	service.Stop()
	check(s.t, store.Close())
	return s.read("assent-data/assent.db")
}
