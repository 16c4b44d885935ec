package approval_test

import (
	"flag"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

// likely has what moves a request on from each state. Calls that are all equally likely would end most requests at once.
var likely = map[State]string{
	Pending:  "approve approve approve edit",
	Approved: "confirm confirm confirm switch leave",
	Unknown:  "settle",
}

const anyVerb = "confirm approve edit deny cancel switch erase settle leave wait restart restore"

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
		c.yes = !m.held
	case "wait":
		c.hours = rapid.SampledFrom([]int{1, 23, 24}).Draw(t, "hours")
	case "confirm":
		c.mishap, c.step = oneOf("mishap", "", "lost", "refused", "", "altered", "moved"), rapid.IntRange(0, 1).Draw(t, "step")
	}
	return c
}

func TestEveryHistoryOfARequestFollowsTheModel(t *testing.T) {
	t.Parallel()
	reached := map[State]int{}
	rapid.Check(t, func(t *rapid.T) {
		w, ctx, people := newWorld(t), t.Context(), directory() // which verifies the log at the end
		restart := func() {
			w.Stop()
			w.Service = w.ruledService(w.ledger(), people)
			w.must(w.Recover(ctx))
		}
		restart()
		m := newModel(rapid.SampledFrom(amounts).Draw(t, "amount"))
		s, honest := w.subject(0, m.amount), w.store.Store
		for range 16 {
			c := drawCall(t, m)
			switch c.verb {
			case "leave": // and whoever had left comes back
				maps.Copy(people, directory())
				delete(people, personOf(c.who).Email)
			case "wait":
				w.jump(time.Duration(c.hours) * time.Hour)
			case "restore":
				_, err := w.ledger().Restore(ctx, func(*Tx) error { return nil })
				w.must(err)
				restart()
			case "restart":
				restart()
			}
			if c.mishap == "altered" {
				w.store.Store = altered{Store: honest}
			}
			got := s.meets(ctx, w.Service, people, c)
			w.store.Store = honest

			var want answer
			m, want = m.after(c)
			w.equal(fmt.Sprintf("the answer to %+v", c), got, want)
			now, err := w.Get(ctx, s.agent, s.ID)
			w.must(err)
			w.equal("state, votes, finished steps and erasure",
				[4]any{now.State, len(now.Votes), now.Finished(), now.Erasure != 0}, [4]any{m.state, len(m.voters), m.done, m.erased})
		}
		reached[m.state]++
	})
	if t.Log("the histories ended as ", reached); len(reached) < 10 {
		t.Error("they should end in every state but running")
	}
}

// These histories have several requests, with repeats, follow-ups and a clock that also goes back.
func TestNoHistoryBreaksAPromise(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t) // which checks the promises at the end
		ctx, known, held := t.Context(), []Snapshot{w.prepare("a b")}, false
		pick := func(t *rapid.T) Snapshot { return known[len(known)-1-rapid.IntRange(0, len(known)-1).Draw(t, "age")] }
		confirm := func(t *rapid.T, s Snapshot) {
			w.failStep(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "step"), rapid.SampledFrom([]error{nil, errRefused, errDisk}).Draw(t, "error"))
			before := w.count()
			first, err := w.Confirm(ctx, bot, s.Token, 0)
			if held {
				w.equal("effects under the stop switch", w.count(), before)
				return
			}
			w.must(err)
			second := w.confirm(s)
			w.equal("replay", fmt.Sprint(second.Steps, second.Results), fmt.Sprint(first.Steps, first.Results))
		}
		t.Repeat(map[string]func(*rapid.T){
			"prepare": func(t *rapid.T) {
				s, err := w.Prepare(ctx, bot, "do", []byte(rapid.SampledFrom([]string{"a", "a b", "a b#" + known[0].ID}).Draw(t, "arguments")))
				if err != nil && strings.Contains(err.Error(), "erased") || CodeOf(err) == CodeInvalidInput {
					return // it would continue or repeat what was erased
				}
				w.must(err)
				known = append(known, s)
			},
			"approve": func(t *rapid.T) { s := pick(t); _ = w.Approve(ctx, ana, s.ID, s.Digest, "") },
			"confirm": func(t *rapid.T) { confirm(t, pick(t)) },
			"both":    func(t *rapid.T) { s := pick(t); _ = w.Approve(ctx, ana, s.ID, s.Digest, ""); confirm(t, s) },
			"deny":    func(t *rapid.T) { _ = w.Deny(ctx, ana, pick(t).ID, "", "") },
			"cancel":  func(t *rapid.T) { _, _ = w.Cancel(ctx, bot, pick(t).Token) },
			"settle":  func(t *rapid.T) { _ = w.Settle(ctx, ana, pick(t).ID, 0, rapid.Bool().Draw(t, "happened"), "checked") },
			"erase":   func(t *rapid.T) { _ = w.erase(pick(t)) },
			"jump":    func(t *rapid.T) { w.jump(time.Duration(rapid.IntRange(-30, 90).Draw(t, "minutes")) * time.Minute) },
			"switch":  func(*rapid.T) { held = !held; w.must(w.Switch(ctx, ana, Switch{On: held})) },
			"restart": func(t *rapid.T) {
				if w.Stop(); rapid.Bool().Draw(t, "from a backup") {
					w.restore()
				} else {
					w.start()
				}
			},
		})
	})
}
