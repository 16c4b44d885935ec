package approval_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// join starts a replica whose config has that one rule.
func (w *world) join(rule string) (*Service, error) {
	ledger, err := w.ledger().Join(w.t.Context(), map[string]string{"rule": rule}, func(map[string]string) error { return nil })
	return w.serviceOn(ledger), err
}

func (w *world) replica(rule string) *Service {
	w.t.Helper()
	s, err := w.join(rule)
	w.must(err)
	return s
}

func TestAConfigThatIsReplacedJustBeforeTheClaimRunsNothing(t *testing.T) {
	scenario(t, func(w *world) {
		w.Service = w.replica("lax")
		s := w.approve(w.prepare("charge"))
		var strict *Service
		w.onCheck = func() error {
			strict = w.replica("strict")
			return nil
		}
		_, err := w.Confirm(w.t.Context(), bot, s.Token, 0)
		w.equal("code", CodeOf(err), CodeUnavailable)
		w.equal("effects", w.count(), 0)
		_, err = w.Get(w.t.Context(), bot, s.ID)
		w.equal("code of a read", CodeOf(err), CodeUnavailable)
		for _, agent := range []Agent{bot, {Name: "granted-since", Actions: []string{"other"}}} {
			_, err = w.Pass(w.t.Context(), agent, "read", nil)
			w.equal("code of a tool that only reads", CodeOf(err), CodeUnavailable)
			_, err = w.Prepare(w.t.Context(), agent, "do", []byte("charge"))
			w.equal("code of a prepare", CodeOf(err), CodeUnavailable)
			_, err = w.CheckPermission(w.t.Context(), agent, "do", []byte("charge"))
			w.equal("code of a check", CodeOf(err), CodeUnavailable)
		}

		w.Service = strict
		w.equal("state", w.confirm(s).State, Succeeded)
	})
}

func TestAnOutdatedReplicaStillFinishesWhatItHadBegun(t *testing.T) {
	scenario(t, func(w *world) {
		old := w.replica("lax")
		w.Service = old
		s := w.approve(w.prepare("charge mail"))
		w.onStep = func(context.Context, string) (json.RawMessage, error) {
			w.Service = w.replica("strict")
			return nil, nil
		}
		ran, err := old.Confirm(w.t.Context(), bot, s.Token, 0)
		w.must(err)
		w.equal("state that its caller is told", ran.State, Succeeded)
		old.Stop()
		w.equal("state", w.confirm(s).State, Succeeded)
		w.equal("effects", w.count(), 2)
	})
}

func TestARestartDoesNotBringAReplacedConfigBack(t *testing.T) {
	scenario(t, func(w *world) {
		w.replica("first")
		w.replica("second")
		w.Service = w.replica("third")
		w.replica("third")
		for _, rule := range []string{"first", "second"} {
			_, err := w.join(rule)
			replaced, ok := errors.AsType[*ReplacedError](err)
			w.equal("refused", ok && replaced.Entry == 2 && replaced.Keys[0] == "rule", true)
		}
		w.equal("state", w.run("charge").State, Succeeded)
	})
}

func TestReplicasTakeTurnsToReconcile(t *testing.T) {
	scenario(t, func(w *world) {
		asked, other := 0, w.replica("same")
		w.inDoubt("charge", func(Doubt) (json.RawMessage, error) {
			if asked++; asked == 1 { // a slow answer, which outlasts the pause
				w.jump(5 * time.Second)
				w.must(other.Reconcile(w.t.Context()))
				w.equal("inquiries at once", asked, 1)
			}
			return nil, Errorf(CodeUnknown, "It is processing.")
		})
		for range 60 {
			w.must(errors.Join(w.Reconcile(w.t.Context()), other.Reconcile(w.t.Context())))
			w.jump(time.Second)
		}
		w.equal("inquiries in a minute", asked, 6)
	})
}
