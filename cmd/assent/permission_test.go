package main

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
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
	s := install(t).edit("\nactions:\n", ruledActions).start()
	bot := s.agent(botKey)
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
		resource, err := bot.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "assent://actions/" + c.action})
		check(t, err)
		prompt, err := bot.session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "run_action", Arguments: map[string]string{"action": c.action}})
		check(t, err)
		for _, text := range []string{
			bot.call("check_permission", `{"action": "`+c.action+`"}`).text,
			resource.Contents[0].Text,
			prompt.Messages[1].Content.(*mcp.TextContent).Text,
		} {
			contains(t, text, c.want)
			lacks(t, text, c.unwanted)
		}
	}
	equal(t, "calls to the shop", s.shop.count(), 0)

	final := bot.call("check_permission", `{"action": "by_arguments", "arguments": {"method": "POST", "path": "/", "json": 1}}`).text
	contains(t, final, `"allowed":true`)
	lacks(t, final, provisional)
}
