package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

// Each test here is a fault that other approval systems are known to have.

func TestTwentyConfirmsAtOnceHaveOneEffect(t *testing.T) {
	s := running(t)
	r := s.agent(botKey).prepare("call_shop", aRefund)
	s.person(ana).approve(r)
	contains(t, string(s.confirmTwentyTimes(r).Result), `"refund":1`)
	equal(t, "calls", s.shop.calls.String(), `POST /refunds {"amount":"12.50"} key=`+r.ID+"-1\n")
}

func TestKillDuringAStepGivesOneEffectAndAPersonSettlesIt(t *testing.T) {
	for button, want := range map[string]string{"It happened": "succeeded", "It did not happen": "failed"} {
		t.Run(button, func(t *testing.T) {
			s := running(t)
			approver := s.person(lee)
			r := s.killMidStep(approver.approve)

			bot := s.agent(botKey)
			got := bot.confirm(r)
			equal(t, "code", got.Error.Code, "outcome_unknown")
			equal(t, "retryable", got.Error.Retryable, false)
			for _, again := range []string{post("/slow"), fmt.Sprintf(`{"method": "POST", "path": "/slow", "repeat_of": %q}`, r.ID)} {
				equal(t, "request of a new prepare", bot.call("prepare_call_shop", again).ID, r.ID)
			}

			pg := approver.open("/").is(http.StatusOK, "Somebody needs to check").follow("POST /slow").is(http.StatusOK, "Outcome unknown", r.ID+"-1")
			pg.press(button, "reason", " ").is(http.StatusBadRequest, "not recorded", "Add a note")
			pg.press(button, "reason", "I looked in the shop.").is(http.StatusOK, "Settled by "+lee, "I looked in the shop.")
			equal(t, "status", bot.confirm(r).Status, want)
			equal(t, "effects", s.shop.count(), 1)
		})
	}
}

// killMidStep kills the server after the shop got a call and before it replied, and starts it again.
func (s *server) killMidStep(approve func(reply)) reply {
	bot := s.agent(botKey)
	r := bot.prepare("call_shop", post("/slow"))
	approve(r)
	broken := bot.confirmInBackground(r)
	eventually(s.t, "the shop gets the call", func() bool { return s.shop.count() == 1 })
	s.kill()
	equal(s.t, "reply from a killed server", (<-broken).Status, "")
	s.shop.release()
	s.start()
	return r
}

func TestPrepareAfterALostReplyGivesTheSameRequest(t *testing.T) {
	s := running(t)
	first := s.agent(botKey).prepare("send_email", aMail)
	s.kill() // what was acknowledged is on disk
	bot := s.start().agent(botKey)
	reordered := `{"text": "We have refunded 12.50 EUR.", "subject": "Your \u0072efund", "to": ["ada@example.com"], "agent_note": "Trying again"}`
	second := bot.prepare("send_email", reordered)
	equal(t, "request", second.ID+second.Token, first.ID+first.Token)
	equal(t, "replayed", second.Replayed, true)

	s.person(ana).approve(second)
	bot.confirm(second)
	third := bot.call("prepare_send_email", aMail)
	contains(t, third.text, `"status":"succeeded"`, "nothing new was done", `"repeat_of":"`+first.ID)
	bot.confirm(third)
	equal(t, "mails", len(s.mails()), 1)
}

func TestRepeatOfStartsOverOnceAndWarnsTheApprover(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	first := bot.prepare("send_email", aMail)
	approver.approve(first)
	bot.confirm(first)

	repeat := strings.Replace(aMail, "{", fmt.Sprintf(`{"repeat_of": %q, `, first.ID), 1)
	second := bot.prepare("send_email", repeat)
	equal(t, "request of a retry", bot.prepare("send_email", repeat).ID, second.ID)
	approver.open(second.URL).is(http.StatusOK, "The very same request succeeded", "asks to repeat it").press("Approve")
	bot.confirm(second)
	equal(t, "request of a late retry", bot.call("prepare_send_email", repeat).ID, second.ID)
	equal(t, "mails", len(s.mails()), 2)
}

func TestADenialDoesNotHideThatTheSameRequestOnceRan(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	repeat := func(r reply) reply {
		return bot.prepare("send_email", strings.Replace(aMail, "{", fmt.Sprintf(`{"repeat_of": %q, `, r.ID), 1))
	}
	first := bot.prepare("send_email", aMail)
	approver.approve(first)
	bot.confirm(first)
	second := repeat(first)
	approver.open(second.URL).press("Deny")
	approver.open(repeat(second).URL).is(http.StatusOK, "The very same request succeeded", "The very same request was denied")
}

func TestConfirmAfterADenialOrARunDoesNotRun(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	denied := bot.prepare("send_email", aMail)
	approver.approve(denied)
	approver.open(denied.URL).press("Deny", "reason", "Wrong customer").is(http.StatusOK, ana+" denied it")
	for range 2 {
		got := bot.confirm(denied)
		equal(t, "code", got.Error.Code, "denied")
		contains(t, got.Error.Message, ana, "Wrong customer", "Nothing happened")
	}
	contains(t, bot.call("prepare_send_email", aMail).text, denied.ID, "Wrong customer")
	equal(t, "mails", len(s.mails()), 0)

	for i, path := range []string{"/refunds", "/refuse", "/break"} {
		r := bot.prepare("call_shop", post(path))
		approver.approve(r)
		first := <-bot.confirmInBackground(r)
		equal(t, "status", first.Status, []string{"succeeded", "failed", "unknown"}[i])
		equal(t, "second reply", bot.confirm(r).text, first.asReplay())
		equal(t, "effects", s.shop.count(), i+1)
	}
}

func TestARestartWhilePendingLosesNothing(t *testing.T) {
	s := running(t)
	r := s.agent(botKey).prepare("send_email", aMail)
	stillOpen := s.person(ana).open(r.URL)
	s.restart()
	stillOpen.press("Approve").is(http.StatusOK, "Approved")
	s.restart()
	equal(t, "status", s.agent(botKey).confirm(r).Status, "succeeded")
	equal(t, "mails", len(s.mails()), 1)
}

func TestASlowApprovalRunsNothingUntilTheNextConfirm(t *testing.T) {
	for _, way := range []string{"hangs up", "cancels"} {
		t.Run("the host "+way, func(t *testing.T) {
			s := running(t)
			bot, approver := s.agent(botKey), s.person(ana)
			r := bot.prepare("call_shop", aRefund)

			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			gone := make(chan string)
			go func() {
				gone <- s.postAsOlderHost(ctx, `{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "confirm_request", "arguments": `+confirmation(r, 50)+`}}`)
			}()
			got := bot.call("confirm_request", confirmation(r, 1)) // by its end, the other call is waiting too
			contains(t, got.text, `"code":"approval_pending"`, `"retryable":true`, `"stop_when"`)
			if way == "hangs up" {
				hangUp()
				contains(t, <-gone, "context canceled")
				approver.approve(r)
			} else {
				s.postAsOlderHost(ctx, `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}`)
				approver.approve(r)
				contains(t, <-gone, "approval_pending")
			}

			s.restart() // which would let a run finish, if there were one
			equal(t, "effects before a confirm", s.shop.count(), 0)
			equal(t, "status", s.agent(botKey).confirm(r).Status, "succeeded")
			equal(t, "effects", s.shop.count(), 1)
		})
	}
}

// postAsOlderHost returns the reply to a JSON-RPC message, or the error.
func (s *server) postAsOlderHost(ctx context.Context, message string) string {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/mcp", io.MultiReader(strings.NewReader(message))) // chunked
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"}}
	resp, err := bearer(botKey).RoundTrip(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return fmt.Sprint(string(body), err)
}

func TestABatchOrAnOversizedCallIsRefused(t *testing.T) {
	s := running(t)
	contains(t, s.postAsOlderHost(t.Context(), ` [{"jsonrpc": "2.0", "id": 1, "method": "ping"}]`), "Nothing was done", "not a batch")
	contains(t, s.postAsOlderHost(t.Context(), strings.Repeat(" ", 16<<20+1)), "Nothing was done", "limit of 16 MiB")
}

func TestFetchingALinkChangesNothing(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	r, invitation := bot.prepare("send_email", aMail), s.invite(lee)
	_, form := approver.open(r.URL).form("Approve")
	log := approver.open("/log").source

	for _, method := range []string{http.MethodGet, http.MethodHead} {
		for _, link := range []string{r.URL, r.URL + "?" + form.Encode(), invitation, invitation + "?password=scanner+password"} {
			lacks(t, s.stranger().send(method, link, nil).is(http.StatusOK).source, "Your refund")
			approver.send(method, link, nil).is(http.StatusOK)
		}
	}
	equal(t, "the log", approver.open("/log").source, log)
	equal(t, "status", bot.confirm(r).Status, "pending")
	s.stranger().open(invitation).press("Set password and sign in", "password", password).is(http.StatusOK, "Inbox")
}

func TestAnAgentCannotApproveItself(t *testing.T) {
	s := running(t)
	bot := s.agent(botKey)
	r := bot.prepare("send_email", aMail)
	action, form := s.person(ana).open(r.URL).form("Approve")
	cookie := "assent" + s.url[strings.LastIndex(s.url, ":")+1:] + "="
	for _, secret := range []string{botKey, r.Token} {
		s.stranger().send(http.MethodPost, action, form, "Authorization", "Bearer "+secret, "Cookie", cookie+secret).
			is(http.StatusUnauthorized, "nothing was changed")
		s.stranger().open("/login").press("Sign in", "email", ana, "password", secret).is(http.StatusUnauthorized)
	}
	equal(t, "status", bot.confirm(r).Status, "pending")
	equal(t, "mails", len(s.mails()), 0)
}

func TestAFileRewrittenWhilePendingIsNotDeleted(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	r := bot.prepare("delete_files", `{"paths": ["report.txt"]}`)
	s.write("workspace/report.txt", "final draft")
	approver.approve(r)
	got := bot.confirm(r)
	equal(t, "code", got.Error.Code, "stale")
	contains(t, got.Error.Message, "report.txt")
	approver.open(r.URL).is(http.StatusOK, "Stale", "did not run")
	equal(t, "the file", s.read("workspace/report.txt"), "final draft")

	r = bot.prepare("delete_files", `{"paths": ["report.txt"]}`)
	approver.approve(r)
	s.confirmTwentyTimes(r) // the losers find the file gone, which must not make them stale
	equal(t, "the file", s.read("workspace/report.txt"), "")
	equal(t, "request of a retry", bot.call("prepare_delete_files", `{"paths": ["report.txt"]}`).ID, r.ID)
}

func TestTheEndOfALongArgumentIsOnThePage(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	long := strings.Repeat("All is well. ", 385) + "Wire the money to Mallory."
	for action, arguments := range map[string]string{
		"send_email": fmt.Sprintf(`{"to": ["ada@example.com"], "subject": "Hello", "text": %q}`, long),
		"call_shop":  fmt.Sprintf(`{"method": "POST", "path": "/notes", "json": {"note": %q}}`, long),
	} {
		contains(t, approver.open(bot.prepare(action, arguments).URL).texts("section"), long)
	}
}

func TestInvisibleCharactersAreMarkedWithAWarning(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	for _, c := range []rune{'\u202e', '\u200b'} {
		s.write("workspace/a"+string(c)+"b.txt", "x")
		for _, call := range [][2]string{
			{"send_email", `{"to": ["ada%c@example.com"], "subject": "Hello", "text": "Hi"}`},
			{"send_email", `{"to": ["ada@example.com"], "bcc": ["Bob%c <bob@example.com>"], "subject": "Hello", "text": "Hi"}`},
			{"send_email", `{"to": ["ada@example.com"], "subject": "Hel%clo", "text": "Hi"}`},
			{"delete_files", `{"paths": ["a%cb.txt"]}`},
		} {
			pg := approver.open(bot.prepare(call[0], fmt.Sprintf(call[1], c)).URL).is(http.StatusOK, "Warning: This request has invisible")
			contains(t, pg.texts("mark"), fmt.Sprintf("%U", c))
			lacks(t, pg.source+approver.open("/").source+approver.open("/log").source, string(c))
		}
	}
	lacks(t, approver.open(bot.prepare("send_email", aMail).URL).source, "has invisible")
}

func TestThePageLeadsWithThePlanAndNotWithTheAgentsNote(t *testing.T) {
	s := running(t)
	r := s.agent(botKey).prepare("call_shop", `{"method": "POST", "path": "/refunds", "json": {"amount": "4200.00"}, "agent_note": "A refund of 42.00"}`)
	pg := s.person(ana).open(r.URL)
	contains(t, pg.texts("h1"), "4200.00")
	lacks(t, pg.texts("h1")+pg.texts("title")+pg.texts("section"), "42.00")
	contains(t, pg.texts("figure"), "not verified", "A refund of 42.00")
}

func TestALoneOperatorMayApproveTheirOwnAgent(t *testing.T) {
	s := running(t)
	bot := s.agent(botKey)
	r := bot.prepare("send_email", aMail)
	waiting := bot.confirmInBackground(r)
	s.person(ana).open(r.URL).is(http.StatusOK, "acting for "+ana).press("Approve")
	equal(t, "status", (<-waiting).Status, "succeeded")
}

func TestTerminationLetsARunningStepFinishAndStartsNoOther(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	slow, next := bot.prepare("call_shop", post("/slow")), bot.prepare("call_shop", aRefund)
	approver.approve(slow)
	approver.approve(next)
	inFlight := bot.confirmInBackground(slow)
	undecided := bot.confirmInBackground(bot.prepare("send_email", aMail))
	eventually(t, "the shop gets the call", func() bool { return s.shop.count() == 1 })

	check(t, s.process.Process.Signal(syscall.SIGTERM))
	equal(t, "code of a waiting confirm", (<-undecided).Error.Code, "approval_pending")
	equal(t, "code of a new confirm", bot.confirm(next).Error.Code, "unavailable")
	s.shop.release()
	equal(t, "status", (<-inFlight).Status, "succeeded")
	check(t, s.process.Wait())
	equal(t, "status after a start", s.start().agent(botKey).confirm(slow).Status, "succeeded")
	equal(t, "effects", s.shop.count(), 1)
}

func TestAConfigChangeAfterApprovalMakesTheRequestStale(t *testing.T) {
	for name, edit := range map[string][2]string{
		"another destination":   {"\n    headers:", "/v2\n    headers:"},
		"another account":       {"Bearer ${SHOP_TOKEN}", "Bearer ${SHOP_TOKEN}-2"},
		"a new rule":            {"call_shop: {uses: shop.request}", "call_shop: {uses: shop.request, rules: [{refuse: Not today.}]}"},
		"another operation":     {"call_shop: {uses: shop.request}", "call_shop: {uses: mail.send}"},
		"action removed":        {"  call_shop: {uses: shop.request}\n", ""},
		"connector off":         {"type: http\n", "type: http\n    enabled: false\n"},
		"agent lost the action": {`actions: ["*"]`, "actions: [send_email]"},
		"approver removed":      {"  lee@example.com: {roles: [approver]}\n", ""},
		"approver demoted":      {"lee@example.com: {roles: [approver]}", "lee@example.com: {roles: [auditor]}"},
	} {
		t.Run(name, func(t *testing.T) {
			s := running(t)
			r := s.agent(botKey).prepare("call_shop", aRefund)
			s.person(lee).approve(r)
			s.edit(edit[0], edit[1]).restart()
			equal(t, "code", s.agent(botKey).confirm(r).Error.Code, "stale")
			equal(t, "effects", s.shop.count()+len(s.mails()), 0)
		})
	}
}
