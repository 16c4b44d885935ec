package approval_test

import (
	"testing"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func TestALiftEndsOnlyTheStopThatItNames(t *testing.T) {
	scenario(t, func(h *harness) {
		ctx := h.t.Context()
		stop := func(agent string) int64 {
			h.setSwitch(true, agent)
			stops, err := h.Stops(ctx, ana.Person)
			h.must(err)
			return stops.For(agent).Entry
		}
		s := h.approve(h.prepare("charge"))

		old := stop("")
		h.setSwitch(false, "")
		all := stop("")
		h.equal("code for an earlier stop", CodeOf(h.Lift(ctx, ana, old, nil)), CodeStale)
		h.wantBlocked(s)

		own := stop("bot")
		h.must(h.Lift(ctx, ana, own, []int64{all}))
		h.equal("code once a stop that was to stay is off", CodeOf(h.Lift(ctx, ana, all, []int64{own})), CodeStale)
		h.wantBlocked(s)

		h.must(h.Lift(ctx, ana, all, nil))
		h.equal("state", h.confirm(s).State, Succeeded)
		h.equal("effects", h.effectCount(), 1)
	})
}
