package e2e

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestKillDuringAStepGivesOneEffectAndAPersonSettlesIt(t *testing.T) {
	for button, want := range map[string]string{"It happened": "succeeded", "It did not happen": "failed"} {
		t.Run(button, func(t *testing.T) {
			s := Running(t)
			approver := s.Person(Lee)
			r := killMidStep(s, approver.Approve)

			bot := s.Agent(BotKey)
			got := bot.Confirm(r)
			Equal(t, "code", got.Error.Code, "outcome_unknown")
			Equal(t, "retryable", got.Error.Retryable, false)
			for _, again := range []string{PostTo("/slow"), fmt.Sprintf(`{"method": "POST", "path": "/slow", "repeat_of": %q}`, r.RequestID)} {
				Equal(t, "request of a new prepare", bot.Call("prepare_call_shop", again).RequestID, r.RequestID)
			}

			pg := approver.Open("/").Is(http.StatusOK, "Somebody needs to check").Follow("POST /slow").Is(http.StatusOK, "Outcome unknown", r.RequestID+"-1")
			pg.Press(button, "reason", " ").Is(http.StatusBadRequest, "not recorded", "Add a note")
			pg.Press(button, "reason", "I looked in the shop.").Is(http.StatusOK, "Settled by "+Lee, "I looked in the shop.")
			Equal(t, "status", bot.Confirm(r).Status, want)
			Equal(t, "effects", s.Shop.Count(), 1)
		})
	}
}

// killMidStep kills the server after the shop got a call and before it replied, and starts it again.
func killMidStep(s *Server, approve func(Reply)) Reply {
	bot := s.Agent(BotKey)
	r := bot.Prepare("call_shop", PostTo("/slow"))
	approve(r)
	broken := ConfirmInBackground(bot, r)
	Eventually(s.T, "the shop gets the call", func() bool { return s.Shop.Count() == 1 })
	s.Kill()
	Equal(s.T, "reply from a killed server", (<-broken).Status, "")
	s.Shop.Release()
	s.Start()
	return r
}

func TestPrepareAfterALostReplyGivesTheSameRequest(t *testing.T) {
	s := Running(t)
	first := s.Agent(BotKey).Prepare("send_email", AMail)
	s.Kill() // what was acknowledged is on disk
	bot := s.Start().Agent(BotKey)
	reordered := `{"text": "We have refunded 12.50 EUR.", "subject": "Your \u0072efund", "to": ["ada@example.com"], "agent_note": "Trying again"}`
	second := bot.Prepare("send_email", reordered)
	Equal(t, "request", second.RequestID+second.Token, first.RequestID+first.Token)
	Equal(t, "replayed", second.Replayed, true)

	s.Person(Ana).Approve(second)
	bot.Confirm(second)
	third := bot.Call("prepare_send_email", AMail)
	Contains(t, third.Text, `"status":"succeeded"`, "nothing new was done", `"repeat_of":"`+first.RequestID)
	bot.Confirm(third)
	Equal(t, "mails", len(s.Mails()), 1)
}

func TestTerminationLetsARunningStepFinishAndStartsNoOther(t *testing.T) {
	s := Running(t)
	bot, approver := s.Agent(BotKey), s.Person(Ana)
	slow, next := bot.Prepare("call_shop", PostTo("/slow")), bot.Prepare("call_shop", ARefund)
	approver.Approve(slow)
	approver.Approve(next)
	inFlight := ConfirmInBackground(bot, slow)
	undecided := ConfirmInBackground(bot, bot.Prepare("send_email", AMail))
	Eventually(t, "the shop gets the call", func() bool { return s.Shop.Count() == 1 })

	Check(t, s.Process.Process.Signal(syscall.SIGTERM))
	Equal(t, "code of a waiting confirm", (<-undecided).Error.Code, "approval_pending")
	Equal(t, "code of a new confirm", bot.Confirm(next).Error.Code, "unavailable")
	s.Shop.Release()
	Equal(t, "status", (<-inFlight).Status, "succeeded")
	Check(t, s.Process.Wait())
	Equal(t, "status after a start", s.Start().Agent(BotKey).Confirm(slow).Status, "succeeded")
	Equal(t, "effects", s.Shop.Count(), 1)
}
