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

// stand leaves a standing confirm, and does not wait for the decision.
func (h *harness) stand(s Snapshot) Snapshot {
	h.t.Helper()
	s, err := h.ConfirmWhenApproved(h.t.Context(), bot, s.Token, 0)
	h.must(err)
	return s
}

// after lets that much time pass, and returns the request as it then is.
func (h *harness) after(d time.Duration, s Snapshot) Snapshot {
	h.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	s, err := h.Get(h.t.Context(), bot, s.ID)
	h.must(err)
	return s
}

// history returns the types of a request's entries.
func (h *harness) history(s Snapshot) string {
	h.t.Helper()
	events, err := h.History(h.t.Context(), bot, s.ID)
	h.must(err)
	var types []string
	for _, e := range events {
		types = append(types, string(e.Type))
	}
	return strings.Join(types, " ")
}

func (h *harness) restart() {
	h.Shutdown()
	h.start()
}

func (h *harness) contains(text, want string) {
	h.t.Helper()
	if !strings.Contains(text, want) {
		h.t.Fatalf("%q is missing from %q", want, text)
	}
}

func TestAStandingConfirmRunsItsRequestAfterARestart(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.stand(h.stand(h.prepare("charge mail")))
		h.restart()
		h.equal("effects before the approval", h.after(time.Hour, s).State, Pending)
		h.equal("state", h.after(0, h.approve(s)).State, Succeeded)
		h.equal("a later confirm is a replay", h.confirm(s).Replayed, true)
		h.equal("effects", h.effectCount(), 2)
		h.equal("history", h.history(s), "prepared confirmed approved step_started step_finished step_started step_finished")
	})
}

func TestNothingRunsWithoutAConfirm(t *testing.T) {
	scenario(t, func(h *harness) {
		left := h.confirm(h.prepare("left"))
		all := []Snapshot{h.approve(left), h.approve(h.prepare("always")), h.approve(h.prepare("delayed"))}
		h.restart()
		for _, s := range all {
			h.equal(s.Summary, h.after(2*time.Hour, s).State, Expired)
		}
		h.equal("effects", h.effectCount(), 0)
	})
}

func TestTheCallThatStoredTheConfirmGetsTheFirstResult(t *testing.T) {
	scenario(t, func(h *harness) {
		h.onStep = func(context.Context, string) (json.RawMessage, error) {
			time.Sleep(10 * time.Second)
			return nil, nil
		}
		for i := range 20 { // since either the call or the server may claim it
			got := h.stand(h.approve(h.prepare(fmt.Sprint("step", i))))
			h.equal("state, replayed", fmt.Sprint(got.State, got.Replayed), fmt.Sprint(Succeeded, false))
		}
		h.equal("effects", h.effectCount(), 20)
	})
}

func TestWhenApprovedIsTheOperatorsChoiceFirst(t *testing.T) {
	scenario(t, func(h *harness) {
		always, never := h.confirm(h.prepare("always")), h.stand(h.prepare("never"))
		h.equal("always", h.after(0, h.approve(always)).State, Succeeded)
		h.equal("never", h.after(time.Minute, h.approve(never)).State, Approved)
		h.contains(h.CheckStanding(bot, never.Request).Error(), "when_approved: never")

		user := Agent{Name: "bot", User: "ana@example.com", Subject: "ana", Actions: []string{"*"}}
		s, err := h.Prepare(h.t.Context(), user, "do", []byte("always"))
		h.must(err)
		s, err = h.ConfirmWhenApproved(h.t.Context(), user, s.Token, 0)
		h.must(err)
		h.equal("a user's confirm stands", s.Stands(), false)
		h.contains(h.CheckStanding(user, s.Request).Error(), "access token")
	})
}

func TestAStandingConfirmHasEveryCheckOfALiveOne(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*harness, Snapshot)
		want   State
	}{
		"a pin":     {func(h *harness, _ Snapshot) { h.setCheck(func() error { return Errorf(CodeStale, "It changed.") }) }, Stale},
		"no rights": {func(h *harness, _ Snapshot) { h.setKeyHolder(func(a *Agent) { a.Actions = nil }) }, Stale},
		"a cancel":  {func(h *harness, s Snapshot) { _, _ = h.Cancel(h.t.Context(), bot, s.Token) }, Cancelled},
		"an undo":   {func(h *harness, s Snapshot) { h.must(h.Deny(h.t.Context(), ana, s.ID, "", "")) }, Denied},
		"a stop":    {func(h *harness, _ Snapshot) { h.must(h.ledger().Switch(h.t.Context(), Switch{On: true})) }, Approved},
		"a new key": {func(h *harness, _ Snapshot) { h.setKeyHolder(func(a *Agent) { a.KeyID = "new" }) }, Approved},
		"a restore": {func(h *harness, _ Snapshot) { h.restore() }, Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(h *harness) {
				s := h.approve(h.stand(h.prepare("delayed")))
				c.change(h, s)
				h.equal("state", h.after(fakeDelay+time.Minute, s).State, c.want)
				h.equal("effects", h.effectCount(), 0)
			})
		})
	}
}

func TestAStandingConfirmEndsWithItsKey(t *testing.T) {
	for name, change := range map[string]func(*Agent){
		"another key":  func(a *Agent) { a.KeyID = "new" },
		"another name": func(a *Agent) { a.Name = "other" },
		"another user": func(a *Agent) { a.User = "raj@example.com" },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(h *harness) {
				s := h.stand(h.prepare("charge"))
				h.setKeyHolder(change)
				h.restart()
				h.equal("history", h.history(s), "prepared confirmed confirm_ended")
				h.setKeyHolder(func(a *Agent) { *a = bot })
				h.restart()
				h.equal("with the old key back", h.after(time.Minute, h.approve(s)).State, Approved)
				h.equal("after another confirm", h.stand(s).State, Succeeded)
			})
		})
	}
}

func TestAStandingConfirmRunsOnceItsStopIsLifted(t *testing.T) {
	scenario(t, func(h *harness) {
		h.must(h.ledger().Switch(h.t.Context(), Switch{On: true}))
		h.must(h.ledger().Switch(h.t.Context(), Switch{On: true, Agent: bot.Name}))
		s := h.approve(h.stand(h.prepare("charge")))
		h.equal("under both", h.after(time.Minute, s).State, Approved)
		h.must(h.ledger().Switch(h.t.Context(), Switch{}))
		h.equal("under one", h.after(time.Minute, s).State, Approved)
		h.must(h.ledger().Switch(h.t.Context(), Switch{Agent: bot.Name}))
		h.equal("under none", h.after(2*time.Second, s).State, Succeeded)
		h.equal("history", h.history(s), "prepared confirmed approved step_started step_finished")
	})
}

func TestAnUnavailableTargetIsTriedUntilTheRequestExpires(t *testing.T) {
	scenario(t, func(h *harness) {
		var tries atomic.Int64
		down := func() error {
			tries.Add(1)
			return Errorf(CodeUnavailable, "The shop is down.")
		}
		h.setCheck(down)
		back := h.approve(h.stand(h.prepare("back")))
		h.equal("the cause", h.after(30*time.Minute, back).Postponed, "The shop is down.")
		if n := tries.Load(); n < 30 || n > 60 {
			h.t.Fatalf("%d tries in 30 minutes, want one a minute after the first few", n)
		}
		h.setCheck(nil)
		h.equal("once it is back", h.after(time.Minute, back).State, Succeeded)
		h.equal("history", h.history(back), "prepared confirmed approved postponed step_started step_finished")

		h.setCheck(down)
		gone := h.after(2*time.Hour, h.approve(h.stand(h.prepare("gone"))))
		h.equal("reason", gone.Reason, "It was approved and confirmed, but Assent could not start it in time. The shop is down.")
		h.equal("effects", h.effectCount(), 1)
	})
}

func TestAStandingConfirmOutlastsFaultsOfTheStoreAndOfChecks(t *testing.T) {
	for name, c := range map[string]struct {
		faults  []fault
		want    State
		effects int
	}{
		"the approval lands but fails": {[]fault{commitLandsButFails}, Succeeded, 1},
		"the approval is lost":         {[]fault{commitLost}, Pending, 0},
		"the claim is lost":            {[]fault{commitOK, commitLost}, Succeeded, 1},
		"the claim lands but fails":    {[]fault{commitOK, commitLandsButFails}, Unknown, 0},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(h *harness) {
				s := h.stand(h.prepare("charge"))
				h.store.setFaults(c.faults...)
				_ = h.Approve(h.t.Context(), ana, s.ID, s.Digest, "")
				h.equal("state", h.after(5*time.Minute, s).State, c.want)
				h.equal("effects", h.effectCount(), c.effects)
			})
		})
	}
	t.Run("a check panics", func(t *testing.T) {
		scenario(t, func(h *harness) {
			h.setCheck(func() error { panic("a bug") })
			s := h.after(time.Minute, h.approve(h.stand(h.prepare("charge"))))
			h.setCheck(nil)
			h.equal("state", h.after(time.Minute, s).State, Succeeded)
		})
	})
}

func TestAnotherReplicaRunsWhatOneThatHasGoneApproved(t *testing.T) {
	scenario(t, func(h *harness) {
		gone, other := h.replica("rule"), h.replica("rule")
		defer other.Shutdown()
		h.Service = gone
		s := h.approve(h.stand(h.prepare("delayed")))
		other.Changed(s.ID)
		gone.Shutdown()
		h.equal("state", h.after(fakeDelay+time.Second, s).State, Succeeded)
		h.equal("effects", h.effectCount(), 1)
	})
}

func TestWaitingStandingConfirmsDoNotReadTheStore(t *testing.T) {
	scenario(t, func(h *harness) {
		h.stand(h.prepare("pending"))
		h.after(time.Second, h.approve(h.stand(h.prepare("delayed"))))
		before := h.store.views.Load()
		time.Sleep(fakeDelay - time.Minute)
		h.equal("reads", h.store.views.Load()-before, int64(0))
	})
}

func TestASlowActionHoldsUpNoOthersStandingConfirm(t *testing.T) {
	scenario(t, func(h *harness) {
		h.onStep = func(_ context.Context, name string) (json.RawMessage, error) {
			if name != "quick" {
				time.Sleep(30 * time.Second)
			}
			return nil, nil
		}
		var last Snapshot
		for i := range 40 {
			last = h.approve(h.stand(h.prepare(fmt.Sprint("slow", i))))
		}
		quick, err := h.Prepare(h.t.Context(), bot, "other", []byte("quick"))
		h.must(err)
		h.equal("the other action", h.after(0, h.approve(h.stand(quick))).State, Succeeded)
		h.equal("steps begun", h.effectCount(), 16+1)
		h.after(2*time.Minute, last)
		h.equal("steps in the end", h.effectCount(), 40+1)
	})
}
