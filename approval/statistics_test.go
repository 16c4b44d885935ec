package approval_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// twoDays returns the bounds of the 24 hours before a time, and of the 24 hours from it.
func twoDays(middle time.Time) []time.Time {
	return []time.Time{middle.Add(-24 * time.Hour), middle, middle.Add(24 * time.Hour)}
}

func (h *harness) statistics(s *Service, bounds []time.Time) Statistics {
	h.t.Helper()
	stats, err := s.Statistics(h.t.Context(), ana.Person, bounds)
	h.must(err)
	return stats
}

func TestARequestIsDecidedOnlyWithAllItsApprovals(t *testing.T) {
	for _, c := range []struct {
		amount, voters string
		decided        int
	}{
		{"small", "l", 1},
		{"large", "l", 0},
		{"large", "lk", 1},
		{"huge", "lk", 0}, // as many votes as it needs in all, but none from legal
		{"huge", "lkj", 1},
	} {
		t.Run(c.amount+" "+c.voters, func(t *testing.T) {
			scenario(t, func(h *harness) {
				h.Service = h.serviceWithRules(h.ledger(), directory())
				r, bounds := h.newModelRequest(0, c.amount), twoDays(h.now())
				for _, who := range c.voters {
					h.must(h.Approve(h.t.Context(), Session{Person: personOf(string(who))}, r.ID, r.Digest, ""))
				}
				h.equal("decided while it is open", h.statistics(h.Service, bounds).ByAction["do"].Decided, c.decided)
				h.moveClock(25 * time.Hour)
				stats := h.statistics(h.Service, bounds)
				h.equal("its state", fmt.Sprint(stats.ByDay), "[map[] map[expired:1]]")
				h.equal("decided once it has expired", stats.ByAction["do"].Decided, c.decided)
				h.must(h.Erase(h.t.Context(), ana, r.Seq(), ""))
				h.equal("decided once it is erased", h.statistics(h.Service, bounds).ByAction["do"].Decided, c.decided)
			})
		})
	}
}

func TestStatisticsFollowTheLogAndReadOnlyWhatIsNew(t *testing.T) {
	scenario(t, func(h *harness) {
		s, store := h.metered()
		h.run("yesterday")
		h.moveClock(time.Hour)
		bounds, regretted := twoDays(h.now()), h.prepare("today")
		h.moveClock(61 * time.Second)
		h.approve(regretted)
		h.equal("at first", fmt.Sprint(h.statistics(s, bounds)),
			"{[map[succeeded:1] map[approved:1]] map[1s:1 2m0s:1] map[do:{2 0}] map[bot:{2 0}]}")

		h.moveClock(10 * time.Minute)
		h.must(h.Deny(h.t.Context(), ana, regretted.ID, "", ""))
		store.reads = 0
		h.equal("after a denial", fmt.Sprint(h.statistics(s, bounds)),
			"{[map[succeeded:1] map[denied:1]] map[1s:1 12m0s:1] map[do:{2 1}] map[bot:{2 1}]}")
		h.equal("reads: the new entry and its request", store.reads, 2)

		h.moveClock(8 * 24 * time.Hour)
		h.equal("one of the days, after the cache has started again", fmt.Sprint(h.statistics(s, bounds[:2]).ByDay), "[map[succeeded:1]]")
		_, err := s.Statistics(h.t.Context(), personOf("l"), bounds)
		h.equal("for an approver", CodeOf(err), CodeForbidden)
	})
}
