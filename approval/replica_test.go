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
func (h *harness) join(rule string) (*Service, error) {
	ledger, err := h.ledger().Join(h.t.Context(), map[string]string{"rule": rule}, func(map[string]string) error { return nil })
	return h.serviceOn(ledger), err
}

func (h *harness) replica(rule string) *Service {
	h.t.Helper()
	s, err := h.join(rule)
	h.must(err)
	return s
}

func TestAConfigThatIsReplacedJustBeforeTheClaimRunsNothing(t *testing.T) {
	scenario(t, func(h *harness) {
		h.Service = h.replica("lax")
		s := h.approve(h.prepare("charge"))
		var strict *Service
		h.onCheck = func() error {
			strict = h.replica("strict")
			return nil
		}
		_, err := h.Confirm(h.t.Context(), bot, s.Token, 0)
		h.equal("code", CodeOf(err), CodeUnavailable)
		h.equal("effects", h.effectCount(), 0)
		_, err = h.Get(h.t.Context(), bot, s.ID)
		h.equal("code of a read", CodeOf(err), CodeUnavailable)
		for _, agent := range []Agent{bot, {Name: "granted-since", Actions: []string{"other"}}} {
			_, err = h.Pass(h.t.Context(), agent, "read", nil)
			h.equal("code of a tool that only reads", CodeOf(err), CodeUnavailable)
			_, err = h.Prepare(h.t.Context(), agent, "do", []byte("charge"))
			h.equal("code of a prepare", CodeOf(err), CodeUnavailable)
			_, err = h.CheckPermission(h.t.Context(), agent, "do", []byte("charge"))
			h.equal("code of a check", CodeOf(err), CodeUnavailable)
		}

		h.Service = strict
		h.equal("state", h.confirm(s).State, Succeeded)
	})
}

func TestAnOutdatedReplicaStillFinishesWhatItHadBegun(t *testing.T) {
	scenario(t, func(h *harness) {
		old := h.replica("lax")
		h.Service = old
		s := h.approve(h.prepare("charge mail"))
		h.onStep = func(context.Context, string) (json.RawMessage, error) {
			h.Service = h.replica("strict")
			return nil, nil
		}
		ran, err := old.Confirm(h.t.Context(), bot, s.Token, 0)
		h.must(err)
		h.equal("state that its caller is told", ran.State, Succeeded)
		old.Shutdown()
		h.equal("state", h.confirm(s).State, Succeeded)
		h.equal("effects", h.effectCount(), 2)
	})
}

func TestARestartDoesNotBringAReplacedConfigBack(t *testing.T) {
	scenario(t, func(h *harness) {
		h.replica("first")
		h.replica("second")
		h.Service = h.replica("third")
		h.replica("third")
		for _, rule := range []string{"first", "second"} {
			_, err := h.join(rule)
			replaced, ok := errors.AsType[*ReplacedError](err)
			if !ok || replaced.Entry != 2 || replaced.Keys[0] != "rule" {
				h.t.Fatalf("joining with %s: got %#v, want a ReplacedError for entry 2 and the key rule", rule, err)
			}
		}
		h.equal("state", h.run("charge").State, Succeeded)
	})
}

func TestReplicasTakeTurnsToReconcile(t *testing.T) {
	scenario(t, func(h *harness) {
		asked, other := 0, h.replica("same")
		h.runUntilUnknown("charge", func(Doubt) (json.RawMessage, error) {
			asked++
			if asked == 1 { // a slow answer, which outlasts the pause
				h.moveClock(5 * time.Second)
				h.must(other.Reconcile(h.t.Context()))
				h.equal("inquiries at once", asked, 1)
			}
			return nil, Errorf(CodeUnknown, "It is processing.")
		})
		for range 60 {
			h.must(errors.Join(h.Reconcile(h.t.Context()), other.Reconcile(h.t.Context())))
			h.moveClock(time.Second)
		}
		h.equal("inquiries in a minute", asked, 6)
	})
}
