//go:build outside

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestEveryPageOfAnAdminFitsItsScreen(t *testing.T) {
	s, _ := InstallSDKUpstream(t)
	const admin = "anastasia.papadopoulou@example.com"
	AddWebhook(s.Edit(Root+": {roles: [admin]}", admin+": {roles: [approver, admin], groups: [finance]}").
		Edit("connectors:\n", "connectors:\n  crm: {type: http, base_url: https://crm.example.com, enabled: false}\n"), "audit", NewWebhookServer(t, http.StatusServiceUnavailable), "").Start()
	b, bot, approver := newBrowser(t), s.Agent(BotKey), s.Person(Lee)
	b.useSession(s.Person(admin))
	b.open(s.URL)
	Complete(bot, approver, "call_shop", PostTo("/break"))
	Complete(bot, approver, "send_email", AMail)
	r := bot.Prepare("call_shop", ARefund)
	approver.Approve(r)

	s.Succeeds("stop-switch", "on", "--agent", "other-bot")
	b.sees("The stop switch is on for other-bot") // in the open inbox
	b.look("inbox-stopped")
	s.Succeeds("stop-switch", "off", "--agent", "other-bot")

	Eventually(t, "a notification has failed", func() bool { return strings.Contains(s.Person(Ana).Open("/admin").Source, " waiting</span>") })
	b.open(s.URL + "/admin")
	b.look("admin")
	s.Edit("mail.send", "mail.sned").Edit("workspace.delete", "workspace.<b>remove</b>")
	b.press("Reload config")
	b.sees("Refused")
	b.look("admin-reload-refused")
	s.Edit("mail.sned", "mail.send").Edit("<b>remove</b>", "delete").Edit("people:\n", "log_format: json\npeople:\n  kim@example.com: {roles: [auditor]}\n")
	b.press("Reload config")
	b.sees("Not in force until a restart")
	b.look("admin-reloaded")
	b.do(chromedp.SetValue(chromedp.CSS("#agent"), "support-bot"))
	b.fill("reason", "It asked for 40 refunds in a minute.")
	b.press("Stop")
	b.sees("The stop switch is on for support-bot")
	s.Succeeds("stop-switch", "on", "--reason", "Incident 4711 <b>open</b>: https://status.example.com/incidents/"+strings.Repeat("7f3a", 12))
	b.open(s.URL + "/admin")
	b.look("admin-stopped")
	b.press("Lift the stop for all agents")
	b.look("lift")
	b.confirmLift()
	b.look("lifted")

	b.open(r.ApprovalURL)
	b.sees("The stop switch holds it")
	b.look("held")
	s.Succeeds("stop-switch", "off", "--agent", "support-bot")
	b.sees("when support-bot confirms it")
}
