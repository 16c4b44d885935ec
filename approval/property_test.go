package approval_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

// likely has what moves a request on from each state. Calls that are all equally likely would end most requests at once.
var likely = map[State]string{
	Pending:  "approve approve approve approve edit stand",
	Approved: "confirm confirm stand wait wait switch leave restart",
	Unknown:  "settle",
}

const anyVerb = "confirm stand approve edit deny cancel switch erase settle leave wait restart restore"

func drawCall(t *rapid.T, m model) call {
	oneOf := func(label string, words ...string) string { return rapid.SampledFrom(words).Draw(t, label) }
	c := call{verb: oneOf("verb", strings.Fields(strings.Repeat(likely[m.state]+" ", 4)+anyVerb)...), who: "a"}
	switch c.verb {
	case "approve", "edit":
		c.shown, c.amount = oneOf("shown", m.amount, m.amount, m.amount, m.amount, "small", "large"), oneOf("amount", amounts...)
		fallthrough
	case "deny", "settle", "leave":
		c.who, c.yes = oneOf("who", strings.Split(without(everybody, m.voters)+everybody, "")...), rapid.Bool().Draw(t, "yes")
	case "erase":
		c.who = oneOf("who", "a", "a", "l")
	case "switch":
		c.yes, c.seconds = !m.held, 1 // in which the server notices
	case "wait", "restart":
		c.seconds = rapid.SampledFrom([]int{1, max(m.dueIn-1, 0), m.dueIn, secondsOfDelay, max(m.secondsLeft-1, 0), secondsToDecide}).Draw(t, "seconds")
	}
	c.failure, c.step = oneOf("failure", "", "lost", "refused", "", "altered", "moved"), rapid.IntRange(0, 1).Draw(t, "step")
	if c.failure == "altered" && !slices.Contains([]string{"confirm", "wait"}, c.verb) {
		c.failure = "" // since other calls read the plan too
	}
	return c
}

// afterAll returns the model after a call and the seconds that follow it, in which the server starts the request
// as soon as it may. The answer includes the steps that the server sent.
func (m model) afterAll(c call) (model, answer) {
	var a answer
	then := func(verb string, seconds int) {
		var next answer
		m, next = m.after(call{verb: verb, seconds: seconds, failure: c.failure, step: c.step})
		a.sent += next.sent
	}
	switch c.verb {
	case "wait":
	case "restart": // the server is down for those seconds
		then("wait", c.seconds)
		c.seconds = 0
	case "stand":
		then("stand", 0)
		c.verb = "confirm"
		fallthrough
	default:
		m, a = m.after(c)
	}
	if c.verb != "switch" {
		then("server", 0)
	}
	for range c.seconds {
		then("wait", 1)
		then("server", 0)
	}
	return m, a
}

func TestEveryHistoryOfARequestFollowsTheModel(t *testing.T) {
	t.Parallel()
	reached, byServer := map[State]int{}, map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) { reached[checkHistory(t, byServer)]++ })
	})
	t.Log("the histories ended as", reached, "and the server started a request after", byServer)
	if len(reached) < 10 {
		t.Error("they should end in every state but running")
	}
	for _, verb := range []string{"approve", "wait", "restart", "switch"} {
		if byServer[verb] == 0 {
			t.Error("the server never started a request after", verb)
		}
	}
}

// checkHistory compares one random history with the model, and returns its last state. byServer counts the calls
// after which the server sent a step.
func checkHistory(t *rapid.T, byServer map[string]int) State {
	h, ctx, people := newHarness(t), t.Context(), directory() // which verifies the log at the end
	world, serverSent := h.newServerCalls(), newSentSteps()
	restart := func() {
		h.Shutdown()
		h.Service = world.service(h.ledger(), people)
		h.must(h.Recover(ctx))
		h.ResumeConfirms()
	}
	restart()
	m := newModel(rapid.SampledFrom(amounts).Draw(t, "amount"), rapid.Bool().Draw(t, "delayed"))
	s, original := world.newRequest(0, m), h.store.Store
	for range 16 {
		c := drawCall(t, m)
		world.set(s, activeCall{c, serverSent.add})
		switch c.verb {
		case "leave": // and whoever had left comes back
			maps.Copy(people, directory())
			delete(people, personOf(c.who).Email)
		case "restore":
			_, err := h.ledger().Restore(ctx, func(*Tx) error { return nil })
			h.must(err)
			restart()
		case "restart":
			h.Shutdown()
		}
		if c.failure == "altered" {
			h.store.Store = tamperedStore{Store: original}
		}
		got := s.perform(ctx, h.Service, people, c)
		time.Sleep(time.Duration(c.seconds) * time.Second)
		if c.verb == "restart" {
			restart()
		}
		synctest.Wait()
		h.store.Store = original
		if len(serverSent) > 0 {
			byServer[c.verb]++
		}
		got.sent += serverSent.take()

		var want answer
		m, want = m.afterAll(c)
		h.equal(fmt.Sprintf("the answer to %+v", c), got, want)
		now, err := h.Get(ctx, s.agent, s.ID)
		h.must(err)
		h.equal("state, votes, finished steps and erasure",
			[4]any{now.State, len(now.Votes), now.Finished(), now.Erasure != 0}, [4]any{m.state, len(m.voters), m.done, m.erased})
		h.equal("it is scheduled", now.Scheduled, m.state == Approved && !m.due())
		h.equal("a confirm stands", now.Stands(), m.stands && (m.state == Pending || m.state == Approved))
	}
	return m.state
}

// These histories have several requests, with repeats, follow-ups and a clock that also goes back.
func TestNoHistoryBreaksAPromise(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		h := newHarness(t) // which checks the promises at the end
		ctx, known, held := t.Context(), []Snapshot{h.prepare("a b")}, false
		pick := func(t *rapid.T) Snapshot { return known[len(known)-1-rapid.IntRange(0, len(known)-1).Draw(t, "age")] }
		confirm := func(t *rapid.T, s Snapshot) {
			h.failStep(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "step"), rapid.SampledFrom([]error{nil, errRefused, errDisk}).Draw(t, "error"))
			before := h.effectCount()
			first, err := h.Confirm(ctx, bot, s.Token, 0)
			if held {
				h.equal("effects under the stop switch", h.effectCount(), before)
				return
			}
			h.must(err)
			second := h.confirm(s)
			h.equal("replay", fmt.Sprint(second.Steps, second.Results), fmt.Sprint(first.Steps, first.Results))
		}
		t.Repeat(map[string]func(*rapid.T){
			"prepare": func(t *rapid.T) {
				s, err := h.Prepare(ctx, bot, "do", []byte(rapid.SampledFrom([]string{"a", "a b", "a b#" + known[0].ID}).Draw(t, "arguments")))
				if err != nil && strings.Contains(err.Error(), "erased") || CodeOf(err) == CodeInvalidInput {
					return // it would continue or repeat what was erased
				}
				h.must(err)
				known = append(known, s)
			},
			"approve": func(t *rapid.T) { s := pick(t); _ = h.Approve(ctx, ana, s.ID, s.Digest, "") },
			"confirm": func(t *rapid.T) { confirm(t, pick(t)) },
			"both":    func(t *rapid.T) { s := pick(t); _ = h.Approve(ctx, ana, s.ID, s.Digest, ""); confirm(t, s) },
			"deny":    func(t *rapid.T) { _ = h.Deny(ctx, ana, pick(t).ID, "", "") },
			"cancel":  func(t *rapid.T) { _, _ = h.Cancel(ctx, bot, pick(t).Token) },
			"settle":  func(t *rapid.T) { _ = h.Settle(ctx, ana, pick(t).ID, 0, rapid.Bool().Draw(t, "happened"), "checked") },
			"erase":   func(t *rapid.T) { _ = h.erase(pick(t)) },
			"jump":    func(t *rapid.T) { h.moveClock(time.Duration(rapid.IntRange(-30, 90).Draw(t, "minutes")) * time.Minute) },
			"switch":  func(*rapid.T) { held = !held; h.must(h.Switch(ctx, ana, Switch{On: held})) },
			"restart": func(t *rapid.T) {
				h.Shutdown()
				if rapid.Bool().Draw(t, "from a backup") {
					h.restore()
				} else {
					h.start()
				}
			},
		})
	})
}
