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

func (h *harness) wantReplayed(s Snapshot, want bool) {
	h.t.Helper()
	if s.Replayed != want {
		h.t.Fatalf("the %s request %q has Replayed = %v, want %v", s.State, s.Summary, s.Replayed, want)
	}
}

func TestPreparesAtOnceMakeOneRequest(t *testing.T) {
	scenario(t, func(h *harness) {
		var wg sync.WaitGroup
		tokens, fresh := make([]string, 20), make(chan bool, 20)
		for i := range tokens {
			wg.Go(func() {
				s := h.prepare("a")
				tokens[i] = s.Token
				if !s.Replayed {
					fresh <- true
				}
			})
		}
		wg.Wait()
		h.equal("tokens", strings.Join(tokens, ""), strings.Repeat(tokens[0], 20))
		h.equal("replies that are not replays", len(fresh), 1)
	})
}

func TestHowLongAnEarlierRequestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		end     func(*harness, Snapshot)
		answers time.Duration
	}{
		"pending":   {func(*harness, Snapshot) {}, 24 * time.Hour},
		"approved":  {func(h *harness, s Snapshot) { h.approve(s) }, time.Hour},
		"succeeded": {func(h *harness, s Snapshot) { h.confirm(h.approve(s)) }, time.Hour},
		"denied":    {func(h *harness, s Snapshot) { h.must(h.Deny(h.t.Context(), ana, s.ID, "", "")) }, time.Hour},
		"cancelled": {func(h *harness, s Snapshot) { _, _ = h.Cancel(h.t.Context(), bot, s.Token) }, 0},
		"failed":    {func(h *harness, s Snapshot) { h.failStep("a", errRefused); h.confirm(h.approve(s)) }, 0},
		"unknown":   {func(h *harness, s Snapshot) { h.failStep("a", errors.New("lost")); h.confirm(h.approve(s)) }, 10_000 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(h *harness) {
				first := h.prepare("a")
				c.end(h, first)
				if c.answers > 0 {
					h.moveClock(c.answers - time.Second)
					h.equal("token just inside the time", h.prepare("a").Token, first.Token)
					h.moveClock(time.Second)
				}
				h.wantReplayed(h.prepare("a"), name == "unknown")
			})
		})
	}
}

func TestARequestIsItsAgentsAndUsersAlone(t *testing.T) {
	scenario(t, func(h *harness) {
		s, ctx := h.approve(h.prepare("a")), h.t.Context()
		for _, other := range []Agent{{Name: "other", User: bot.User, Actions: bot.Actions}, {Name: bot.Name, Actions: bot.Actions}} {
			_, confirmErr := h.Confirm(ctx, other, s.Token, 0)
			_, cancelErr := h.Cancel(ctx, other, s.Token)
			_, getErr := h.Get(ctx, other, s.ID)
			_, historyErr := h.History(ctx, other, s.ID)
			_, repeatErr := h.Prepare(ctx, other, "do", []byte("a#"+s.ID))
			h.equal("codes", fmt.Sprint([]Code{CodeOf(confirmErr), CodeOf(cancelErr), CodeOf(getErr), CodeOf(historyErr), CodeOf(repeatErr)}),
				"[not_found not_found not_found not_found invalid_input]")
			page, _ := h.List(ctx, other, Query{}, Newest, 10)
			h.equal("listed", page.Total, 0)
			own, err := h.Prepare(ctx, other, "do", []byte("a"))
			h.must(err)
			h.wantReplayed(own, false)
		}
		for _, token := range []string{"", s.ID, s.Token[:8], s.Token + "\x00"} {
			_, err := h.Confirm(ctx, bot, token, 0)
			h.equal("code for "+token, CodeOf(err), CodeNotFound)
		}
		h.equal("effects", h.effectCount(), 0)
	})
}

func TestARepeatThatCameToNothingDoesNotHideTheSuccess(t *testing.T) {
	scenario(t, func(h *harness) {
		first := h.run("a")
		repeat := h.prepare("a#" + first.ID)
		h.equal("repeat_of", repeat.RepeatOf, first.ID)
		_, err := h.Cancel(h.t.Context(), bot, repeat.Token)
		h.must(err)
		h.equal("request", h.prepare("a").ID, first.ID)

		_, err = h.Prepare(h.t.Context(), bot, "do", []byte("b#"+first.ID))
		h.equal("code with other arguments", CodeOf(err), CodeInvalidInput)
	})
}

func TestAfterPartialOnlyTheRestIsAskedFor(t *testing.T) {
	scenario(t, func(h *harness) {
		h.failStep("b", errRefused)
		first := h.run("a b c")
		h.equal("state", first.State, Partial)
		h.equal("state of a follow-up that fails", h.run("a b c").State, Partial)
		h.prepare("a b c")
		h.moveClock(25 * time.Hour) // that one expires
		h.must(h.Deny(h.t.Context(), ana, h.prepare("a b c").ID, "", ""))
		h.moveClock(time.Hour)

		h.onStep = nil
		last := h.prepare("a b c")
		h.equal("a follow-up runs unapproved", h.confirm(last).State, Pending)
		last = h.confirm(h.approve(last))
		h.equal("state", last.State, Succeeded)
		h.equal("results", fmt.Sprintf("%s", last.Results), `[{"did":"a"} {"did":"b"} {"did":"c"}]`)
		h.equal("effects (a b, b, b c)", h.effectCount(), 5)
	})
}

func TestLimitsRefuseOnlyNewRequests(t *testing.T) {
	scenario(t, func(h *harness) {
		h.limits = Limits{OpenRequests: 2, PreparesPerMinute: 4}
		h.start()
		a, b := h.prepare("a"), h.prepare("b")
		h.wantError(h.tryPrepare(bot, "c"), CodeLimitExceeded, "2 open requests")
		h.confirm(h.approve(a))
		h.confirm(h.approve(h.prepare("c")))
		h.wantError(h.tryPrepare(bot, "d"), CodeLimitExceeded, "4 new requests a minute")
		h.equal("a retry", h.prepare("b").ID, b.ID)
		h.moveClock(time.Minute)
		h.prepare("d")
	})
}

func TestExpiryIsLoggedOnceAndOutlastsAClockThatGoesBack(t *testing.T) {
	scenario(t, func(h *harness) {
		approved := h.approve(h.prepare("a"))
		for i := range 300 { // more than one sweep's worth
			h.prepare(fmt.Sprint(i))
		}
		h.moveClock(24 * time.Hour)
		page, err := h.List(h.t.Context(), bot, Query{State: Expired}, Newest, 1)
		h.must(err)
		h.equal("expired", page.Total, 301)
		h.moveClock(-24 * time.Hour)
		s := h.confirm(approved)
		h.equal("state", s.State, Expired)
		h.equal("entries", len(s.Entries), 3)
	})
}

func TestChecksOfArgumentsHaveTheirOwnRateLimit(t *testing.T) {
	scenario(t, func(h *harness) {
		h.limits.PreparesPerMinute = 2
		h.start()
		for _, want := range []Code{"", "", CodeLimitExceeded} {
			_, err := h.CheckPermission(h.t.Context(), bot, "do", []byte("a"))
			h.equal("code", CodeOf(err), want)
		}
		h.equal("state of a prepare", h.prepare("a").State, Pending)
	})
}
