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
