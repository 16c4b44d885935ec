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

// wait starts a confirm that would wait for an hour, and returns once it is waiting.
func (w *world) wait(ctx context.Context, s Snapshot) <-chan Snapshot {
	done := make(chan Snapshot, 1)
	go func() {
		got, _ := w.Confirm(ctx, bot, s.Token, time.Hour)
		done <- got
	}()
	synctest.Wait()
	return done
}

// holdSteps keeps steps in flight, whatever their context says, until release is called.
func (w *world) holdSteps() (release func()) {
	released := make(chan struct{})
	w.onStep = func(ctx context.Context, _ string) (json.RawMessage, error) {
		<-released
		return json.RawMessage(`{}`), ctx.Err()
	}
	return func() {
		close(released)
		synctest.Wait()
	}
}

func TestAWaitingConfirmWakesWithTheDecision(t *testing.T) {
	scenario(t, func(w *world) {
		began, ctx := time.Now(), w.t.Context()
		for want, decide := range map[State]func(Snapshot){
			Succeeded: func(s Snapshot) { w.approve(s) },
			Denied:    func(s Snapshot) { w.must(w.Deny(ctx, ana, s.ID, "", "no")) },
			Cancelled: func(s Snapshot) { _, _ = w.Cancel(ctx, bot, s.Token) },
		} {
			s := w.prepare(string(want))
			waiting := w.wait(ctx, s)
			decide(s)
			w.equal("state", (<-waiting).State, want)
		}
		w.equal("time spent on timers", time.Since(began), time.Duration(0))
		w.equal("effects", w.count(), 1)
	})
}

func TestPollsAndReplaysWriteNothing(t *testing.T) {
	scenario(t, func(w *world) {
		done, pending := w.run("a"), w.prepare("b")
		w.store.expect(lost)
		w.confirm(done)
		w.confirm(pending)
		w.prepare("a")
		w.prepare("b")
		_, err := w.CheckPermission(w.t.Context(), bot, "do", []byte("c"))
		w.must(err)
		w.equal("commits that were not tried", len(w.store.faults), 1)
	})
}

func TestAStepOutlivesItsCaller(t *testing.T) {
	scenario(t, func(w *world) {
		release, s := w.holdSteps(), w.approve(w.prepare("a"))
		ctx, hangUp := context.WithCancel(w.t.Context())
		gone := w.wait(ctx, s)
		hangUp()
		<-gone
		w.equal("state", w.confirm(s).State, Running)
		release()
		w.equal("state", w.confirm(s).State, Succeeded)
	})
}

func TestDenyCancelAndConfirmHaveOneWinner(t *testing.T) {
	scenario(t, func(w *world) {
		for i := range 40 {
			s, before := w.approve(w.prepare(fmt.Sprint(i))), w.count()
			var wg sync.WaitGroup
			var confirmed, cancelled Snapshot
			var denial error
			racers := []func(){
				func() { confirmed = w.confirm(s) },
				func() { cancelled, _ = w.Cancel(w.t.Context(), bot, s.Token) },
				func() { denial = w.Deny(w.t.Context(), ana, s.ID, "", "") },
			}
			for n := range racers {
				wg.Go(racers[(i+n)%3])
			}
			wg.Wait()
			w.equal("deny was told that it won", denial == nil, confirmed.State == Denied)
			w.equal("cancel was told that it won", cancelled.State == Cancelled, confirmed.State == Cancelled)
			w.equal("it ran", w.count() > before, confirmed.State == Succeeded)
		}
	})
}

func TestADenialDuringTheCheckWins(t *testing.T) {
	scenario(t, func(w *world) {
		s := w.approve(w.prepare("a"))
		w.onCheck = func() error { return w.Deny(w.t.Context(), ana, s.ID, "", "") }
		w.equal("state", w.confirm(s).State, Denied)
		w.equal("effects", w.count(), 0)
	})
}

func TestACheckThatCannotBeMadeRunsNothingAndLosesNothing(t *testing.T) {
	scenario(t, func(w *world) {
		s := w.approve(w.prepare("a"))
		w.onCheck = func() error { return Errorf(CodeUnavailable, "The folder is away.") }
		_, err := w.Confirm(w.t.Context(), bot, s.Token, 0)
		w.equal("code", CodeOf(err), CodeUnavailable)
		w.equal("effects", w.count(), 0)
		w.onCheck = nil
		w.equal("state", w.confirm(s).State, Succeeded)
	})
}

// altered changes the plan behind the service's back, as an edit of the file would.
type altered struct {
	Store
	Reader
}

func (a altered) View(ctx context.Context, fn func(Reader) error) error {
	return a.Store.View(ctx, func(rd Reader) error { return fn(altered{Reader: rd}) })
}

func (a altered) Content(index int64) (audit.Content, error) {
	c, err := a.Reader.Content(index)
	c.Data = bytes.ReplaceAll(c.Data, []byte("Do "), []byte("Undo "))
	return c, err
}

func TestAPlanThatIsNotTheApprovedOneDoesNotRun(t *testing.T) {
	scenario(t, func(w *world) {
		s, honest := w.approve(w.prepare("small")), w.store.Store
		w.store.Store = altered{Store: honest}
		w.equal("state", w.confirm(s).State, Stale)
		w.equal("effects", w.count(), 0)
		w.store.Store = honest
	})
}

func TestAClaimThatReportsFailureRunsNothing(t *testing.T) {
	scenario(t, func(w *world) {
		s := w.approve(w.prepare("a"))
		for _, f := range []fault{lost, landsButFails} {
			w.store.expect(f)
			_, err := w.Confirm(w.t.Context(), bot, s.Token, 0)
			w.equal("error", err, errDisk)
		}
		w.equal("state", w.confirm(s).State, Running)
		w.jump(2 * time.Minute)
		w.equal("state", w.confirm(s).State, Unknown)
		w.equal("effects", w.count(), 0)
	})
}

func TestSavingIsRetriedAndTheEffectIsNot(t *testing.T) {
	scenario(t, func(w *world) {
		s := w.approve(w.prepare("a b"))
		w.store.expect(fine, lost, lost, landsButFails, fine, landsButFails)
		w.equal("state", w.confirm(s).State, Succeeded)
		w.equal("effects", w.count(), 2)
	})
}

func TestOnlyProofMakesAFailure(t *testing.T) {
	scenario(t, func(w *world) {
		for name, step := range map[string]func(context.Context) error{
			"plain":    func(context.Context) error { return errors.New("connection reset") },
			"coded":    func(context.Context) error { return Errorf(CodeUnavailable, "Busy.") },
			"panics":   func(context.Context) error { panic("bug") },
			"too_slow": func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
		} {
			w.onStep = func(ctx context.Context, _ string) (json.RawMessage, error) { return nil, step(ctx) }
			before := w.count()
			s := <-w.wait(w.t.Context(), w.approve(w.prepare(name+" next")))
			w.equal("state when the step is "+name, s.State, Unknown)
			w.equal("effects", w.count(), before+1)
		}
	})
}

func TestALateResultIsKeptAndStartsNothing(t *testing.T) {
	scenario(t, func(w *world) {
		release, s := w.holdSteps(), w.approve(w.prepare("a b"))
		w.confirm(s)
		w.jump(2 * time.Minute)
		w.equal("state", w.confirm(s).State, Unknown)
		w.must(w.Settle(w.t.Context(), ana, s.ID, 0, false, "I found nothing."))
		second := w.approve(w.prepare("a b"))

		release()
		w.equal("state", w.confirm(s).State, Partial)
		w.equal("state of the request that relied on the mistake", w.confirm(second).State, Stale)
		w.equal("effects", w.count(), 1)
	})
}

func TestAResultPastTheLimitIsCutAndMarked(t *testing.T) {
	scenario(t, func(w *world) {
		for _, size := range []int{1 << 20, 1<<20 + 1} {
			whole := `{"t":"` + strings.Repeat(`\"é`, 1<<17) + strings.Repeat("x", size-1<<19-8) + `"}`
			w.onStep = func(context.Context, string) (json.RawMessage, error) { return json.RawMessage(whole), nil }
			stored := w.run(fmt.Sprint(size)).Results[0]
			var cut struct {
				Cut  bool
				Text string
			}
			w.must(json.Unmarshal(stored, &cut))
			w.equal("cut", cut.Cut, size > 1<<20)
			w.equal("kept", string(stored) == whole || len(stored) <= 1<<20 && len(cut.Text) > 1<<19 && strings.HasPrefix(whole, cut.Text), true)
		}
	})
}
