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

// makeEveryWrite makes each kind of commit that a request can cause, and repeats a call that fails, as
// callers are told to. It returns the log's entries, and how many calls it repeated.
func (h *harness) makeEveryWrite() (log string, repeats int) {
	ctx := h.t.Context()
	retryOnce := func(call func() error) {
		if err := call(); errors.Is(err, errDisk) {
			repeats++
			err = call()
			if CodeOf(err) != CodeRefused { // which says that the first one landed
				h.must(err)
			}
		} else {
			h.must(err)
		}
	}
	prepare := func(steps string) (s Snapshot) {
		retryOnce(func() (err error) { s, err = h.Prepare(ctx, bot, "do", []byte(steps)); return err })
		retryOnce(func() error { return h.Approve(ctx, ana, s.ID, s.Digest, "") })
		return s
	}
	confirm := func(s Snapshot) {
		retryOnce(func() error { _, err := h.Confirm(ctx, bot, s.Token, 0); return err })
		time.Sleep(2 * time.Minute) // for a claim that nobody acts on to pass its deadline
	}
	h.failStep("doubtful", errors.New("connection reset"))
	done, doubtful, denied, cancelled := prepare("a b"), prepare("doubtful"), prepare("denied"), prepare("cancelled")
	prepare("expired")
	retryOnce(func() error { return h.Switch(ctx, ana, Switch{On: true}) })
	retryOnce(func() error { return h.Switch(ctx, ana, Switch{}) })
	confirm(done)
	confirm(doubtful)
	retryOnce(func() error { return h.Settle(ctx, ana, doubtful.ID, 1, true, "I looked.") })
	retryOnce(func() error { return h.Deny(ctx, ana, denied.ID, "", "") })
	retryOnce(func() error { _, err := h.Cancel(ctx, bot, cancelled.Token); return err })
	retryOnce(func() error { return h.erase(denied) })
	time.Sleep(time.Hour)
	retryOnce(func() error { return h.Sweep(ctx) })

	h.must(h.store.View(ctx, func(rd Reader) error {
		size, err := rd.LogSize()
		for index := range size {
			leaf, err := rd.Leaf(index)
			h.must(err)
			var entry struct{ Type string }
			h.must(json.Unmarshal(leaf.Data, &entry))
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
			h := newHarness(t)
			h.store.setFaults(make([]fault, commits+1)...)
			clean, _ = h.makeEveryWrite()
			h.equal("commits", commits+1-len(h.store.faults), commits)
		})
	})
	for commit := range commits {
		for name, f := range map[string]fault{"is lost": commitLost, "lands but fails": commitLandsButFails} {
			t.Run(fmt.Sprint("commit ", commit, " ", name), func(t *testing.T) {
				scenario(t, func(h *harness) {
					h.store.setFaults(append(make([]fault, commit), f)...)
					log, repeats := h.makeEveryWrite()
					want, effects, told := clean, 3, 1
					switch {
					case slices.Contains([]int{claimOfDone + 1, claimOfDone + 2, claimOfDoubtful + 1}, commit):
						told = 0 // the server saves a result again by itself
					case f == commitLost:
					case commit == claimOfDone: // nobody acts on a claim that reported failure
						want, effects = strings.Replace(clean, "step_finished step_started step_finished", "step_lost", 1), 1
					case commit == claimOfDoubtful:
						want, effects = strings.Replace(clean, "step_finished settled", "step_lost settled", 1), 2
					}
					h.equal("calls that reported the failure", repeats, told)
					h.equal("the log", log, want)
					h.equal("effects", h.effectCount(), effects)
				})
			})
		}
	}
}

func TestAClockThatJumpsDuringAStep(t *testing.T) {
	scenario(t, func(h *harness) {
		for jump, want := range map[time.Duration]State{-48 * time.Hour: Succeeded, 48 * time.Hour: Partial} {
			h.onStep = func(context.Context, string) (json.RawMessage, error) {
				h.moveClock(jump)
				return json.RawMessage(`{}`), nil
			}
			before, s := h.effectCount(), h.run(fmt.Sprint("a b", jump))
			h.equal(fmt.Sprint("state after a jump of ", jump), s.State, want)
			h.equal("effects", h.effectCount()-before, s.Finished())
		}
	})
}

// clockJumpStore moves the clock just after the next commit.
type clockJumpStore struct {
	Store
	jump func()
}

func (s clockJumpStore) Update(ctx context.Context, fn func(Reader) (Change, error)) error {
	defer s.jump()
	return s.Store.Update(ctx, fn)
}

func TestAClockThatJumpsBetweenTheClaimAndTheStep(t *testing.T) {
	scenario(t, func(h *harness) {
		h.onStep = func(ctx context.Context, _ string) (json.RawMessage, error) { <-ctx.Done(); return nil, ctx.Err() }
		confirmAcross := func(jump time.Duration) Snapshot {
			s, original := h.approve(h.prepare(jump.String())), h.store.Store
			h.store.Store = clockJumpStore{original, sync.OnceFunc(func() { h.moveClock(jump) })}
			defer func() { h.store.Store = original }()
			h.confirm(s)
			time.Sleep(time.Minute) // the step's timeout
			synctest.Wait()
			return h.confirm(s)
		}
		ahead := confirmAcross(48 * time.Hour)
		h.equal("outcome", fmt.Sprint(ahead.State, ": ", ahead.Reason), "failed: The step was not started, because its deadline had passed.")
		h.equal("effects", h.effectCount(), 0)
		h.equal("a step that hangs gets no longer from a clock that goes back", confirmAcross(-48*time.Hour).State, Unknown)
		h.equal("effects", h.effectCount(), 1)
	})
}
