package approval_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

var errRefused = Errorf(CodeFailed, "The provider refused.")

func TestPreparesAtOnceMakeOneRequest(t *testing.T) {
	scenario(t, func(w *world) {
		var wg sync.WaitGroup
		tokens, fresh := make([]string, 20), make(chan bool, 20)
		for i := range tokens {
			wg.Go(func() {
				s := w.prepare("a")
				if tokens[i] = s.Token; !s.Replayed {
					fresh <- true
				}
			})
		}
		wg.Wait()
		w.equal("tokens", strings.Join(tokens, ""), strings.Repeat(tokens[0], 20))
		w.equal("replies that are not replays", len(fresh), 1)
	})
}

func TestHowLongAnEarlierRequestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		end     func(*world, Snapshot)
		answers time.Duration
	}{
		"pending":   {func(*world, Snapshot) {}, 24 * time.Hour},
		"approved":  {func(w *world, s Snapshot) { w.approve(s) }, time.Hour},
		"succeeded": {func(w *world, s Snapshot) { w.confirm(w.approve(s)) }, time.Hour},
		"denied":    {func(w *world, s Snapshot) { w.must(w.Deny(w.t.Context(), ana, s.ID, "", "")) }, time.Hour},
		"cancelled": {func(w *world, s Snapshot) { _, _ = w.Cancel(w.t.Context(), bot, s.Token) }, 0},
		"failed":    {func(w *world, s Snapshot) { w.failStep("a", errRefused); w.confirm(w.approve(s)) }, 0},
		"unknown":   {func(w *world, s Snapshot) { w.failStep("a", errors.New("lost")); w.confirm(w.approve(s)) }, 10_000 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				first := w.prepare("a")
				if c.end(w, first); c.answers > 0 {
					w.jump(c.answers - time.Second)
					w.equal("token just inside the time", w.prepare("a").Token, first.Token)
					w.jump(time.Second)
				}
				w.equal("replayed afterwards", w.prepare("a").Replayed, name == "unknown")
			})
		})
	}
}

func TestARequestIsItsAgentsAndUsersAlone(t *testing.T) {
	scenario(t, func(w *world) {
		s, ctx := w.approve(w.prepare("a")), w.t.Context()
		for _, other := range []Agent{{Name: "other", User: bot.User, Actions: bot.Actions}, {Name: bot.Name, Actions: bot.Actions}} {
			_, confirmErr := w.Confirm(ctx, other, s.Token, 0)
			_, cancelErr := w.Cancel(ctx, other, s.Token)
			_, getErr := w.Get(ctx, other, s.ID)
			_, historyErr := w.History(ctx, other, s.ID)
			_, repeatErr := w.Prepare(ctx, other, "do", []byte("a#"+s.ID))
			w.equal("codes", fmt.Sprint([]Code{CodeOf(confirmErr), CodeOf(cancelErr), CodeOf(getErr), CodeOf(historyErr), CodeOf(repeatErr)}),
				"[not_found not_found not_found not_found invalid_input]")
			page, _ := w.List(ctx, other, Query{}, Newest, 10)
			w.equal("listed", page.Total, 0)
			own, err := w.Prepare(ctx, other, "do", []byte("a"))
			w.must(err)
			w.equal("replayed", own.Replayed, false)
		}
		for _, token := range []string{"", s.ID, s.Token[:8], s.Token + "\x00"} {
			_, err := w.Confirm(ctx, bot, token, 0)
			w.equal("code for "+token, CodeOf(err), CodeNotFound)
		}
		w.equal("effects", w.count(), 0)
	})
}

func TestARepeatThatCameToNothingDoesNotHideTheSuccess(t *testing.T) {
	scenario(t, func(w *world) {
		first := w.run("a")
		repeat := w.prepare("a#" + first.ID)
		w.equal("repeat_of", repeat.RepeatOf, first.ID)
		_, err := w.Cancel(w.t.Context(), bot, repeat.Token)
		w.must(err)
		w.equal("request", w.prepare("a").ID, first.ID)

		_, err = w.Prepare(w.t.Context(), bot, "do", []byte("b#"+first.ID))
		w.equal("code with other arguments", CodeOf(err), CodeInvalidInput)
	})
}

func TestAfterPartialOnlyTheRestIsAskedFor(t *testing.T) {
	scenario(t, func(w *world) {
		w.failStep("b", errRefused)
		first := w.run("a b c")
		w.equal("state", first.State, Partial)
		w.equal("state of a follow-up that fails", w.run("a b c").State, Partial)
		w.prepare("a b c")
		w.jump(25 * time.Hour) // that one expires
		w.must(w.Deny(w.t.Context(), ana, w.prepare("a b c").ID, "", ""))
		w.jump(time.Hour)

		w.onStep = nil
		last := w.prepare("a b c")
		w.equal("a follow-up runs unapproved", w.confirm(last).State, Pending)
		last = w.confirm(w.approve(last))
		w.equal("state", last.State, Succeeded)
		w.equal("results", fmt.Sprintf("%s", last.Results), `[{"did":"a"} {"did":"b"} {"did":"c"}]`)
		w.equal("effects (a b, b, b c)", w.count(), 5)
	})
}

func TestLimitsRefuseOnlyNewRequests(t *testing.T) {
	scenario(t, func(w *world) {
		w.limits = Limits{OpenRequests: 2, PreparesPerMinute: 4}
		w.start()
		refusal := func(arguments string) string {
			_, err := w.Prepare(w.t.Context(), bot, "do", []byte(arguments))
			w.equal("code", CodeOf(err), CodeLimitExceeded)
			return err.Error()
		}
		a, b := w.prepare("a"), w.prepare("b")
		w.equal("names the limit", strings.Contains(refusal("c"), "2 open requests"), true)
		w.confirm(w.approve(a))
		w.confirm(w.approve(w.prepare("c")))
		w.equal("names the limit", strings.Contains(refusal("d"), "4 new requests a minute"), true)
		w.equal("a retry", w.prepare("b").ID, b.ID)
		w.jump(time.Minute)
		w.prepare("d")
	})
}

func TestExpiryIsLoggedOnceAndOutlastsAClockThatGoesBack(t *testing.T) {
	scenario(t, func(w *world) {
		approved := w.approve(w.prepare("a"))
		for i := range 300 { // more than one sweep's worth
			w.prepare(fmt.Sprint(i))
		}
		w.jump(24 * time.Hour)
		page, err := w.List(w.t.Context(), bot, Query{State: Expired}, Newest, 1)
		w.must(err)
		w.equal("expired", page.Total, 301)
		w.jump(-24 * time.Hour)
		s := w.confirm(approved)
		w.equal("state", s.State, Expired)
		w.equal("entries", len(s.Entries), 3)
	})
}

func TestChecksOfArgumentsHaveTheirOwnRateLimit(t *testing.T) {
	scenario(t, func(w *world) {
		w.limits.PreparesPerMinute = 2
		w.start()
		for _, want := range []Code{"", "", CodeLimitExceeded} {
			_, err := w.CheckPermission(w.t.Context(), bot, "do", []byte("a"))
			w.equal("code", CodeOf(err), want)
		}
		w.equal("state of a prepare", w.prepare("a").State, Pending)
	})
}
