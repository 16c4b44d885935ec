package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestAnAdminStopsOneAgentAndLiftsTheStop(t *testing.T) {
	s := Running(t)
	bot, other, approver, admin := s.Agent(BotKey), s.Agent(OtherKey), s.Person(Lee), s.Person(Root)
	r := bot.Prepare("call_shop", ARefund)
	approver.Approve(r)
	unheld := approver.Open(r.ApprovalURL + "/version").Source

	const reason = "Refunds <b>look</b> wrong"
	admin.Open("/").Follow("Admin").Press("Stop", "agent", "support-bot", "reason", reason).Is(http.StatusOK, "on for support-bot", reason, "Approved and waiting, from all agents: 1.")
	held := bot.Confirm(r)
	Contains(t, held.Text, `"code":"unavailable"`, `"retryable":true`, "The stop switch is on for support-bot", "The approval stands until")
	Lacks(t, held.Text, "Refunds")
	approver.Open(r.ApprovalURL).Is(http.StatusOK, "The stop switch is on for support-bot", reason, Root+" set it", "The stop switch holds it")
	Differs(t, "the version that an open page asks for", approver.Open(r.ApprovalURL+"/version").Source, unheld)
	Lacks(t, approver.Open("/").Is(http.StatusOK, "The stop switch is on").Source, "/admin")
	Lacks(t, s.Stranger().Open("/login").Source, "stop switch")
	Equal(t, "another agent's request", Complete(other, approver, "send_email", AMail).Status, "succeeded")

	approver.Send(http.MethodPost, "/admin/lift", url.Values{"agent": {"support-bot"}}).Is(http.StatusForbidden, "Only an admin")
	s.Kill()
	bot = s.Start().Agent(BotKey)
	Equal(t, "code after a restart", bot.Confirm(r).Error.Code, "unavailable")
	Equal(t, "effects", s.Shop.Count(), 0)

	confirmation := admin.Send(http.MethodPost, "/admin/lift", url.Values{"agent": {"support-bot"}}).Is(http.StatusBadRequest, "Nothing was changed", "Lift the stop for support-bot?")
	confirmation.Press("Lift the stop", "confirmed", "").Is(http.StatusBadRequest, "tick the box")
	Equal(t, "code without a confirmation", bot.Confirm(r).Error.Code, "unavailable")
	for range 2 { // as a double click sends it
		Lacks(t, confirmation.Press("Lift the stop").Is(http.StatusOK, "The stop for support-bot was lifted").Source, "is on for", "Nothing was changed")
	}
	for _, entry := range []string{"0", "9999"} {
		admin.Open("/admin/lift?stop=" + entry).Is(http.StatusNotFound)
	}
	Equal(t, "status", bot.Confirm(r).Status, "succeeded")
	Equal(t, "effects", s.Shop.Count(), 1)
	admin.Open("/log?kind=operations").Is(http.StatusOK, Root+" set the stop switch for support-bot", Root+" lifted the stop for support-bot")
	s.VerifyLog()
}

func TestAStopThatWouldHoldNothingIsRefused(t *testing.T) {
	s := Running(t)
	admin := s.Person(Root).Open("/admin")
	admin.Press("Stop", "agent", "support-bat", "reason", "Typed with care").Is(http.StatusBadRequest, "Nothing was changed", "no such agent", "Typed with care")
	admin.Press("Stop", "reason", strings.Repeat("a", 2001)).Is(http.StatusBadRequest, "limit of 2000")
	Contains(t, s.Fails("stop-switch", "on", "--agent", "support-bat"), "other-bot, support-bot")
	Contains(t, s.Fails("stop-switch", "off", "--agent", ""), "nothing was changed")
	Contains(t, s.Fails("stop-switch", "on", "--reason", strings.Repeat("a", 2001)), "limit of 2000")
	Equal(t, "status", s.Succeeds("stop-switch"), "The stop switch is off.\n")
}

func TestTheStopSwitchWorksFromTheCommandLineWithOrWithoutTheServer(t *testing.T) {
	s := Running(t)
	r := s.Agent(BotKey).Prepare("call_shop", ARefund)
	s.Person(Ana).Approve(r)
	Contains(t, s.Succeeds("stop-switch", "on", "--agent", "other-bot", "--reason", "Leaked key"), "on for other-bot, set by operator", "Leaked key")
	s.Kill()
	Contains(t, s.Succeeds("stop-switch", "on"), "on for all agents", "on for other-bot")

	bot := s.Edit("other-bot", "new-bot").Start().Agent(BotKey)
	Contains(t, bot.Confirm(r).Text, "on for all agents")
	left := s.Succeeds("stop-switch", "off")
	Contains(t, left, "on for other-bot")
	Lacks(t, left, "all agents")
	Equal(t, "status", bot.Confirm(r).Status, "succeeded")
	Equal(t, "effects", s.Shop.Count(), 1)
	Contains(t, s.Succeeds("stop-switch", "off", "--agent", "other-bot"), "is off")
}
