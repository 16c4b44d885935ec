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

func notNow(after time.Duration) error {
	return &Error{Code: CodeFailed, Message: "Not now.", Temporary: true, RetryAfter: after}
}

// answerInTurn makes the attempts at steps end with these errors, and later ones succeed. It
// returns when each was made. An attempt that the provider turns away is not counted as an effect.
func (w *world) answerInTurn(errs ...error) (attempts *[]time.Time) {
	attempts = new([]time.Time)
	w.onStep = func(context.Context, string) (json.RawMessage, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		*attempts = append(*attempts, time.Now())
		if len(*attempts) > len(errs) {
			return nil, nil
		}
		err := errs[len(*attempts)-1]
		if CodeOf(err) == CodeFailed {
			w.effects = w.effects[:len(w.effects)-1]
		}
		return nil, err
	}
	return attempts
}

func TestAStepThatWasRefusedForNowIsSentAgainAfterThePause(t *testing.T) {
	scenario(t, func(w *world) {
		attempts := w.answerInTurn(notNow(7*time.Second), notNow(0))
		s := w.run("a b")
		w.equal("state", s.State, Succeeded)
		w.equal("effects", w.count(), 2)
		at := *attempts
		w.equal("the pause that was asked for", at[1].Sub(at[0]).Truncate(time.Second), 7*time.Second)
		w.equal("the next pause", at[2].Sub(at[1]).Truncate(100*time.Millisecond), 500*time.Millisecond)
		events, err := w.History(w.t.Context(), bot, s.ID)
		w.must(err)
		finished := slices.IndexFunc(events, func(e Event) bool { return e.Type == EventStepFinished })
		w.equal("retries in the log", events[finished].Retries, 2)
	})
}

func TestAStepIsSentAgainOnlyIfNothingSpeaksAgainstIt(t *testing.T) {
	always := slices.Repeat([]error{notNow(0)}, 100)
	for name, c := range map[string]struct {
		answers   []error
		meanwhile func(w *world)
		state     State
		attempts  int
		reason    string
	}{
		"a refusal for good":      {[]error{Errorf(CodeFailed, "No.")}, nil, Failed, 1, "No."},
		"doubt marked temporary":  {[]error{&Error{Code: CodeUnknown, Message: "Lost.", Temporary: true}}, nil, Unknown, 1, "Lost."},
		"doubt at the second try": {[]error{notNow(0), Errorf(CodeUnknown, "Lost.")}, nil, Unknown, 2, "Lost."},
		"a pause past its time":   {[]error{notNow(50 * time.Second)}, nil, Failed, 1, "Not now. It was tried 1 time, and not again. Its timeout leaves no time"},
		"refusals without end":    {always, nil, Failed, 8, "It was tried 8 times"},
		"a stop for all": {always, func(w *world) {
			w.must(w.ledger().Switch(w.t.Context(), Switch{On: true}))
		}, Failed, 1, "The stop switch was used"},
		"a stop that was lifted again": {always, func(w *world) {
			w.must(w.ledger().Switch(w.t.Context(), Switch{On: true, Agent: bot.Name}))
			w.must(w.ledger().Switch(w.t.Context(), Switch{Agent: bot.Name}))
		}, Failed, 1, "The stop switch was used"},
		"a stop for another agent": {always[:1], func(w *world) {
			w.must(w.ledger().Switch(w.t.Context(), Switch{On: true, Agent: "other"}))
		}, Succeeded, 2, ""},
		"a stop during the check": {always, func(w *world) {
			w.onCheck = func() error { return w.ledger().Switch(w.t.Context(), Switch{On: true}) }
		}, Failed, 1, "The stop switch was used"},
		"a changed pin": {always, func(w *world) {
			w.onCheck = func() error { return Errorf(CodeStale, "What changed: order.total.") }
		}, Failed, 1, "What changed: order.total."},
		"a clock past its deadline": {always, func(w *world) { w.jump(time.Hour) }, Failed, 1, "no time"},
		"a server that stops":       {always, (*world).Stop, Failed, 1, "The server is stopping."},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				attempts := w.answerInTurn(c.answers...)
				s := w.approve(w.prepare("a"))
				w.confirmWaits(bot, s)
				if c.meanwhile != nil {
					w.mu.Lock() // orders the change after the first attempt
					w.equal("attempts so far", len(*attempts), 1)
					w.mu.Unlock()
					c.meanwhile(w)
				}
				synctest.Wait()
				time.Sleep(time.Minute)
				got := w.confirm(s)
				w.equal("state", got.State, c.state)
				w.equal("attempts", len(*attempts), c.attempts)
				if !strings.Contains(got.Reason, c.reason) {
					t.Errorf("the reason is %q, want %q in it", got.Reason, c.reason)
				}
			})
		})
	}
}
