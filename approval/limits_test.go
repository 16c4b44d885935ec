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

func (w *world) tryPrepare(agent Agent, arguments string) error {
	_, err := w.Prepare(w.t.Context(), agent, "do", []byte(arguments))
	return err
}

func (w *world) wantError(err error, code Code, text string) {
	w.t.Helper()
	if CodeOf(err) != code || !strings.Contains(fmt.Sprint(err), text) {
		w.t.Fatalf("got %s %q, want %s with %q", CodeOf(err), err, code, text)
	}
}

func (w *world) state(s Snapshot) State {
	w.t.Helper()
	r, err := w.Peek(w.t.Context(), ana.Person, s.ID)
	w.must(err)
	return r.State
}

func TestBytesPerDayHoldsThroughCancelsErasuresAndRestartsUntilMidnight(t *testing.T) {
	scenario(t, func(w *world) {
		w.limits.BytesPerDay = 350_000
		w.start()
		for n := range 3 {
			s := w.prepare(sized(n, 100_000))
			_, err := w.Cancel(w.t.Context(), bot, s.Token)
			w.must(err)
			w.must(w.Erase(w.t.Context(), ana, s.Seq(), ""))
			w.must(w.Switch(w.t.Context(), ana, Switch{On: n%2 == 0, Agent: bot.Name}))
			w.start()
		}
		w.wantError(w.tryPrepare(bot, sized(3, 100_000)), CodeLimitExceeded, "You may store 350 kB a day (bytes_per_day). 37 kB of that is left")
		w.must(w.tryPrepare(otherBot, sized(3, 100_000)))
		small := w.prepare(sized(4, 30_000))
		w.wantError(w.tryPrepare(bot, "tiny"), CodeLimitExceeded, "bytes_per_day")
		w.equal("a repeat at the limit", w.prepare(sized(4, 30_000)).ID, small.ID)

		w.jump(23 * time.Hour) // the clock began at midnight
		w.wantError(w.tryPrepare(bot, "tiny"), CodeLimitExceeded, "bytes_per_day")
		w.jump(time.Hour)
		w.must(w.tryPrepare(bot, sized(3, 300_000)))
	})
}

func TestEachUserOfAnAgentHasTheirOwnBytesPerDay(t *testing.T) {
	scenario(t, func(w *world) {
		w.limits.BytesPerDay = 150_000
		w.start()
		user := func(name string) Agent {
			return Agent{Name: "host", User: name + "@example.com", Subject: name, Actions: []string{"*"}}
		}
		w.must(w.tryPrepare(user("kim"), sized(1, 100_000)))
		w.must(w.tryPrepare(user("max"), sized(1, 100_000)))
		w.wantError(w.tryPrepare(user("kim"), sized(2, 100_000)), CodeLimitExceeded, "bytes_per_day")
	})
}

func TestRefusalsCountAgainstBytesPerDay(t *testing.T) {
	scenario(t, func(w *world) {
		w.limits.BytesPerDay = 110_000
		w.start()
		refused := "refuse " + strings.Repeat("x", 50_000)
		for range 2 {
			w.wantError(w.tryPrepare(bot, refused), CodeRefused, "A rule")
			w.start()
		}
		w.wantError(w.tryPrepare(bot, refused), CodeLimitExceeded, "bytes_per_day")
		page, err := w.Search(w.t.Context(), ana.Person, Filter{Kind: Refusals}, Newest, 10)
		w.must(err)
		w.equal("refusals in the log", len(page.Items), 2)
	})
}

func TestANearlyFullDiskTakesNoNewRequestAndLetsOpenOnesFinish(t *testing.T) {
	scenario(t, func(w *world) {
		open := w.prepare("a")
		w.spareDisk = 100_000
		w.wantError(w.tryPrepare(bot, sized(1, 100_000)), CodeUnavailable, "disk is nearly full")
		w.prepare("b")
		w.spareDisk = 0
		w.wantError(w.tryPrepare(bot, "c"), CodeUnavailable, "disk is nearly full")
		w.equal("the open request", w.confirm(w.approve(w.prepare("a"))).ID, open.ID)
		w.equal("its state", w.state(open), Succeeded)
	})
}

// confirmWaits starts a confirm, and reports whether it is still waiting once all else is.
func (w *world) confirmWaits(agent Agent, s Snapshot) bool {
	var returned atomic.Bool
	go func() {
		_, _ = w.Confirm(w.t.Context(), agent, s.Token, time.Minute)
		returned.Store(true)
	}()
	synctest.Wait()
	return !returned.Load()
}

func TestPastWaitingConfirmsAConfirmAnswersAtOnceButStillRunsWhatIsApproved(t *testing.T) {
	scenario(t, func(w *world) {
		w.limits.WaitingConfirms = 2
		w.start()
		pending := w.prepare("a")
		others, err := w.Prepare(w.t.Context(), otherBot, "do", []byte("a"))
		w.must(err)
		w.equal("the first waits", w.confirmWaits(bot, pending), true)
		w.equal("the second waits", w.confirmWaits(bot, pending), true)
		w.equal("another agent's waits", w.confirmWaits(otherBot, others), true)

		began := time.Now()
		got, err := w.Confirm(w.t.Context(), bot, pending.Token, time.Minute)
		w.must(err)
		w.equal("the third", fmt.Sprint(got.State, got.TooManyWaiting, time.Since(began)), fmt.Sprint(Pending, true, time.Duration(0)))
		w.equal("an approved request", w.run("b").State, Succeeded)

		time.Sleep(time.Minute + time.Second)
		w.equal("a later one waits", w.confirmWaits(bot, pending), true)
	})
}

func TestOneUserGetsAQuarterOfAnAgentsWaitingConfirms(t *testing.T) {
	scenario(t, func(w *world) {
		w.limits.WaitingConfirms = 4
		w.start()
		for i, name := range []string{"kim", "max", "ida", "joe", "eva"} {
			user := Agent{Name: "host", User: name + "@example.com", Subject: name, Actions: []string{"*"}}
			s, err := w.Prepare(w.t.Context(), user, "do", []byte("a"))
			w.must(err)
			w.equal(name+"'s first confirm waits", w.confirmWaits(user, s), i < 4)
			w.equal(name+"'s second confirm waits", w.confirmWaits(user, s), false)
		}
	})
}

// fillMemory reserves all of the memory budget, until the returned function is called.
func (w *world) fillMemory() (release func()) {
	first, err := w.ReserveForCall(w.t.Context(), Agent{Name: "first"}, 12<<20)
	w.must(err)
	second, err := w.ReserveForCall(w.t.Context(), Agent{Name: "second"}, 4<<20)
	w.must(err)
	return func() {
		first()
		second()
	}
}

func TestALargeRunWaitsForMemoryBeforeItsClaim(t *testing.T) {
	for name, withSize := range map[string]bool{"stored with its size": true, "stored without": false} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				large := w.approve(w.prepare(sized(1, 200_000)))
				if !withSize {
					r, err := w.Get(w.t.Context(), bot, large.ID)
					w.must(err)
					r.Size = 0
					w.must(w.store.Update(w.t.Context(), func(Reader) (Change, error) { return Change{Requests: []*Request{r.Request}}, nil }))
				}
				release := w.fillMemory()
				_, err := w.Confirm(w.t.Context(), bot, large.Token, 0)
				w.wantError(err, CodeUnavailable, "It is approved, and has not started. The server is busy")
				w.equal("its state", w.state(large), Approved)
				_, err = w.ReserveForPage(w.t.Context(), ana.Person, large.ID)
				w.wantError(err, CodeUnavailable, "busy")
				w.equal("a small request meanwhile", w.run("small").State, Succeeded)

				w.equal("a second confirm waits", w.confirmWaits(bot, large), true)
				release()
				synctest.Wait()
				w.equal("its state once there is memory", w.state(large), Succeeded)
				w.equal("effects", w.count(), 2)
				w.fillMemory() // which it has given back
			})
		})
	}
}

func TestARequestThatIsDeniedOrStoppedWhileItWaitsDoesNotRun(t *testing.T) {
	scenario(t, func(w *world) {
		denied, stopped := w.approve(w.prepare(sized(1, 200_000))), w.approve(w.prepare(sized(2, 200_000)))
		release := w.fillMemory()
		w.equal("both wait", w.confirmWaits(bot, denied) && w.confirmWaits(bot, stopped), true)
		w.must(w.Deny(w.t.Context(), ana, denied.ID, "", ""))
		w.must(w.Switch(w.t.Context(), ana, Switch{On: true}))
		release()
		synctest.Wait()
		w.equal("states", fmt.Sprint(w.state(denied), " ", w.state(stopped)), "denied approved")
		w.equal("effects", w.count(), 0)
		w.fillMemory()
	})
}

func TestOneAgentLeavesMemoryForAnothersLargestCall(t *testing.T) {
	scenario(t, func(w *world) {
		held := 0
		for ; ; held++ {
			if _, err := w.ReserveForCall(w.t.Context(), bot, 1<<20); err != nil {
				break
			}
		}
		w.equal("calls of 1 MiB at once", held, 4)
		_, err := w.ReserveForCall(w.t.Context(), otherBot, 16<<20)
		w.must(err)
	})
}

func TestStoppingTheServerEndsTheWaitForMemory(t *testing.T) {
	scenario(t, func(w *world) {
		w.onStep = func(context.Context, string) (json.RawMessage, error) { panic("it ran") }
		large := w.approve(w.prepare(sized(1, 200_000)))
		w.fillMemory()
		w.confirmWaits(bot, large)
		began := time.Now()
		w.Stop()
		w.equal("the time to stop", time.Since(began), time.Duration(0))
		w.equal("its state", w.state(large), Approved)
	})
}
