package web_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// BenchmarkOverview loads the overview, and the list of a person's decisions, on logs of two sizes. All of a log
// is in the overview's 30 days. Give it -benchtime 200x, since each turn of one case adds a request.
func BenchmarkOverview(b *testing.B) {
	const waves = 100
	for _, entries := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			var elapsed atomic.Int64
			start, requests := time.Now(), entries/2
			s := NewSite(b, benchConfig, func() time.Time { return start.Add(time.Duration(elapsed.Load())) })
			decide := func(number int) {
				r := prepareNumbered(b, s, "send_email", number)
				elapsed.Add(int64(28*24*time.Hour) / int64(requests))
				s.Check(s.Deny(b.Context(), s.Session(Lee), r.ID, "", ""))
			}
			for wave := range waves { // so that no request waits long enough to expire
				inParallel(wave*requests/waves, (wave+1)*requests/waves, decide)
			}
			auditor, approver := s.SignIn(Raj), s.SignIn(Lee)
			want := fmt.Sprintf("%d of %d", requests, requests)
			began := time.Now()
			expectPage(b, auditor("/log/overview"), want)
			firstLoad := time.Since(began)

			b.Run("overview", func(b *testing.B) {
				for b.Loop() {
					expectPage(b, auditor("/log/overview"), want)
				}
				b.ReportMetric(float64(firstLoad.Milliseconds()), "ms-after-start")
			})
			b.Run("decided", func(b *testing.B) {
				for b.Loop() {
					expectPage(b, approver("/decided"), "Earlier")
				}
			})
			next := requests
			b.Run("overview-arriving", func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					prepareNumbered(b, s, "send_email", next)
					next++
					b.StartTimer()
					expectPage(b, auditor("/log/overview"), want)
				}
			})
		})
	}
}
