package approval_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
	"github.com/assent/assent/approval/audit"
)

// startConfirm starts a confirm that would wait for an hour, and returns once it is waiting.
func (h *harness) startConfirm(ctx context.Context, s Snapshot) <-chan Snapshot {
	done := make(chan Snapshot, 1)
	go func() {
		got, _ := h.Confirm(ctx, bot, s.Token, time.Hour)
		done <- got
	}()
	synctest.Wait()
	return done
}

// holdSteps keeps steps in flight, whatever their context says, until release is called.
func (h *harness) holdSteps() (release func()) {
	released := make(chan struct{})
	h.onStep = func(ctx context.Context, _ string) (json.RawMessage, error) {
		<-released
		return json.RawMessage(`{}`), ctx.Err()
	}
	return func() {
		close(released)
		synctest.Wait()
	}
}

func TestAWaitingConfirmWakesWithTheDecision(t *testing.T) {
	scenario(t, func(h *harness) {
		began, ctx := time.Now(), h.t.Context()
		for want, decide := range map[State]func(Snapshot){
			Succeeded: func(s Snapshot) { h.approve(s) },
			Denied:    func(s Snapshot) { h.must(h.Deny(ctx, ana, s.ID, "", "no")) },
			Cancelled: func(s Snapshot) { _, _ = h.Cancel(ctx, bot, s.Token) },
		} {
			s := h.prepare(string(want))
			waiting := h.startConfirm(ctx, s)
			decide(s)
			h.equal("state", (<-waiting).State, want)
		}
		h.equal("time spent on timers", time.Since(began), time.Duration(0))
		h.equal("effects", h.effectCount(), 1)
	})
}

func TestPollsAndReplaysWriteNothing(t *testing.T) {
	scenario(t, func(h *harness) {
		done, pending := h.run("a"), h.prepare("b")
		h.store.setFaults(commitLost)
		h.confirm(done)
		h.confirm(pending)
		h.prepare("a")
		h.prepare("b")
		_, err := h.CheckPermission(h.t.Context(), bot, "do", []byte("c"))
		h.must(err)
		h.equal("commits that were not tried", len(h.store.faults), 1)
	})
}

func TestAStepOutlivesItsCaller(t *testing.T) {
	scenario(t, func(h *harness) {
		release, s := h.holdSteps(), h.approve(h.prepare("a"))
		ctx, hangUp := context.WithCancel(h.t.Context())
		gone := h.startConfirm(ctx, s)
		hangUp()
		<-gone
		h.equal("state", h.confirm(s).State, Running)
		release()
		h.equal("state", h.confirm(s).State, Succeeded)
	})
}

func TestDenyCancelAndConfirmHaveOneWinner(t *testing.T) {
	scenario(t, func(h *harness) {
		for i := range 40 {
			s, before := h.approve(h.prepare(fmt.Sprint(i))), h.effectCount()
			var wg sync.WaitGroup
			var confirmed, cancelled Snapshot
			var denial error
			racers := []func(){
				func() { confirmed = h.confirm(s) },
				func() { cancelled, _ = h.Cancel(h.t.Context(), bot, s.Token) },
				func() { denial = h.Deny(h.t.Context(), ana, s.ID, "", "") },
			}
			for n := range racers {
				wg.Go(racers[(i+n)%3])
			}
			wg.Wait()
			if (denial == nil) != (confirmed.State == Denied) {
				h.t.Fatalf("deny returned %v, and the request is %s", denial, confirmed.State)
			}
			if (cancelled.State == Cancelled) != (confirmed.State == Cancelled) {
				h.t.Fatalf("cancel returned the state %s, and the request is %s", cancelled.State, confirmed.State)
			}
			if effects := h.effectCount() - before; (effects > 0) != (confirmed.State == Succeeded) {
				h.t.Fatalf("there were %d effects, and the request is %s", effects, confirmed.State)
			}
		}
	})
}

func TestADenialDuringTheCheckWins(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.approve(h.prepare("a"))
		h.onCheck = func() error { return h.Deny(h.t.Context(), ana, s.ID, "", "") }
		h.equal("state", h.confirm(s).State, Denied)
		h.equal("effects", h.effectCount(), 0)
	})
}

func TestACheckThatCannotBeMadeRunsNothingAndLosesNothing(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.approve(h.prepare("a"))
		h.onCheck = func() error { return Errorf(CodeUnavailable, "The folder is away.") }
		_, err := h.Confirm(h.t.Context(), bot, s.Token, 0)
		h.equal("code", CodeOf(err), CodeUnavailable)
		h.equal("effects", h.effectCount(), 0)
		h.onCheck = nil
		h.equal("state", h.confirm(s).State, Succeeded)
	})
}

// tamperedStore changes the plan behind the service's back, as an edit of the file would.
type tamperedStore struct {
	Store
	Reader
}

func (a tamperedStore) View(ctx context.Context, fn func(Reader) error) error {
	return a.Store.View(ctx, func(rd Reader) error { return fn(tamperedStore{Reader: rd}) })
}

func (a tamperedStore) Content(index int64) (audit.Content, error) {
	c, err := a.Reader.Content(index)
	c.Data = bytes.ReplaceAll(c.Data, []byte("Do "), []byte("Undo "))
	return c, err
}

func TestAPlanThatIsNotTheApprovedOneDoesNotRun(t *testing.T) {
	scenario(t, func(h *harness) {
		s, original := h.approve(h.prepare("small")), h.store.Store
		h.store.Store = tamperedStore{Store: original}
		h.equal("state", h.confirm(s).State, Stale)
		h.equal("effects", h.effectCount(), 0)
		h.store.Store = original
	})
}

func TestAClaimThatReportsFailureRunsNothing(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.approve(h.prepare("a"))
		for _, f := range []fault{commitLost, commitLandsButFails} {
			h.store.setFaults(f)
			_, err := h.Confirm(h.t.Context(), bot, s.Token, 0)
			h.equal("error", err, errDisk)
		}
		h.equal("state", h.confirm(s).State, Running)
		h.moveClock(2 * time.Minute)
		h.equal("state", h.confirm(s).State, Unknown)
		h.equal("effects", h.effectCount(), 0)
	})
}

func TestSavingIsRetriedAndTheEffectIsNot(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.approve(h.prepare("a b"))
		h.store.setFaults(commitOK, commitLost, commitLost, commitLandsButFails, commitOK, commitLandsButFails)
		h.equal("state", h.confirm(s).State, Succeeded)
		h.equal("effects", h.effectCount(), 2)
	})
}

func TestOnlyProofMakesAFailure(t *testing.T) {
	scenario(t, func(h *harness) {
		for name, step := range map[string]func(context.Context) error{
			"plain":    func(context.Context) error { return errors.New("connection reset") },
			"coded":    func(context.Context) error { return Errorf(CodeUnavailable, "Busy.") },
			"panics":   func(context.Context) error { panic("bug") },
			"too_slow": func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
		} {
			h.onStep = func(ctx context.Context, _ string) (json.RawMessage, error) { return nil, step(ctx) }
			before := h.effectCount()
			s := <-h.startConfirm(h.t.Context(), h.approve(h.prepare(name+" next")))
			h.equal("state when the step is "+name, s.State, Unknown)
			h.equal("effects", h.effectCount(), before+1)
		}
	})
}

func TestALateResultIsKeptAndStartsNothing(t *testing.T) {
	scenario(t, func(h *harness) {
		release, s := h.holdSteps(), h.approve(h.prepare("a b"))
		h.confirm(s)
		h.moveClock(2 * time.Minute)
		h.equal("state", h.confirm(s).State, Unknown)
		h.must(h.Settle(h.t.Context(), ana, s.ID, 0, false, "I found nothing."))
		second := h.approve(h.prepare("a b"))

		release()
		h.equal("state", h.confirm(s).State, Partial)
		h.equal("state of the request that relied on the mistake", h.confirm(second).State, Stale)
		h.equal("effects", h.effectCount(), 1)
	})
}

func TestAResultPastTheLimitIsCutAndMarked(t *testing.T) {
	scenario(t, func(h *harness) {
		for _, size := range []int{1 << 20, 1<<20 + 1} {
			whole := `{"t":"` + strings.Repeat(`\"é`, 1<<17) + strings.Repeat("x", size-1<<19-8) + `"}`
			h.onStep = func(context.Context, string) (json.RawMessage, error) { return json.RawMessage(whole), nil }
			stored := h.run(fmt.Sprint(size)).Results[0]
			var cut struct {
				Cut  bool
				Text string
			}
			h.must(json.Unmarshal(stored, &cut))
			if cut.Cut != (size > 1<<20) {
				h.t.Fatalf("a result of %d bytes has cut = %v", size, cut.Cut)
			}
			keptStart := len(stored) <= 1<<20 && len(cut.Text) > 1<<19 && strings.HasPrefix(whole, cut.Text)
			if string(stored) != whole && !keptStart {
				h.t.Fatalf("a result of %d bytes is stored as %d, with %d of text: %.80s", size, len(stored), len(cut.Text), stored)
			}
		}
	})
}
