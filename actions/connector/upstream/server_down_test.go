package upstream_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestAnUpstreamKilledMidCallIsUnknownAndNeverCalledAgain(t *testing.T) {
	s, f := InstallUpstream(t, false, "")
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	Complete(bot, approver, "up_spawn", `{}`)
	r := bot.Prepare("up_act", `{"hang": true}`)
	approver.Approve(r)
	confirmed := ConfirmInBackground(bot, r)
	Eventually(t, "the call arrives", func() bool { return f.Count("calls") == 2 })
	Check(t, f.Last(t, "starts").Kill())

	Equal(t, "code", (<-confirmed).Error.Code, "outcome_unknown")
	Eventually(t, "what it left behind has ended", AwaitExit(f.Last(t, "grandchildren")))
	Eventually(t, "it is back", func() bool { return bot.Call("prepare_up_pay", `{"to": "ada"}`).Status == "pending" })
	Equal(t, "code once it is back", bot.Confirm(r).Error.Code, "outcome_unknown")
	Equal(t, "request for the same arguments", bot.Call("prepare_up_act", `{"hang": true}`).RequestID, r.RequestID)
	Equal(t, "calls", f.Read("calls"), "spawn {}\nact {\"hang\":true}\n")
	Equal(t, "starts", f.Count("starts"), 2)
}

func TestWithoutConsentNoChildIsStarted(t *testing.T) {
	s, f := InstallUpstream(t, false, "")
	Lacks(t, ToolNames(s.Edit("egress: true", "egress: false").Start().Agent(BotKey)), "up_")
	Contains(t, s.Log.String(), "Connector up is off")
	Equal(t, "starts", f.Count("starts"), 0)
}

func TestAnUpstreamThatIsDownMakesOnlyItsOwnActionsUnavailable(t *testing.T) {
	s, f := InstallUpstream(t, false, "")
	s.Edit("\nactions:\n", "\nactions:\n  settle: {uses: up.act}\n")
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	waiting := []Reply{bot.Prepare("up_pay", `{"to": "ada"}`), bot.Prepare("settle", `{}`)}
	for _, r := range waiting {
		approver.Approve(r)
	}
	onlyItsOwn := func() {
		t.Helper()
		for _, got := range []Reply{bot.Call("prepare_up_act", `{}`), bot.Call("prepare_settle", `{"a": 1}`), bot.Call("up_look", `{}`), bot.Confirm(waiting[0]), bot.Confirm(waiting[1])} {
			Contains(t, got.Text, `"code":"unavailable"`, `"retryable":true`)
		}
		Contains(t, bot.Call("prepare_send_email", AMail).Text, `"status":"pending"`)
	}

	s.Write("fake/broken", "yes")
	Check(t, f.Last(t, "starts").Kill())
	Eventually(t, "the log says why", func() bool {
		return strings.Contains(s.Log.String(), "exit status 3). Its last error output: cannot sign in with [secret]")
	})
	s.Restart()
	bot = s.Agent(BotKey)
	onlyItsOwn() // down from the start

	s.Write("fake/broken", "")
	Eventually(t, "it is back", func() bool { return strings.Contains(ToolNames(bot), "prepare_settle") })
	s.Write("fake/broken", "yes")
	Check(t, f.Last(t, "starts").Kill())
	onlyItsOwn() // down later
	Contains(t, ToolNames(bot), "prepare_up_pay")

	s.Write("fake/broken", "")
	s.Restart()
	for _, r := range waiting {
		Equal(t, "status", s.Agent(BotKey).Call("confirm_request", Confirmation(r, 50)).Status, "succeeded")
	}
	Equal(t, "calls", f.Count("calls"), 2)
}

func TestARemoteUpstreamMayStartLateAndForgetItsSessions(t *testing.T) {
	s, u := InstallSDKUpstream(t)
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	Equal(t, "code", bot.Call("prepare_up_send", `{}`).Error.Code, "unavailable")
	Contains(t, s.Log.String(), "Connector up is down", "connection refused")

	stop := u.Serve(t, false)
	Eventually(t, "it is found", func() bool { return strings.Contains(ToolNames(bot), "prepare_up_send") })
	r := bot.Prepare("up_send", `{}`)
	approver.Approve(r)
	Check(t, stop())
	Equal(t, "code", bot.Confirm(r).Error.Code, "unavailable")

	stop = u.Serve(t, false)
	Eventually(t, "it runs", func() bool { return bot.Confirm(r).Status == "succeeded" })
	Check(t, stop())
	u.Serve(t, false)
	_, got := CallRaw(bot, "up_peek", `{}`)
	Contains(t, got, "call 2")
}

func TestAnUpstreamOfOnlyTheNewestProtocolWorksAndIsNotCached(t *testing.T) {
	s, u := InstallSDKUpstream(t)
	u.Serve(t, true)
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	Contains(t, Complete(bot, approver, "up_send", `{"region": "eu"}`).Text, `"status":"succeeded"`, "call 1")

	r := bot.Prepare("up_send", `{}`)
	approver.Approve(r)
	u.Description.Store("Sends to everybody.")
	Equal(t, "status", bot.Confirm(r).Status, "stale")
	Equal(t, "calls", u.Calls.Load(), 1)
}

func TestAHungReadDoesNotHoldUpTheStop(t *testing.T) {
	s, f := InstallUpstream(t, false, "timeout: 1h")
	bot := s.Start().Agent(BotKey)
	go func() { _, _ = bot.Try(bot.T.Context(), "up_look", `{"hang": true}`) }()
	Eventually(t, "the call arrives", func() bool { return f.Count("calls") == 1 })
	s.Restart()
}

func TestARefusedReadLeavesACallInFlightAlone(t *testing.T) {
	s, f := InstallUpstream(t, true, "")
	bot := s.Start().Agent(BotKey)
	r := bot.Prepare("up_act", `{"until": "released"}`)
	s.Person(Ana).Approve(r)
	confirmed := ConfirmInBackground(bot, r)
	Eventually(t, "the call arrives", func() bool { return f.Count("calls") == 1 })
	Contains(t, bot.Call("up_look", `{"http":403}`).Text, `"code":"refused"`, "HTTP 403")
	s.Write("fake/released", "yes")
	Equal(t, "status", (<-confirmed).Status, "succeeded")
	Equal(t, "calls", f.Count("calls"), 2)
}

func TestASecretStaysHiddenHoweverAnUpstreamRepeatsIt(t *testing.T) {
	s, f := InstallUpstream(t, false, "")
	s.Edit(`API_TOKEN: "${SHOP_TOKEN}"`, `API_TOKEN: "first\"line\nsecond-line"`)
	s.Write("fake/tools.json", strings.NewReplacer("Pays.", "Pays as "+ShopSecret, `"default":true`, `"default":"`+ShopSecret+`"`).Replace(SomeTools))
	bot := s.Start().Agent(BotKey)
	_, got := CallRaw(bot, "up_look", `{"result": {"content": [{"type":"text","text":"{\"key\": \"first\\\"line\\nsecond-line\"}"}]}}`)
	Lacks(t, got, "first", "second")
	pg := s.Person(Ana).Open(bot.Prepare("up_pay", `{"to": "[secret]"}`).ApprovalURL).Is(http.StatusOK, "Pays as [secret]", "could overwrite the real value")
	Lacks(t, pg.Source, ShopSecret)

	s.Write("fake/broken", "yes")
	Check(t, f.Last(t, "starts").Kill())
	Eventually(t, "the log says why", func() bool { return strings.Contains(s.Log.String(), "cannot sign in") })
	Lacks(t, s.Log.String(), "first", "second-line")
}
