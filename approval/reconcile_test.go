package approval_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// runUntilUnknown runs a request whose first step's reply is lost.
func (h *harness) runUntilUnknown(arguments string, answer func(Doubt) (json.RawMessage, error)) Snapshot {
	h.onReconcile = answer
	h.failStep("charge", errors.New("no reply"))
	s := h.run(arguments)
	h.equal("state", s.State, Unknown)
	return s
}

func (h *harness) reconcileFor(d time.Duration) {
	for range d / time.Second {
		h.must(h.Reconcile(h.t.Context()))
		h.moveClock(time.Second)
	}
}

func TestReconcileSettlesAStepAfterARestartAndRunsNoOther(t *testing.T) {
	scenario(t, func(h *harness) {
		var asked Doubt
		s := h.runUntilUnknown("charge mail", func(d Doubt) (json.RawMessage, error) {
			asked = d
			return json.RawMessage(`{"id":1}`), nil
		})
		h.Shutdown()
		h.moveClock(time.Hour)
		h.start()
		h.reconcileFor(5 * time.Second)
		h.equal("key", asked.Key, h.effects[0])
		h.equal("age", asked.Age, time.Hour)
		s = h.confirm(s)
		h.equal("state", s.State, Partial)
		h.equal("result", string(s.Results[0]), `{"id":1}`)
		h.equal("effects", h.effectCount(), 1)

		h.equal("state of the follow-up", h.run("charge mail").State, Succeeded)
		h.equal("effects", h.effectCount(), 2)
	})
}

func TestReconcileAsksLessAndLessOftenAndLogsOnlyNews(t *testing.T) {
	scenario(t, func(h *harness) {
		asked, answer := 0, error(Errorf(CodeUnknown, "It is processing."))
		s := h.runUntilUnknown("charge", func(Doubt) (json.RawMessage, error) {
			asked++
			return nil, answer
		})
		h.reconcileFor(time.Minute)
		h.equal("inquiries in a minute", asked, 6)
		answer = errors.New("the provider is down")
		h.reconcileFor(time.Minute)
		h.equal("entries", len(h.confirm(s).Entries), len(s.Entries)+1)
		h.equal("reason", h.confirm(s).Reason, "It is processing.")

		answer = Errorf(CodeFailed, "Declined.")
		h.reconcileFor(time.Minute)
		h.equal("state", h.confirm(s).State, Failed)
	})
}

func TestAStepThatAPersonSettlesWhileItWaitsItsTurnIsNotAskedAbout(t *testing.T) {
	scenario(t, func(h *harness) {
		var oldest Snapshot
		var asked sync.Map // asking could resend a step
		answer := func(d Doubt) (json.RawMessage, error) {
			asked.Store(d.Key, true)
			_ = h.Settle(h.t.Context(), ana, oldest.ID, 0, false, "Not in the dashboard.")
			return nil, nil
		}
		oldest = h.runUntilUnknown("charge", answer)
		for i := range 10 {
			h.runUntilUnknown(fmt.Sprint("charge ", i), answer)
		}
		h.reconcileFor(time.Second)
		for i, key := range h.effects {
			_, was := asked.Load(key)
			if was != (i > 0) {
				h.t.Fatalf("step %d (%s): asked about = %v, but only step 0 was settled", i, key, was)
			}
		}
	})
}

func TestAnAnswerThatCrossesAPersonsCorrectsThemAndStopsTheRetry(t *testing.T) {
	scenario(t, func(h *harness) {
		var first, retry Snapshot
		first = h.runUntilUnknown("charge", func(Doubt) (json.RawMessage, error) {
			h.must(h.Settle(h.t.Context(), ana, first.ID, 0, false, "Not in the dashboard."))
			retry = h.approve(h.prepare("charge"))
			return nil, nil
		})
		h.reconcileFor(time.Second)
		h.equal("state", h.confirm(first).State, Succeeded)
		h.equal("state of the retry", h.confirm(retry).State, Stale)
		h.equal("effects", h.effectCount(), 1)
	})
}

var errAccepted = &Error{Code: CodeUnknown, Message: "The bank has it.", Accepted: true}

// toSettle returns how many requests the inbox and its badge ask somebody to settle.
func (h *harness) toSettle() int {
	h.t.Helper()
	waiting, err := h.Waiting(h.t.Context(), ana.Person)
	h.must(err)
	inDoubt, err := h.Browse(h.t.Context(), ana.Person, Query{State: Unknown}, Newest, 10)
	h.must(err)
	accepted, err := h.Browse(h.t.Context(), ana.Person, Query{State: Unknown, Accepted: true}, Newest, 10)
	h.must(err)
	h.equal("the badge and the inbox", waiting, inDoubt.Total)
	h.equal("the requests in both sections", inDoubt.Total+accepted.Total, 1)
	return waiting
}

func TestAnAcceptedStepNeedsAPersonOnlyOnceAssentCannotFindOut(t *testing.T) {
	for name, c := range map[string]struct {
		answer   error
		after    time.Duration
		toSettle int
	}{
		"it is still accepted":       {errAccepted, 29 * 24 * time.Hour, 0},
		"the provider is away":       {errors.New("no reply"), 29 * 24 * time.Hour, 0},
		"the key has changed":        {Errorf(CodeUnknown, "A person has to settle it."), time.Hour, 1},
		"it is accepted for a month": {errAccepted, 31 * 24 * time.Hour, 1},
		"it is away for a month":     {errors.New("no reply"), 31 * 24 * time.Hour, 1},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(h *harness) {
				var answer error = errAccepted
				h.runUntilUnknown("charge", func(Doubt) (json.RawMessage, error) { return nil, answer })
				h.equal("requests to settle after a lost reply", h.toSettle(), 1)
				h.reconcileFor(time.Second)
				h.equal("requests to settle once the step is accepted", h.toSettle(), 0)
				answer = c.answer
				h.moveClock(c.after)
				h.reconcileFor(time.Second)
				h.equal("requests to settle later", h.toSettle(), c.toSettle)
			})
		})
	}
}

func TestAnAcceptedStepNeedsAPersonAfterARestore(t *testing.T) {
	scenario(t, func(h *harness) {
		h.runUntilUnknown("charge", func(Doubt) (json.RawMessage, error) { return nil, errAccepted })
		h.reconcileFor(time.Second)
		_, err := h.ledger().Restore(h.t.Context(), func(*Tx) error { return nil })
		h.must(err)
		h.equal("requests to settle", h.toSettle(), 1)
	})
}

func TestSettlingTwiceAlikeIsOneSettlement(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.runUntilUnknown("charge", nil)
		for range 2 {
			h.must(h.Settle(h.t.Context(), ana, s.ID, 1, true, "I looked."))
		}
		h.wantError(h.Settle(h.t.Context(), ana, s.ID, 1, false, "I looked."), CodeRefused, "succeeded")
		h.equal("entries", len(h.confirm(s).Entries), len(s.Entries)+1)
	})
}
