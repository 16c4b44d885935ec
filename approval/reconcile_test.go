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

// inDoubt runs a request whose first step's reply is lost.
func (w *world) inDoubt(arguments string, answer func(Doubt) (json.RawMessage, error)) Snapshot {
	w.onDoubt = answer
	w.failStep("charge", errors.New("no reply"))
	s := w.run(arguments)
	w.equal("state", s.State, Unknown)
	return s
}

func (w *world) reconcileFor(d time.Duration) {
	for range d / time.Second {
		w.must(w.Reconcile(w.t.Context()))
		w.jump(time.Second)
	}
}

func TestReconcileSettlesAStepAfterARestartAndRunsNoOther(t *testing.T) {
	scenario(t, func(w *world) {
		var asked Doubt
		s := w.inDoubt("charge mail", func(d Doubt) (json.RawMessage, error) {
			asked = d
			return json.RawMessage(`{"id":1}`), nil
		})
		w.Stop()
		w.jump(time.Hour)
		w.start()
		w.reconcileFor(5 * time.Second)
		w.equal("key", asked.Key, w.effects[0])
		w.equal("age", asked.Age, time.Hour)
		s = w.confirm(s)
		w.equal("state", s.State, Partial)
		w.equal("result", string(s.Results[0]), `{"id":1}`)
		w.equal("effects", w.count(), 1)

		w.equal("state of the follow-up", w.run("charge mail").State, Succeeded)
		w.equal("effects", w.count(), 2)
	})
}

func TestReconcileAsksLessAndLessOftenAndLogsOnlyNews(t *testing.T) {
	scenario(t, func(w *world) {
		asked, answer := 0, error(Errorf(CodeUnknown, "It is processing."))
		s := w.inDoubt("charge", func(Doubt) (json.RawMessage, error) {
			asked++
			return nil, answer
		})
		w.reconcileFor(time.Minute)
		w.equal("inquiries in a minute", asked, 6)
		answer = errors.New("the provider is down")
		w.reconcileFor(time.Minute)
		w.equal("entries", len(w.confirm(s).Entries), len(s.Entries)+1)
		w.equal("reason", w.confirm(s).Reason, "It is processing.")

		answer = Errorf(CodeFailed, "Declined.")
		w.reconcileFor(time.Minute)
		w.equal("state", w.confirm(s).State, Failed)
	})
}

func TestAStepThatAPersonSettlesWhileItWaitsItsTurnIsNotAskedAbout(t *testing.T) {
	scenario(t, func(w *world) {
		var oldest Snapshot
		var asked sync.Map // asking could resend a step
		answer := func(d Doubt) (json.RawMessage, error) {
			asked.Store(d.Key, true)
			_ = w.Settle(w.t.Context(), ana, oldest.ID, 0, false, "Not in the dashboard.")
			return nil, nil
		}
		oldest = w.inDoubt("charge", answer)
		for i := range 10 {
			w.inDoubt(fmt.Sprint("charge ", i), answer)
		}
		w.reconcileFor(time.Second)
		for i, key := range w.effects {
			_, was := asked.Load(key)
			w.equal("asked about "+key, was, i > 0)
		}
	})
}

func TestAnAnswerThatCrossesAPersonsCorrectsThemAndStopsTheRetry(t *testing.T) {
	scenario(t, func(w *world) {
		var first, retry Snapshot
		first = w.inDoubt("charge", func(Doubt) (json.RawMessage, error) {
			w.must(w.Settle(w.t.Context(), ana, first.ID, 0, false, "Not in the dashboard."))
			retry = w.approve(w.prepare("charge"))
			return nil, nil
		})
		w.reconcileFor(time.Second)
		w.equal("state", w.confirm(first).State, Succeeded)
		w.equal("state of the retry", w.confirm(retry).State, Stale)
		w.equal("effects", w.count(), 1)
	})
}

var errAccepted = &Error{Code: CodeUnknown, Message: "The bank has it.", Accepted: true}

// asksForAPerson reports whether the inbox and its badge ask somebody to settle a request.
func (w *world) asksForAPerson() bool {
	w.t.Helper()
	waiting, err := w.Waiting(w.t.Context(), ana.Person)
	w.must(err)
	inDoubt, err := w.Browse(w.t.Context(), ana.Person, Query{State: Unknown}, Newest, 10)
	w.must(err)
	accepted, err := w.Browse(w.t.Context(), ana.Person, Query{State: Unknown, Accepted: true}, Newest, 10)
	w.must(err)
	w.equal("the badge and the inbox", waiting, inDoubt.Total)
	w.equal("the requests in both sections", inDoubt.Total+accepted.Total, 1)
	return waiting > 0
}

func TestAnAcceptedStepNeedsAPersonOnlyOnceAssentCannotFindOut(t *testing.T) {
	for name, c := range map[string]struct {
		answer error
		after  time.Duration
		asks   bool
	}{
		"it is still accepted":       {errAccepted, 29 * 24 * time.Hour, false},
		"the provider is away":       {errors.New("no reply"), 29 * 24 * time.Hour, false},
		"the key has changed":        {Errorf(CodeUnknown, "A person has to settle it."), time.Hour, true},
		"it is accepted for a month": {errAccepted, 31 * 24 * time.Hour, true},
		"it is away for a month":     {errors.New("no reply"), 31 * 24 * time.Hour, true},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				var answer error = errAccepted
				w.inDoubt("charge", func(Doubt) (json.RawMessage, error) { return nil, answer })
				w.equal("a lost reply asks for a person", w.asksForAPerson(), true)
				w.reconcileFor(time.Second)
				w.equal("an accepted step asks for a person", w.asksForAPerson(), false)
				answer = c.answer
				w.jump(c.after)
				w.reconcileFor(time.Second)
				w.equal("it asks for a person later", w.asksForAPerson(), c.asks)
			})
		})
	}
}

func TestAnAcceptedStepNeedsAPersonAfterARestore(t *testing.T) {
	scenario(t, func(w *world) {
		w.inDoubt("charge", func(Doubt) (json.RawMessage, error) { return nil, errAccepted })
		w.reconcileFor(time.Second)
		_, err := w.ledger().Restore(w.t.Context(), func(*Tx) error { return nil })
		w.must(err)
		w.equal("it asks for a person", w.asksForAPerson(), true)
	})
}

func TestSettlingTwiceAlikeIsOneSettlement(t *testing.T) {
	scenario(t, func(w *world) {
		s := w.inDoubt("charge", nil)
		for range 2 {
			w.must(w.Settle(w.t.Context(), ana, s.ID, 1, true, "I looked."))
		}
		w.wantError(w.Settle(w.t.Context(), ana, s.ID, 1, false, "I looked."), CodeRefused, "succeeded")
		w.equal("entries", len(w.confirm(s).Entries), len(s.Entries)+1)
	})
}
