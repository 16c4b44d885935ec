package e2e

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestAnAgentWithOnlyAKeyCannotCallAsItsUser(t *testing.T) {
	d := InstallWithExchange(t)
	out, err := d.Start().Run("check")
	Check(t, err)
	Contains(t, strings.Join(strings.Fields(out), " "), "credit orders.request desk delete_files")
	bot := d.Agent(BotKey)
	Lacks(t, ToolNames(bot), "credit", "announce", "wiki")
	for _, tool := range []string{"prepare_credit", "prepare_wiki_write", "wiki_read"} {
		Contains(t, bot.Call(tool, "{}").Text, `"code":"forbidden"`, "has only a key")
	}
	Equal(t, "calls", d.Calls.String(), "")
}

func TestAKeyAgentsUserHasTheGroupsOfTheirLastSignIn(t *testing.T) {
	c := InstallWithSignIn(t)
	c.Edit(`acts_for: ana@example.com, actions: ["*"]`, "acts_for: "+Eve+", actions: [send_email], group_actions: {finance: [refund]}").
		Edit("{uses: mail.send}", `{uses: mail.send, rules: [{if: '"legal" in user_groups', refuse: Lawyers write their own.}]}`).Start()
	out, err := c.Run("check")
	Check(t, err)
	Contains(t, out, "support-bot (for finance)")
	bot := c.Agent(BotKey)
	Lacks(t, ToolNames(bot), "prepare_refund")

	c.SignIn(Staff(Eve, "payments")).Is(http.StatusOK, "Inbox")
	r := bot.Prepare("refund", RefundOf("A", "1.00"))
	c.Person(Lee).Approve(r)
	c.SignIn(Staff(Eve, "audit", "lawyers")).Is(http.StatusOK)
	Contains(t, bot.Call("prepare_send_email", AMail).Text, "Lawyers write their own.")
	Equal(t, "status", bot.Confirm(r).Status, "stale")
	Equal(t, "effects", c.Shop.Count(), 0)
}

func TestOnlyServeAndCheckNeedTheProvidersSecretAndNobodyNeedBeListed(t *testing.T) {
	c := InstallWithSignIn(t)
	c.Down.Store(true)
	config := c.Read("assent.yaml")
	c.Edit(config[strings.Index(config, "people:"):strings.Index(config, "agents:")], "")
	out, err := c.Run("check")
	Check(t, err)
	Contains(t, out, "Approvers: the provider's group payments")
	c.Start().Kill()

	out, _ = c.Edit("client_secret: ${SHOP_TOKEN}", "client_secret: ${UNSET}").Run("check")
	Contains(t, out, "sign_in.oidc.client_secret", "UNSET is empty or not set")
	Contains(t, c.Invite(Eva), "/invite/")
	out, _ = c.Run("invite", "eva")
	Contains(t, out, "not a plain email address")
	out, _ = c.Edit("payments: {roles: [approver]", "payments: {roles: [admin]").Run("invite", Eva)
	Contains(t, out, "nobody could approve anything")
}

func TestAwkwardToolsGetNamesOfTheirOwnOrAReason(t *testing.T) {
	s, f := InstallUpstream(t, false, "")
	long := strings.Repeat("very_long_", 5)
	s.Write("fake/tools.json", SomeTools+`,{"name":"get-sum"},{"name":"get_sum"},{"name":"get.sum"},{"name":"createIssue"},{"name":"削除"},{"name":"`+long+`1"},{"name":"`+long+`2"},
		{"name":"text","inputSchema":{"type":"string"}},{"name":"far","inputSchema":{"properties":{"a":{"$ref":"http://127.0.0.1:1/a.json"}}}},
		{"name":"noted","inputSchema":{"properties":{"agent_note":{}}}},{"name":"twin"},{"name":"twin","description":"Another"},{"name":7},null,
		{"name":"header","inputSchema":{"properties":{"a":{"type":"object","x-mcp-header":"A"}}}},{"name":"huge","inputSchema":{"maximum":1e400}},{"name":"dropAll"},{"name":"odd\u001b[2J","annotations":"none"}`)
	s.Edit("hide: [wipe]", "hide: [wipe, wiep, up_drop_all]")
	out, err := s.Run("check")
	Check(t, err)
	Contains(t, out, `"up.text" is left out: its schema cannot be used: it does not describe an object`, `"up.far" is left out`,
		`"up.noted" is left out: input.properties.agent_note`, `"twin" is left out: two different tools`, `hide names "wiep"`, "WITHOUT APPROVAL")
	Lacks(t, out, "\x1b", ShopSecret)

	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	Lacks(t, ToolNames(bot), "drop")
	Contains(t, ToolNames(bot), " prepare_up_create_issue ", " prepare_up_get_sum ", " prepare_up_header ", " prepare_send_email ")
	for tool := range strings.FieldsSeq(ToolNames(bot)) {
		if len(tool) > 40 || strings.Trim(tool, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			t.Errorf("some hosts would refuse the name %q", tool)
		}
		if action, ok := strings.CutPrefix(tool, "prepare_"); ok && strings.HasPrefix(action, "up_") && action != "up_pay" && action != "up_spawn" {
			Equal(t, action, Complete(bot, approver, action, "{}").Status, "succeeded")
		}
	}
	for _, name := range []string{"get-sum", "get_sum", "get.sum", "削除", long + "1", long + "2"} {
		Equal(t, "calls of "+name, strings.Count(f.Read("calls"), name+" {}"), 1)
	}
}
