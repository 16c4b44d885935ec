package approval_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
	"github.com/assent/assent/approval/verify"
	"github.com/assent/assent/store/bolt"
)

const (
	benchPage = 50
	// rareRequests are the oldest, and the only ones that the filters find: the worst case for a scan.
	rareRequests = 2 * benchPage
)

// bigLog runs requests, a minute apart, until the log has about that many entries.
func bigLog(b *testing.B, entries int) (h *harness, began time.Time) {
	store, err := bolt.Open(filepath.Join(b.TempDir(), "db"))
	h = &harness{t: b, store: &faultyStore{Store: store}, limits: Limits{OpenRequests: 1000, PreparesPerMinute: 1 << 30}, spareDisk: ampleDisk}
	h.must(err)
	b.Cleanup(func() { store.Close() })
	h.start()
	began = h.now().Truncate(time.Minute)
	lee := Session{Person: Person{Email: "lee@example.com", Roles: []Role{Approver}}}
	for i := range rareRequests {
		s, err := h.Prepare(b.Context(), Agent{Name: "rare", User: "kim@example.com", Actions: []string{"*"}}, "rare", fmt.Append(nil, "needle-", i))
		h.must(err)
		h.must(h.Deny(b.Context(), lee, s.ID, "", ""))
	}
	const wave = 200
	for done := rareRequests / 2; done < entries/4; done += wave {
		h.moveClock(wave * time.Minute)
		var wg sync.WaitGroup
		for i := done; i < min(done+wave, entries/4); i++ {
			wg.Go(func() {
				h.run(fmt.Sprintf("refund/order-%07d/12.50-EUR/customer-%d@example.com/the-parcel-arrived-broken", i, i))
			})
		}
		wg.Wait()
		h.effects = nil
	}
	return h, began
}

// peakHeap reports the most heap that was in use while fn ran.
func peakHeap(b *testing.B, fn func()) {
	runtime.GC()
	var done atomic.Bool
	var peak uint64
	var wg sync.WaitGroup
	wg.Go(func() {
		for m := new(runtime.MemStats); !done.Load(); time.Sleep(5 * time.Millisecond) {
			runtime.ReadMemStats(m)
			peak = max(peak, m.HeapInuse)
		}
	})
	for b.Loop() {
		fn()
	}
	done.Store(true)
	wg.Wait()
	b.ReportMetric(float64(peak)/1e6, "heap-MB")
}

// BenchmarkLog times the same work on a small log and a large one. The metric x-small is how many times as
// long it takes on the large one.
func BenchmarkLog(b *testing.B) {
	onSmall := map[string]float64{}
	for _, entries := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			h, began := bigLog(b, entries)
			compare := func(name string, work func()) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						work()
					}
					seconds := b.Elapsed().Seconds() / float64(b.N)
					if entries == 10_000 {
						onSmall[name] = seconds
					} else if onSmall[name] > 0 {
						b.ReportMetric(seconds/onSmall[name], "x-small")
					}
				})
			}
			page := func(name string, f Filter, cursor int64, want int) {
				compare(name, func() {
					_, err := h.Choices(b.Context(), ana.Person)
					h.must(err)
					found, err := h.Results(b.Context(), ana.Person, f, cursor, benchPage)
					h.must(err)
					h.equal("rows", len(found.Rows), want)
				})
			}
			page("first", Filter{}, Newest, benchPage)
			page("middle", Filter{}, int64(entries/2), benchPage)
			page("last", Filter{}, 2*benchPage, benchPage)
			page("state", Filter{State: Denied}, Newest, benchPage)
			page("action", Filter{Action: "rare"}, Newest, benchPage)
			page("agent", Filter{Agent: "rare"}, Newest, benchPage)
			page("user", Filter{User: "kim@example.com"}, Newest, benchPage)
			page("approver", Filter{Approver: "lee@example.com"}, Newest, benchPage)
			page("decision", Filter{Decision: EventDenied}, Newest, benchPage)
			page("decision-never-made", Filter{Decision: EventDenied, Approver: ana.Email}, Newest, 0)
			page("dates", Filter{Since: began, Until: began.Add(time.Hour)}, Newest, benchPage)
			page("common-decision", Filter{Decision: EventApproved, Approver: ana.Email}, Newest, benchPage)
			page("common-dates", Filter{Since: began}, Newest, benchPage)
			page("common-three", Filter{State: Succeeded, Agent: bot.Name, Since: began}, Newest, benchPage)
			page("common-and-rare", Filter{Kind: Requests, Agent: "rare", State: Denied}, Newest, benchPage)
			page("common-text", Filter{Text: "parcel"}, Newest, benchPage)
			page("rare-text", Filter{Text: "needle"}, Newest, benchPage)
			page("row-word", Filter{Text: "denied"}, Newest, benchPage)
			lastWaves := Query{Since: h.now().Add(-5 * time.Hour)}
			compare("list-since", func() {
				found, err := h.List(b.Context(), bot, lastWaves, Newest, benchPage)
				h.must(err)
				h.equal("requests", len(found.Requests), benchPage)
			})

			file, err := os.Create(filepath.Join(b.TempDir(), "log.jsonl"))
			h.must(err)
			defer file.Close()
			h.must(h.ledger().Export(b.Context(), logKey, file))
			b.Run("export", func(b *testing.B) {
				peakHeap(b, func() { h.must(h.ledger().Export(b.Context(), logKey, io.Discard)) })
			})
			b.Run("erasure-search", func(b *testing.B) {
				peakHeap(b, func() { h.equal("found", h.searchForErasure("needle-7").Erasable.Count, 1) })
			})
			b.Run("verify", func(b *testing.B) {
				peakHeap(b, func() {
					report, err := verify.File(io.NewSectionReader(file, 0, 1<<62), verify.Options{Key: logKey.Public})
					h.must(err)
					h.equal("entries", report.Entries, entries+1)
				})
			})
			b.Run("upgrade", func(b *testing.B) {
				mark := Change{Cards: []Card{{Add: []Term{"log/next"}}}} // as a migration does
				peakHeap(b, func() {
					h.must(h.store.Update(b.Context(), func(Reader) (Change, error) { return mark, nil }))
					h.must(h.Recover(b.Context()))
				})
			})
		})
	}
}
