package approval_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func TestNothingStartsBeforeItsDelayEnds(t *testing.T) {
	scenario(t, func(h *harness) {
		time.Sleep(time.Second / 2)
		s := h.confirm(h.approve(h.stand(h.prepare("delayed"))))
		h.equal("state", fmt.Sprint(s.State, s.Scheduled), fmt.Sprint(Approved, true))
		h.equal("the delay, to a whole second", time.Until(s.RunsAt), fakeDelay+time.Second/2)
		h.equal("the time to confirm", s.Deadline.Sub(s.RunsAt), time.Hour)
		h.restart()
		h.equal("just before", h.confirm(h.after(time.Until(s.RunsAt)-1, s)).Scheduled, true)
		h.equal("when due", h.after(1, s).State, Succeeded)
		h.equal("an undo that is too late", CodeOf(h.Deny(h.t.Context(), ana, s.ID, "", "")), CodeRefused)
	})
}

func TestAClockThatGoesBackDoesNotShortenADelay(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.approve(h.stand(h.prepare("delayed")))
		h.setCheck(func() error {
			h.setCheck(nil)
			h.moveClock(-time.Minute)
			return nil
		})
		h.equal("when the timer ends", h.after(fakeDelay, s).State, Approved)
		h.equal("when the clock has caught up", h.after(time.Minute, s).State, Succeeded)
	})
}

func TestAConfirmSaysOnceThatADelayOutlastsItsWait(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.approve(h.prepare("delayed"))
		waited := func(wait time.Duration) string {
			began := time.Now()
			got, err := h.Confirm(h.t.Context(), bot, s.Token, wait)
			h.must(err)
			return fmt.Sprint(got.State, " after ", time.Since(began))
		}
		h.equal("the first", waited(time.Minute), "approved after 0s")
		h.equal("the second", waited(time.Minute), "approved after 1m0s")
		h.equal("one that outlasts the delay", waited(time.Hour), "succeeded after 9m0s")
	})
}

func TestAnUndoWakesAConfirmThatWaitsOutTheDelay(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.approve(h.prepare("delayed"))
		waiting := h.startConfirm(h.t.Context(), s)
		time.Sleep(fakeDelay - 1)
		h.must(h.Deny(h.t.Context(), ana, s.ID, "", ""))
		h.equal("state", (<-waiting).State, Denied)
		h.equal("effects", h.effectCount(), 0)
	})
}

func TestAConfirmWaitsOnIfItsTimerEndsBeforeTheDelay(t *testing.T) {
	scenario(t, func(h *harness) {
		waiting := h.startConfirm(h.t.Context(), h.approve(h.prepare("delayed")))
		h.moveClock(-time.Millisecond)
		h.equal("state", (<-waiting).State, Succeeded)
	})
}
