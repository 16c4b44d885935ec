package approval_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func temporaryRefusal(after time.Duration) error {
	return &Error{Code: CodeFailed, Message: "Not now.", Temporary: true, RetryAfter: after}
}

// answerInTurn makes the attempts at steps end with these errors, and later ones succeed. It
// returns when each was made. An attempt that the provider turns away is not counted as an effect.
func (h *harness) answerInTurn(errs ...error) (attempts *[]time.Time) {
	attempts = new([]time.Time)
	h.onStep = func(context.Context, string) (json.RawMessage, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		*attempts = append(*attempts, time.Now())
		if len(*attempts) > len(errs) {
			return nil, nil
		}
		err := errs[len(*attempts)-1]
		if CodeOf(err) == CodeFailed {
			h.effects = h.effects[:len(h.effects)-1]
		}
		return nil, err
	}
	return attempts
}

func TestAStepThatWasRefusedForNowIsSentAgainAfterThePause(t *testing.T) {
	scenario(t, func(h *harness) {
		attempts := h.answerInTurn(temporaryRefusal(7*time.Second), temporaryRefusal(0))
		s := h.run("a b")
		h.equal("state", s.State, Succeeded)
		h.equal("effects", h.effectCount(), 2)
		at := *attempts
		h.equal("the pause that was asked for", at[1].Sub(at[0]).Truncate(time.Second), 7*time.Second)
		h.equal("the next pause", at[2].Sub(at[1]).Truncate(100*time.Millisecond), 500*time.Millisecond)
		events, err := h.History(h.t.Context(), bot, s.ID)
		h.must(err)
		finished := slices.IndexFunc(events, func(e Event) bool { return e.Type == EventStepFinished })
		h.equal("retries in the log", events[finished].Retries, 2)
	})
}

func TestAStepIsSentAgainOnlyIfNothingSpeaksAgainstIt(t *testing.T) {
	always := slices.Repeat([]error{temporaryRefusal(0)}, 100)
	for name, c := range map[string]struct {
		answers   []error
		meanwhile func(h *harness)
		state     State
		attempts  int
		reason    string
	}{
		"a refusal for good":      {[]error{Errorf(CodeFailed, "No.")}, nil, Failed, 1, "No."},
		"doubt marked temporary":  {[]error{&Error{Code: CodeUnknown, Message: "Lost.", Temporary: true}}, nil, Unknown, 1, "Lost."},
		"doubt at the second try": {[]error{temporaryRefusal(0), Errorf(CodeUnknown, "Lost.")}, nil, Unknown, 2, "Lost."},
		"a pause past its time":   {[]error{temporaryRefusal(50 * time.Second)}, nil, Failed, 1, "Not now. It was tried 1 time, and not again. Its timeout leaves no time"},
		"refusals without end":    {always, nil, Failed, 8, "It was tried 8 times"},
		"a stop for all": {always, func(h *harness) {
			h.must(h.ledger().Switch(h.t.Context(), Switch{On: true}))
		}, Failed, 1, "The stop switch was used"},
		"a stop that was lifted again": {always, func(h *harness) {
			h.must(h.ledger().Switch(h.t.Context(), Switch{On: true, Agent: bot.Name}))
			h.must(h.ledger().Switch(h.t.Context(), Switch{Agent: bot.Name}))
		}, Failed, 1, "The stop switch was used"},
		"a stop for another agent": {always[:1], func(h *harness) {
			h.must(h.ledger().Switch(h.t.Context(), Switch{On: true, Agent: "other"}))
		}, Succeeded, 2, ""},
		"a stop during the check": {always, func(h *harness) {
			h.setCheck(func() error { return h.ledger().Switch(h.t.Context(), Switch{On: true}) })
		}, Failed, 1, "The stop switch was used"},
		"a changed pin": {always, func(h *harness) {
			h.setCheck(func() error { return Errorf(CodeStale, "What changed: order.total.") })
		}, Failed, 1, "What changed: order.total."},
		"a clock past its deadline": {always, func(h *harness) { h.moveClock(time.Hour) }, Failed, 1, "no time"},
		"a server that stops":       {always, (*harness).Shutdown, Failed, 1, "The server is stopping."},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(h *harness) {
				attempts := h.answerInTurn(c.answers...)
				s := h.approve(h.prepare("a"))
				h.probeConfirm(bot, s)
				if c.meanwhile != nil {
					h.mu.Lock() // orders the change after the first attempt
					h.equal("attempts so far", len(*attempts), 1)
					h.mu.Unlock()
					c.meanwhile(h)
				}
				synctest.Wait()
				time.Sleep(time.Minute)
				got := h.confirm(s)
				h.equal("state", got.State, c.state)
				h.equal("attempts", len(*attempts), c.attempts)
				if !strings.Contains(got.Reason, c.reason) {
					t.Errorf("the reason is %q, want %q in it", got.Reason, c.reason)
				}
			})
		})
	}
}
