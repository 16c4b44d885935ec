package approval_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// everyWrite makes each kind of commit that a request can cause, and repeats a call that fails, as
// callers are told to. It returns the log's entries, and how many calls it repeated.
func (w *world) everyWrite() (log string, repeats int) {
	ctx := w.t.Context()
	insist := func(call func() error) {
		if err := call(); errors.Is(err, errDisk) {
			repeats++
			if err = call(); CodeOf(err) != CodeRefused { // which says that the first one landed
				w.must(err)
			}
		} else {
			w.must(err)
		}
	}
	prepare := func(steps string) (s Snapshot) {
		insist(func() (err error) { s, err = w.Prepare(ctx, bot, "do", []byte(steps)); return err })
		insist(func() error { return w.Approve(ctx, ana, s.ID, s.Digest, "") })
		return s
	}
	confirm := func(s Snapshot) {
		insist(func() error { _, err := w.Confirm(ctx, bot, s.Token, 0); return err })
		time.Sleep(2 * time.Minute) // for a claim that nobody acts on to lapse
	}
	w.failStep("doubtful", errors.New("connection reset"))
	done, doubtful, denied, cancelled := prepare("a b"), prepare("doubtful"), prepare("denied"), prepare("cancelled")
	prepare("expired")
	insist(func() error { return w.Switch(ctx, ana, Switch{On: true}) })
	insist(func() error { return w.Switch(ctx, ana, Switch{}) })
	confirm(done)
	confirm(doubtful)
	insist(func() error { return w.Settle(ctx, ana, doubtful.ID, 1, true, "I looked.") })
	insist(func() error { return w.Deny(ctx, ana, denied.ID, "", "") })
	insist(func() error { _, err := w.Cancel(ctx, bot, cancelled.Token); return err })
	insist(func() error { return w.erase(denied) })
	time.Sleep(time.Hour)
	insist(func() error { return w.Sweep(ctx) })

	w.must(w.store.View(ctx, func(rd Reader) error {
		size, err := rd.LogSize()
		for index := range size {
			leaf, err := rd.Leaf(index)
			w.must(err)
			var entry struct{ Type string }
			w.must(json.Unmarshal(leaf.Data, &entry))
			log += entry.Type + " "
		}
		return err
	}))
	return log, repeats
}

func TestAnyCommitMayBeLostOrLandAndReportFailure(t *testing.T) {
	const commits, claimOfDone, claimOfDoubtful = 22, 12, 15
	var clean string
	t.Run("none", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t)
			w.store.expect(make([]fault, commits+1)...)
			clean, _ = w.everyWrite()
			w.equal("commits", commits+1-len(w.store.faults), commits)
		})
	})
	for commit := range commits {
		for name, f := range map[string]fault{"is lost": lost, "lands but fails": landsButFails} {
			t.Run(fmt.Sprint("commit ", commit, " ", name), func(t *testing.T) {
				scenario(t, func(w *world) {
					w.store.expect(append(make([]fault, commit), f)...)
					log, repeats := w.everyWrite()
					want, effects, told := clean, 3, 1
					switch {
					case slices.Contains([]int{claimOfDone + 1, claimOfDone + 2, claimOfDoubtful + 1}, commit):
						told = 0 // the server saves a result again by itself
					case f == lost:
					case commit == claimOfDone: // nobody acts on a claim that reported failure
						want, effects = strings.Replace(clean, "step_finished step_started step_finished", "step_lost", 1), 1
					case commit == claimOfDoubtful:
						want, effects = strings.Replace(clean, "step_finished settled", "step_lost settled", 1), 2
					}
					w.equal("calls that reported the failure", repeats, told)
					w.equal("the log", log, want)
					w.equal("effects", w.count(), effects)
				})
			})
		}
	}
}

func TestAClockThatJumpsDuringAStep(t *testing.T) {
	scenario(t, func(w *world) {
		for jump, want := range map[time.Duration]State{-48 * time.Hour: Succeeded, 48 * time.Hour: Partial} {
			w.onStep = func(context.Context, string) (json.RawMessage, error) {
				w.jump(jump)
				return json.RawMessage(`{}`), nil
			}
			before, s := w.count(), w.run(fmt.Sprint("a b", jump))
			w.equal(fmt.Sprint("state after a jump of ", jump), s.State, want)
			w.equal("effects", w.count()-before, s.Finished())
		}
	})
}

// jumpsAtCommit moves the clock just after the next commit.
type jumpsAtCommit struct {
	Store
	jump func()
}

func (s jumpsAtCommit) Update(ctx context.Context, fn func(Reader) (Change, error)) error {
	defer s.jump()
	return s.Store.Update(ctx, fn)
}

func TestAClockThatJumpsBetweenTheClaimAndTheStep(t *testing.T) {
	scenario(t, func(w *world) {
		w.onStep = func(ctx context.Context, _ string) (json.RawMessage, error) { <-ctx.Done(); return nil, ctx.Err() }
		confirmAcross := func(jump time.Duration) Snapshot {
			s, honest := w.approve(w.prepare(jump.String())), w.store.Store
			w.store.Store = jumpsAtCommit{honest, sync.OnceFunc(func() { w.jump(jump) })}
			defer func() { w.store.Store = honest }()
			w.confirm(s)
			time.Sleep(time.Minute) // the step's timeout
			synctest.Wait()
			return w.confirm(s)
		}
		ahead := confirmAcross(48 * time.Hour)
		w.equal("outcome", fmt.Sprint(ahead.State, ": ", ahead.Reason), "failed: The step was not started, because its deadline had passed.")
		w.equal("effects", w.count(), 0)
		w.equal("a step that hangs gets no longer from a clock that goes back", confirmAcross(-48*time.Hour).State, Unknown)
		w.equal("effects", w.count(), 1)
	})
}
