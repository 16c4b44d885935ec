//go:build outside

package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestEveryPageOfAnAdminFitsItsScreen(t *testing.T) {
	s, _ := installSDKUpstream(t)
	const admin = "anastasia.papadopoulou@example.com"
	s.edit(root+": {roles: [admin]}", admin+": {roles: [approver, admin], groups: [finance]}").
		edit("connectors:\n", "connectors:\n  crm: {type: http, base_url: https://crm.example.com, enabled: false}\n").
		webhook("audit", newListener(t, http.StatusServiceUnavailable), "").start()
	b, bot, approver := newBrowser(t), s.agent(botKey), s.person(lee)
	b.accept(s.invite(admin))
	bot.approved(approver, "call_shop", post("/break"))
	bot.approved(approver, "send_email", aMail)
	r := bot.prepare("call_shop", aRefund)
	approver.approve(r)

	s.succeeds("stop-switch", "on", "--agent", "other-bot")
	b.sees("The stop switch is on for other-bot") // in the open inbox
	b.look("inbox-stopped")
	s.succeeds("stop-switch", "off", "--agent", "other-bot")

	eventually(t, "a notification has failed", func() bool { return strings.Contains(s.person(ana).open("/admin").source, "Notifications") })
	b.open(s.url + "/admin")
	b.look("admin")
	b.do(chromedp.SetValue(chromedp.CSS("#agent"), "support-bot"))
	b.fill("reason", "It asked for 40 refunds in a minute.")
	b.press("Stop")
	b.sees("The stop switch is on for support-bot")
	s.succeeds("stop-switch", "on", "--reason", "Incident 4711 <b>open</b>: https://status.example.com/incidents/"+strings.Repeat("7f3a", 12))
	b.open(s.url + "/admin")
	b.look("admin-stopped")
	b.press("Lift the stop for all agents")
	b.look("lift")
	b.confirmLift()
	b.look("lifted")

	b.open(r.URL)
	b.sees("The stop switch holds it")
	b.look("held")
	s.succeeds("stop-switch", "off", "--agent", "support-bot")
	b.sees("when support-bot confirms it")
}
