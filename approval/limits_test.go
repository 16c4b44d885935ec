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

var otherBot = Agent{Name: "other", Actions: []string{"*"}}

// sized returns different arguments for each n, whose plan takes about that many bytes.
func sized(n, bytes int) string { return fmt.Sprint(n, strings.Repeat("x", bytes/3)) }

func (h *harness) tryPrepare(agent Agent, arguments string) error {
	_, err := h.Prepare(h.t.Context(), agent, "do", []byte(arguments))
	return err
}

func (h *harness) wantError(err error, code Code, text string) {
	h.t.Helper()
	if CodeOf(err) != code || !strings.Contains(fmt.Sprint(err), text) {
		h.t.Fatalf("got %s %q, want %s with %q", CodeOf(err), err, code, text)
	}
}

func (h *harness) state(s Snapshot) State {
	h.t.Helper()
	r, err := h.Peek(h.t.Context(), ana.Person, s.ID)
	h.must(err)
	return r.State
}

func TestBytesPerDayHoldsThroughCancelsErasuresAndRestartsUntilMidnight(t *testing.T) {
	scenario(t, func(h *harness) {
		h.limits.BytesPerDay = 350_000
		h.start()
		for n := range 3 {
			s := h.prepare(sized(n, 100_000))
			_, err := h.Cancel(h.t.Context(), bot, s.Token)
			h.must(err)
			h.must(h.Erase(h.t.Context(), ana, s.Seq(), ""))
			h.must(h.Switch(h.t.Context(), ana, Switch{On: n%2 == 0, Agent: bot.Name}))
			h.start()
		}
		h.wantError(h.tryPrepare(bot, sized(3, 100_000)), CodeLimitExceeded, "You may store 350 kB a day (bytes_per_day). 37 kB of that is left")
		h.must(h.tryPrepare(otherBot, sized(3, 100_000)))
		small := h.prepare(sized(4, 30_000))
		h.wantError(h.tryPrepare(bot, "tiny"), CodeLimitExceeded, "bytes_per_day")
		h.equal("a repeat at the limit", h.prepare(sized(4, 30_000)).ID, small.ID)

		h.moveClock(23 * time.Hour) // the clock began at midnight
		h.wantError(h.tryPrepare(bot, "tiny"), CodeLimitExceeded, "bytes_per_day")
		h.moveClock(time.Hour)
		h.must(h.tryPrepare(bot, sized(3, 300_000)))
	})
}

func TestEachUserOfAnAgentHasTheirOwnBytesPerDay(t *testing.T) {
	scenario(t, func(h *harness) {
		h.limits.BytesPerDay = 150_000
		h.start()
		user := func(name string) Agent {
			return Agent{Name: "host", User: name + "@example.com", Subject: name, Actions: []string{"*"}}
		}
		h.must(h.tryPrepare(user("kim"), sized(1, 100_000)))
		h.must(h.tryPrepare(user("max"), sized(1, 100_000)))
		h.wantError(h.tryPrepare(user("kim"), sized(2, 100_000)), CodeLimitExceeded, "bytes_per_day")
	})
}

func TestRefusalsCountAgainstBytesPerDay(t *testing.T) {
	scenario(t, func(h *harness) {
		h.limits.BytesPerDay = 110_000
		h.start()
		refused := "refuse " + strings.Repeat("x", 50_000)
		for range 2 {
			h.wantError(h.tryPrepare(bot, refused), CodeRefused, "A rule")
			h.start()
		}
		h.wantError(h.tryPrepare(bot, refused), CodeLimitExceeded, "bytes_per_day")
		page, err := h.Search(h.t.Context(), ana.Person, Filter{Kind: Refusals}, Newest, 10)
		h.must(err)
		h.equal("refusals in the log", len(page.Items), 2)
	})
}

func TestANearlyFullDiskTakesNoNewRequestAndLetsOpenOnesFinish(t *testing.T) {
	scenario(t, func(h *harness) {
		open := h.prepare("a")
		h.spareDisk = 100_000
		h.wantError(h.tryPrepare(bot, sized(1, 100_000)), CodeUnavailable, "disk is nearly full")
		h.prepare("b")
		h.spareDisk = 0
		h.wantError(h.tryPrepare(bot, "c"), CodeUnavailable, "disk is nearly full")
		h.equal("the open request", h.confirm(h.approve(h.prepare("a"))).ID, open.ID)
		h.equal("its state", h.state(open), Succeeded)
	})
}

// What probeConfirm finds.
const (
	confirmWaiting  = "still waiting"
	confirmReturned = "returned"
)

// probeConfirm starts a confirm, and says whether it has returned once every goroutine is blocked.
func (h *harness) probeConfirm(agent Agent, s Snapshot) string {
	var returned atomic.Bool
	go func() {
		_, _ = h.Confirm(h.t.Context(), agent, s.Token, time.Minute)
		returned.Store(true)
	}()
	synctest.Wait()
	if returned.Load() {
		return confirmReturned
	}
	return confirmWaiting
}

func TestPastWaitingConfirmsAConfirmAnswersAtOnceButStillRunsWhatIsApproved(t *testing.T) {
	scenario(t, func(h *harness) {
		h.limits.WaitingConfirms = 2
		h.start()
		pending := h.prepare("a")
		others, err := h.Prepare(h.t.Context(), otherBot, "do", []byte("a"))
		h.must(err)
		h.equal("the first", h.probeConfirm(bot, pending), confirmWaiting)
		h.equal("the second", h.probeConfirm(bot, pending), confirmWaiting)
		h.equal("another agent's", h.probeConfirm(otherBot, others), confirmWaiting)

		began := time.Now()
		got, err := h.Confirm(h.t.Context(), bot, pending.Token, time.Minute)
		h.must(err)
		h.equal("the third", fmt.Sprint(got.State, got.TooManyWaiting, time.Since(began)), fmt.Sprint(Pending, true, time.Duration(0)))
		h.equal("an approved request", h.run("b").State, Succeeded)

		time.Sleep(time.Minute + time.Second)
		h.equal("a later one", h.probeConfirm(bot, pending), confirmWaiting)
	})
}

func TestOneUserGetsAQuarterOfAnAgentsWaitingConfirms(t *testing.T) {
	scenario(t, func(h *harness) {
		h.limits.WaitingConfirms = 4
		h.start()
		for i, name := range []string{"kim", "max", "ida", "joe", "eva"} {
			user := Agent{Name: "host", User: name + "@example.com", Subject: name, Actions: []string{"*"}}
			s, err := h.Prepare(h.t.Context(), user, "do", []byte("a"))
			h.must(err)
			want := confirmWaiting
			if i >= 4 {
				want = confirmReturned
			}
			h.equal(name+"'s first confirm", h.probeConfirm(user, s), want)
			h.equal(name+"'s second confirm", h.probeConfirm(user, s), confirmReturned)
		}
	})
}

// fillMemory reserves all of the memory budget, until the returned function is called.
func (h *harness) fillMemory() (release func()) {
	first, err := h.ReserveForCall(h.t.Context(), Agent{Name: "first"}, 12<<20)
	h.must(err)
	second, err := h.ReserveForCall(h.t.Context(), Agent{Name: "second"}, 4<<20)
	h.must(err)
	return func() {
		first()
		second()
	}
}

func TestALargeRunWaitsForMemoryBeforeItsClaim(t *testing.T) {
	for name, withSize := range map[string]bool{"stored with its size": true, "stored without": false} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(h *harness) {
				large := h.approve(h.prepare(sized(1, 200_000)))
				if !withSize {
					r, err := h.Get(h.t.Context(), bot, large.ID)
					h.must(err)
					r.Size = 0
					h.must(h.store.Update(h.t.Context(), func(Reader) (Change, error) { return Change{Requests: []*Request{r.Request}}, nil }))
				}
				release := h.fillMemory()
				_, err := h.Confirm(h.t.Context(), bot, large.Token, 0)
				h.wantError(err, CodeUnavailable, "It is approved, and has not started. The server is busy")
				h.equal("its state", h.state(large), Approved)
				_, err = h.ReserveForPage(h.t.Context(), ana.Person, large.ID)
				h.wantError(err, CodeUnavailable, "busy")
				h.equal("a small request meanwhile", h.run("small").State, Succeeded)

				h.equal("a second confirm", h.probeConfirm(bot, large), confirmWaiting)
				release()
				synctest.Wait()
				h.equal("its state once there is memory", h.state(large), Succeeded)
				h.equal("effects", h.effectCount(), 2)
				h.fillMemory() // which it has given back
			})
		})
	}
}

func TestARequestThatIsDeniedOrStoppedWhileItWaitsDoesNotRun(t *testing.T) {
	scenario(t, func(h *harness) {
		denied, stopped := h.approve(h.prepare(sized(1, 200_000))), h.approve(h.prepare(sized(2, 200_000)))
		release := h.fillMemory()
		h.equal("the confirm to be denied", h.probeConfirm(bot, denied), confirmWaiting)
		h.equal("the confirm to be stopped", h.probeConfirm(bot, stopped), confirmWaiting)
		h.must(h.Deny(h.t.Context(), ana, denied.ID, "", ""))
		h.must(h.Switch(h.t.Context(), ana, Switch{On: true}))
		release()
		synctest.Wait()
		h.equal("states", fmt.Sprint(h.state(denied), " ", h.state(stopped)), "denied approved")
		h.equal("effects", h.effectCount(), 0)
		h.fillMemory()
	})
}

func TestOneAgentLeavesMemoryForAnothersLargestCall(t *testing.T) {
	scenario(t, func(h *harness) {
		held := 0
		for ; ; held++ {
			if _, err := h.ReserveForCall(h.t.Context(), bot, 1<<20); err != nil {
				break
			}
		}
		h.equal("calls of 1 MiB at once", held, 4)
		_, err := h.ReserveForCall(h.t.Context(), otherBot, 16<<20)
		h.must(err)
	})
}

func TestStoppingTheServerEndsTheWaitForMemory(t *testing.T) {
	scenario(t, func(h *harness) {
		h.onStep = func(context.Context, string) (json.RawMessage, error) { panic("it ran") }
		large := h.approve(h.prepare(sized(1, 200_000)))
		h.fillMemory()
		h.probeConfirm(bot, large)
		began := time.Now()
		h.Shutdown()
		h.equal("the time to stop", time.Since(began), time.Duration(0))
		h.equal("its state", h.state(large), Approved)
	})
}
