package main

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent/assent/actions/connector/stripe/stripetest"
)

func TestAnAdminStopsOneAgentAndLiftsTheStop(t *testing.T) {
	s := running(t)
	bot, other, approver, admin := s.agent(botKey), s.agent(otherKey), s.person(lee), s.person(root)
	r := bot.prepare("call_shop", aRefund)
	approver.approve(r)
	unheld := approver.open(r.URL + "/version").source

	const reason = "Refunds <b>look</b> wrong"
	admin.open("/").follow("Admin").press("Stop", "agent", "support-bot", "reason", reason).is(http.StatusOK, "on for support-bot", reason, "Approved and waiting, from all agents: 1.")
	held := bot.confirm(r)
	contains(t, held.text, `"code":"unavailable"`, `"retryable":true`, "The stop switch is on for support-bot", "The approval stands until")
	lacks(t, held.text, "Refunds")
	approver.open(r.URL).is(http.StatusOK, "The stop switch is on for support-bot", reason, root+" set it", "The stop switch holds it")
	equal(t, "an open page is told", approver.open(r.URL+"/version").source != unheld, true)
	lacks(t, approver.open("/").is(http.StatusOK, "The stop switch is on").source, "/admin")
	lacks(t, s.stranger().open("/login").source, "stop switch")
	equal(t, "another agent's request", other.approved(approver, "send_email", aMail).Status, "succeeded")

	approver.send(http.MethodPost, "/admin/lift", url.Values{"agent": {"support-bot"}}).is(http.StatusForbidden, "Only an admin")
	s.kill()
	bot = s.start().agent(botKey)
	equal(t, "code after a restart", bot.confirm(r).Error.Code, "unavailable")
	equal(t, "effects", s.shop.count(), 0)

	confirmation := admin.send(http.MethodPost, "/admin/lift", url.Values{"agent": {"support-bot"}}).is(http.StatusBadRequest, "Nothing was changed", "Lift the stop for support-bot?")
	confirmation.press("Lift the stop", "confirmed", "").is(http.StatusBadRequest, "tick the box")
	equal(t, "code without a confirmation", bot.confirm(r).Error.Code, "unavailable")
	for range 2 { // as a double click sends it
		lacks(t, confirmation.press("Lift the stop").is(http.StatusOK, "The stop for support-bot was lifted").source, "is on for", "Nothing was changed")
	}
	for _, entry := range []string{"0", "9999"} {
		admin.open("/admin/lift?stop=" + entry).is(http.StatusNotFound)
	}
	equal(t, "status", bot.confirm(r).Status, "succeeded")
	equal(t, "effects", s.shop.count(), 1)
	admin.open("/log?kind=operations").is(http.StatusOK, root+" set the stop switch for support-bot", root+" lifted the stop for support-bot")
	s.verified()
}

func TestAStopThatWouldHoldNothingIsRefused(t *testing.T) {
	s := running(t)
	admin := s.person(root).open("/admin")
	admin.press("Stop", "agent", "support-bat", "reason", "Typed with care").is(http.StatusBadRequest, "Nothing was changed", "no such agent", "Typed with care")
	admin.press("Stop", "reason", strings.Repeat("a", 2001)).is(http.StatusBadRequest, "limit of 2000")
	contains(t, s.fails("stop-switch", "on", "--agent", "support-bat"), "other-bot, support-bot")
	contains(t, s.fails("stop-switch", "off", "--agent", ""), "nothing was changed")
	contains(t, s.fails("stop-switch", "on", "--reason", strings.Repeat("a", 2001)), "limit of 2000")
	equal(t, "status", s.succeeds("stop-switch"), "The stop switch is off.\n")
}

func TestTheStopSwitchWorksFromTheCommandLineWithOrWithoutTheServer(t *testing.T) {
	s := running(t)
	r := s.agent(botKey).prepare("call_shop", aRefund)
	s.person(ana).approve(r)
	contains(t, s.succeeds("stop-switch", "on", "--agent", "other-bot", "--reason", "Leaked key"), "on for other-bot, set by operator", "Leaked key")
	s.kill()
	contains(t, s.succeeds("stop-switch", "on"), "on for all agents", "on for other-bot")

	bot := s.edit("other-bot", "new-bot").start().agent(botKey)
	contains(t, bot.confirm(r).text, "on for all agents")
	left := s.succeeds("stop-switch", "off")
	contains(t, left, "on for other-bot")
	lacks(t, left, "all agents")
	equal(t, "status", bot.confirm(r).Status, "succeeded")
	equal(t, "effects", s.shop.count(), 1)
	contains(t, s.succeeds("stop-switch", "off", "--agent", "other-bot"), "is off")
}

func TestAnAdminEndsAllOfAPersonsSessions(t *testing.T) {
	s := running(t)
	phone, laptop, colleague, admin := s.person(lee), s.stranger(), s.person(ana), s.person(root)
	signIn := func() {
		laptop.open("/login").press("Sign in", "email", lee, "password", password).is(http.StatusOK, "Inbox")
	}
	signIn()
	r := s.agent(botKey).prepare("call_shop", aRefund)
	opened := phone.open(r.URL)
	phone.send(http.MethodPost, "/admin/sign-out", url.Values{"email": {ana}}).is(http.StatusForbidden)

	after := admin.open("/admin").is(http.StatusOK, "2 sessions, last from 127.0.0.1").press("End sessions of " + lee)
	lacks(t, after.is(http.StatusOK, "End sessions of "+ana).texts("button"), lee)
	opened.press("Approve").is(http.StatusUnauthorized, "nothing was changed")
	equal(t, "the other browser's page", laptop.open("/").url.Path, "/login")
	colleague.open("/").is(http.StatusOK, "Inbox")
	admin.open("/log?kind=accounts").is(http.StatusOK, root+" ended the sessions of "+lee)
	admin.send(http.MethodPost, "/admin/sign-out", url.Values{"email": {"nobody@example.com"}}).is(http.StatusNotFound, "Nobody with that address")
	signIn()

	s.stranger().open("/admin").press("Sign in", "email", root, "password", password).is(http.StatusOK, "Stop switch")
}

func TestTheAdminPageShowsEachConnectorsHealth(t *testing.T) {
	s, upstream := installSDKUpstream(t)
	s.edit("connectors:\n", "connectors:\n  billing: {type: stripe, api_key: "+stripetest.Key+"}\n")
	s.webhook("audit", newListener(t, http.StatusServiceUnavailable), "").start()
	bot, admin := s.agent(botKey), s.person(ana)
	shows := func(text string) func() bool {
		return func() bool { return strings.Contains(textOf(admin.open("/admin").root), text) }
	}
	admin.open("/admin").is(http.StatusOK, "billing stripe Off", "add egress: true", "shop http Not called yet", s.shop.URL, "up mcp Down", "connection refused")

	bot.approved(admin, "call_shop", post("/break"))
	lacks(t, admin.open("/admin").is(http.StatusOK, "shop http Last call failed", "500").source, shopSecret, stripetest.Key)
	eventually(t, "the failing channel shows", shows("Notifications"))
	admin.open("/admin").is(http.StatusOK, "audit", "waiting", "503")

	bot.approved(admin, "call_shop", aRefund)
	admin.open("/admin").is(http.StatusOK, "shop http Working", "mail email Not called yet")
	upstream.serve(t, false)
	eventually(t, "the MCP server is found", shows("up mcp Not called yet"))
	bot.raw("up_peek", `{}`)
	admin.open("/admin").is(http.StatusOK, "up mcp Working")
}
