package tools_test

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

const ruledActions = `
actions:
  never: {uses: shop.request, rules: [{if: args.path == "/", approvals: 2}, {refuse: "No calls to ${{ args.path }} by ${{ agent }}.", next_step: Ask Ana.}]}
  pair: {uses: shop.request, rules: [{approvals: 2}]}
  too_many: {uses: shop.request, rules: [{approvals: 3}]}
  by_caller:
    uses: shop.request
    rules:
      - {if: agent == "other-bot" && args.path == "/", refuse: Not you.}
      - {if: '"interns" in user_groups', refuse: Not yet.}
      - {if: user == "ana@example.com", not_requester: true}
  by_arguments: {uses: shop.request, rules: [{approvals: 2}, {if: "!has(args.json)", refuse: Send a body.}]}
  by_optional: {uses: shop.request, rules: [{if: "!args.?json.hasValue()", refuse: Send a body.}]}
  by_lookup:
    uses: shop.request
    lookups: {order: {uses: shop.request, with: {method: GET, path: /order}}}
    rules: [{if: size(lookups) == 0, refuse: No order.}]
  broken: {uses: shop.request, rules: [{if: "user_groups[0] == 'staff'", approvals: 2}]}
`

func TestPermissionWithoutArgumentsCountsTheRulesThatNeedNone(t *testing.T) {
	s := Install(t).Edit("\nactions:\n", ruledActions).Start()
	bot := s.Agent(BotKey)
	const provisional = `"provisional":true`
	for _, c := range []struct{ action, want, unwanted string }{
		{"never", `"allowed":false,"code":"refused","reason":"No calls to … by support-bot.","next_step":"Ask Ana."`, provisional},
		{"pair", `"allowed":true,"approvals":2`, provisional},
		{"too_many", `"allowed":false`, provisional},
		{"by_caller", `"approvers":["lee@example.com"]`, provisional},
		{"by_arguments", provisional, `"approvals":1`},
		{"by_optional", provisional, `"allowed":false`},
		{"by_lookup", provisional, `"allowed":false`},
		{"broken", "could not be evaluated", `"allowed":true`},
		{"call_shop", `"allowed":true,"approvals":1`, provisional},
	} {
		resource, err := bot.Session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "assent://actions/" + c.action})
		Check(t, err)
		prompt, err := bot.Session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "run_action", Arguments: map[string]string{"action": c.action}})
		Check(t, err)
		for _, text := range []string{
			bot.Call("check_permission", `{"action": "`+c.action+`"}`).Text,
			resource.Contents[0].Text,
			prompt.Messages[1].Content.(*mcp.TextContent).Text,
		} {
			Contains(t, text, c.want)
			Lacks(t, text, c.unwanted)
		}
	}
	Equal(t, "calls to the shop", s.Shop.Count(), 0)

	final := bot.Call("check_permission", `{"action": "by_arguments", "arguments": {"method": "POST", "path": "/", "json": 1}}`).Text
	Contains(t, final, `"allowed":true`)
	Lacks(t, final, provisional)
}
