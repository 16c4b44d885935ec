package approval_test

import (
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func TestRetainStillErases(t *testing.T) {
	scenario(t, func(h *harness) {
		h.run("old")
		h.moveClock(3 * time.Hour)
		h.run("young")
		h.must(h.Retain(h.t.Context(), 2*time.Hour))
		h.equal("requests", h.searchNames(Filter{Kind: Requests}), "young, do (erased)")
	})
}

func TestStopStillShutsDown(t *testing.T) {
	scenario(t, func(h *harness) {
		h.must(h.Ready(h.t.Context()))
		h.Stop()
		h.wantError(h.Ready(h.t.Context()), CodeUnavailable, "The server is stopping.")
	})
}
