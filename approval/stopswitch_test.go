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

func (h *harness) setSwitch(on bool, agent string) {
	h.t.Helper()
	h.must(h.Switch(h.t.Context(), ana, Switch{On: on, Agent: agent, Reason: "Looks wrong"}))
}

func (h *harness) wantBlocked(s Snapshot) {
	h.t.Helper()
	_, err := h.Confirm(h.t.Context(), bot, s.Token, 0)
	h.equal("code", CodeOf(err), CodeUnavailable)
	if strings.Contains(err.Error(), "Looks wrong") {
		h.t.Fatalf("the agent can read the admin's reason: %v", err)
	}
}

func TestAStopHoldsAConfirmAcrossARestartAndKeepsItsApproval(t *testing.T) {
	scenario(t, func(h *harness) {
		done := h.run("mail")
		h.setSwitch(true, "")
		h.setSwitch(true, "bot")
		s := h.approve(h.prepare("charge"))
		h.onCheck = func() error { return Errorf(CodeStale, "A connector was called.") }
		h.wantBlocked(s)
		h.equal("a replay", h.confirm(done).State, Succeeded)

		h.Shutdown()
		h.start()
		h.setSwitch(false, "")
		h.wantBlocked(s)
		h.equal("effects", h.effectCount(), 1)

		h.onCheck = nil
		h.setSwitch(true, "other")
		h.setSwitch(false, "bot")
		h.equal("state", h.confirm(s).State, Succeeded)
		h.equal("effects", h.effectCount(), 2)
	})
}

func TestAStopDuringTheCheckComesBeforeTheClaim(t *testing.T) {
	scenario(t, func(h *harness) {
		s, checks := h.approve(h.prepare("charge")), 0
		h.onCheck = func() error {
			checks++
			h.setSwitch(true, "")
			return nil
		}
		h.wantBlocked(s)
		h.wantBlocked(s)
		h.equal("checks", checks, 1)
		h.equal("effects", h.effectCount(), 0)
	})
}

func TestAStopLetsTheRunningStepEndAndStartsNoOther(t *testing.T) {
	scenario(t, func(h *harness) {
		h.onStep = func(context.Context, string) (json.RawMessage, error) {
			h.setSwitch(true, "bot")
			return nil, nil
		}
		s := h.run("charge mail")
		h.equal("state", s.State, Partial)
		h.equal("reason", s.Reason, "The stop switch was on, so step 2 was not started.")
		h.equal("effects", h.effectCount(), 1)

		h.setSwitch(false, "bot")
		h.equal("state of the follow-up, whose only step is its last", h.run("charge mail").State, Succeeded)
		h.equal("effects", h.effectCount(), 2)
	})
}

func TestAStopHoldsAStepWhoseClaimLandedButReportedFailure(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.approve(h.prepare("charge mail"))
		h.store.setFaults(commitOK, commitLandsButFails)
		ended := make(chan Snapshot)
		go func() { ended <- h.confirm(s) }()
		synctest.Wait() // until it pauses before saving again
		h.setSwitch(true, "bot")
		s = <-ended
		h.equal("state", s.State, Partial)
		h.equal("reason", s.Steps[1].Reason, "The stop switch was on, so step 2 was not started.")
		h.equal("effects", h.effectCount(), 1)
	})
}

func TestAStopHoldsReconcileWhichCanResend(t *testing.T) {
	scenario(t, func(h *harness) {
		const inDoubt = 10
		var asked atomic.Int32
		answer := func(Doubt) (json.RawMessage, error) {
			if asked.Add(1) <= 4 { // those that are asked at once; the rest wait their turn
				h.setSwitch(true, "bot")
			}
			return nil, nil
		}
		for i := range inDoubt {
			h.runUntilUnknown(fmt.Sprint("charge ", i), answer)
		}
		h.reconcileFor(time.Minute)
		if n := asked.Load(); n > 4 {
			h.t.Fatalf("%d steps were asked about, want at most the 4 from before the stop", n)
		}

		before := asked.Swap(100)
		h.setSwitch(false, "bot")
		h.reconcileFor(time.Second)
		h.equal("asked about in all", before+asked.Load()-100, int32(inDoubt))
	})
}

func TestOnlyAnAdminUsesTheSwitchAndEachChangeIsLoggedOnce(t *testing.T) {
	scenario(t, func(h *harness) {
		ctx, lee := h.t.Context(), Session{Person: Person{Email: "lee@example.com", Roles: []Role{Approver, Auditor}}}
		h.equal("code", CodeOf(h.Switch(ctx, lee, Switch{On: true})), CodeForbidden)
		h.setSwitch(false, "")
		h.setSwitch(true, "")
		h.setSwitch(true, "")
		h.equal("code", CodeOf(h.Switch(ctx, lee, Switch{})), CodeForbidden)
		stops, err := h.Stops(ctx, lee.Person)
		h.must(err)
		h.equal("stops", fmt.Sprint(len(stops), stops[0].By, " ", stops[0].Reason), "1person:ana@example.com Looks wrong")
		h.setSwitch(false, "")

		page, err := h.Search(ctx, ana.Person, Filter{Kind: Operations}, Newest, 10)
		h.must(err)
		var types []EventType
		for _, item := range page.Items {
			types = append(types, item.Event.Type)
		}
		h.equal("entries", fmt.Sprint(types), "[stop_lifted stop_set]")
	})
}
