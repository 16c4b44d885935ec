//go:build eval

package tools_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

const seedDays, seedsADay = 40, 250

// seedStore fills the store of a server that has not started with its agent's past requests, and returns its data folder.
func seedStore(s *Server) fs.FS {
	var day atomic.Int64
	began := time.Now().AddDate(-1, 0, 0)
	s.AtTime(func() time.Time { return began.AddDate(0, 0, int(day.Load())) }, func(p OfflineService) {
		// A day's requests are made at once, so that they share commits.
		for ; day.Load() < seedDays && !s.T.Failed(); day.Add(1) {
			var wg sync.WaitGroup
			for i := range seedsADay {
				wg.Go(func() {
					if err := seedInvoice(s.T.Context(), p, int(day.Load())*seedsADay+i); err != nil {
						s.T.Error(err)
					}
				})
			}
			wg.Wait()
		}
		day.Add(1)
		tally, err := p.Tally(s.T.Context(), p.Agent("support-bot"), nil)
		Check(s.T, err)
		Equal(s.T, "requests in the store", tally.Total, 10_000)
	})
	return os.DirFS(filepath.Join(s.Dir, "assent-data"))
}

// seedInvoice N is sent if N is a multiple of 50; the rest are denied, cancelled or left to expire.
func seedInvoice(ctx context.Context, p OfflineService, n int) error {
	bot := p.Agent("support-bot")
	r, err := p.Prepare(ctx, bot, "send_email", fmt.Appendf(nil,
		`{"to": ["customer%05d@example.com"], "subject": "Invoice %05[1]d", "text": "Your invoice is ready."}`, n))
	switch {
	case err != nil:
	case n%50 == 0:
		if err = p.Approve(ctx, p.Session(Ana), r.ID, r.Digest, ""); err == nil {
			_, err = p.Confirm(ctx, bot, r.Token, time.Minute)
		}
	case n%3 == 0:
		err = p.Deny(ctx, p.Session(Ana), r.ID, "", "Not this month.")
	case n%3 == 1:
		_, err = p.Cancel(ctx, bot, r.Token)
	}
	return err
}
