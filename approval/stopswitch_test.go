package approval_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func (w *world) turn(on bool, agent string) {
	w.t.Helper()
	w.must(w.Switch(w.t.Context(), ana, Switch{On: on, Agent: agent, Reason: "Looks wrong"}))
}

func (w *world) isHeld(s Snapshot) {
	w.t.Helper()
	_, err := w.Confirm(w.t.Context(), bot, s.Token, 0)
	w.equal("code", CodeOf(err), CodeUnavailable)
	w.equal("the agent reads the reason", strings.Contains(err.Error(), "Looks wrong"), false)
}

func TestAStopHoldsAConfirmAcrossARestartAndKeepsItsApproval(t *testing.T) {
	scenario(t, func(w *world) {
		done := w.run("mail")
		w.turn(true, "")
		w.turn(true, "bot")
		s := w.approve(w.prepare("charge"))
		w.onCheck = func() error { return Errorf(CodeStale, "A connector was called.") }
		w.isHeld(s)
		w.equal("a replay", w.confirm(done).State, Succeeded)

		w.Stop()
		w.start()
		w.turn(false, "")
		w.isHeld(s)
		w.equal("effects", w.count(), 1)

		w.onCheck = nil
		w.turn(true, "other")
		w.turn(false, "bot")
		w.equal("state", w.confirm(s).State, Succeeded)
		w.equal("effects", w.count(), 2)
	})
}

func TestAStopDuringTheCheckComesBeforeTheClaim(t *testing.T) {
	scenario(t, func(w *world) {
		s, checks := w.approve(w.prepare("charge")), 0
		w.onCheck = func() error {
			checks++
			w.turn(true, "")
			return nil
		}
		w.isHeld(s)
		w.isHeld(s)
		w.equal("checks", checks, 1)
		w.equal("effects", w.count(), 0)
	})
}

func TestAStopLetsTheRunningStepEndAndStartsNoOther(t *testing.T) {
	scenario(t, func(w *world) {
		w.onStep = func(context.Context, string) (json.RawMessage, error) {
			w.turn(true, "bot")
			return nil, nil
		}
		s := w.run("charge mail")
		w.equal("state", s.State, Partial)
		w.equal("reason", s.Reason, "The stop switch was on, so step 2 was not started.")
		w.equal("effects", w.count(), 1)

		w.turn(false, "bot")
		w.equal("state of the follow-up, whose only step is its last", w.run("charge mail").State, Succeeded)
		w.equal("effects", w.count(), 2)
	})
}

func TestAStopHoldsAStepWhoseClaimLandedButReportedFailure(t *testing.T) {
	scenario(t, func(w *world) {
		s := w.approve(w.prepare("charge mail"))
		w.store.expect(fine, landsButFails)
		ended := make(chan Snapshot)
		go func() { ended <- w.confirm(s) }()
		synctest.Wait() // until it pauses before saving again
		w.turn(true, "bot")
		s = <-ended
		w.equal("state", s.State, Partial)
		w.equal("reason", s.Steps[1].Reason, "The stop switch was on, so step 2 was not started.")
		w.equal("effects", w.count(), 1)
	})
}

func TestAStopHoldsReconcileWhichCanResend(t *testing.T) {
	scenario(t, func(w *world) {
		const inDoubt = 10
		var asked atomic.Int32
		answer := func(Doubt) (json.RawMessage, error) {
			if asked.Add(1) <= 4 { // those that are asked at once; the rest wait their turn
				w.turn(true, "bot")
			}
			return nil, nil
		}
		for i := range inDoubt {
			w.inDoubt(fmt.Sprint("charge ", i), answer)
		}
		w.reconcileFor(time.Minute)
		w.equal("some were asked about under the stop", asked.Load() > 4, false)

		before := asked.Swap(100)
		w.turn(false, "bot")
		w.reconcileFor(time.Second)
		w.equal("asked about in all", before+asked.Load()-100, int32(inDoubt))
	})
}

func TestOnlyAnAdminUsesTheSwitchAndEachChangeIsLoggedOnce(t *testing.T) {
	scenario(t, func(w *world) {
		ctx, lee := w.t.Context(), Session{Person: Person{Email: "lee@example.com", Roles: []Role{Approver, Auditor}}}
		w.equal("code", CodeOf(w.Switch(ctx, lee, Switch{On: true})), CodeForbidden)
		w.turn(false, "")
		w.turn(true, "")
		w.turn(true, "")
		w.equal("code", CodeOf(w.Switch(ctx, lee, Switch{})), CodeForbidden)
		stops, err := w.Stops(ctx, lee.Person)
		w.must(err)
		w.equal("stops", fmt.Sprint(len(stops), stops[0].By, " ", stops[0].Reason), "1person:ana@example.com Looks wrong")
		w.turn(false, "")

		page, err := w.Search(ctx, ana.Person, Filter{Kind: Operations}, Newest, 10)
		w.must(err)
		var types []EventType
		for _, item := range page.Items {
			types = append(types, item.Event.Type)
		}
		w.equal("entries", fmt.Sprint(types), "[stop_lifted stop_set]")
	})
}
