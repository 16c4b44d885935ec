package approval_test

import (
	"testing"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func TestALiftEndsOnlyTheStopThatItNames(t *testing.T) {
	scenario(t, func(w *world) {
		ctx := w.t.Context()
		stop := func(agent string) int64 {
			w.turn(true, agent)
			stops, err := w.Stops(ctx, ana.Person)
			w.must(err)
			return stops.For(agent).Entry
		}
		s := w.approve(w.prepare("charge"))

		old := stop("")
		w.turn(false, "")
		all := stop("")
		w.equal("code for an earlier stop", CodeOf(w.Lift(ctx, ana, old, nil)), CodeStale)
		w.isHeld(s)

		own := stop("bot")
		w.must(w.Lift(ctx, ana, own, []int64{all}))
		w.equal("code once a stop that was to stay is off", CodeOf(w.Lift(ctx, ana, all, []int64{own})), CodeStale)
		w.isHeld(s)

		w.must(w.Lift(ctx, ana, all, nil))
		w.equal("state", w.confirm(s).State, Succeeded)
		w.equal("effects", w.count(), 1)
	})
}
