package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (a agent) raw(tool, arguments string) (result *mcp.CallToolResult, asJSON string) {
	a.t.Helper()
	result, err := a.session.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	check(a.t, err)
	data, err := json.Marshal(result)
	check(a.t, err)
	return result, string(data)
}

func TestAWrappedToolRunsOnceAfterApprovalWithTheArgumentsShown(t *testing.T) {
	overBothTransports(t, "", func(t *testing.T, s *server, f fakeMCP) {
		bot, approver := s.start().agent(botKey), s.person(ana)
		contains(t, bot.tools(), " prepare_up_pay ", " up_look ")
		lacks(t, bot.tools(), " up_pay ", "wipe", "prepare_up_look") // whatever pay says of itself
		contains(t, bot.call("up_pay", `{"to": "ada"}`).text, "needs a person's approval", "prepare_up_pay")
		contains(t, bot.call("prepare_up_wipe", `{}`).text, `"code":"not_found"`)
		contains(t, bot.call("prepare_up_pay", `{"to": "ada", "dryRun": true}`).text, `"code":"invalid_input"`, "dryRun")

		r := bot.prepare("up_pay", `{"to": "<ada>", "id": 9007199254740993, "amount": 12.50, "agent_note": "Rent"}`)
		if len(r.text) >= 700 {
			t.Errorf("the reply has %d bytes", len(r.text))
		}
		pg := approver.open(r.URL).is(http.StatusOK, "left at the tool's default")
		equal(t, "heading", pg.texts("h1"), "Call pay on up (amount: 12.50, to: <ada>, id: 9007199254740993)")
		contains(t, pg.texts("dt")+" "+pg.texts("dd"), "to|amount|id|now", "<ada>|12.50|9007199254740993|true")
		lacks(t, pg.source, shopSecret)
		equal(t, "before approval", bot.confirm(r).Error.Code, "approval_pending")
		equal(t, "calls before approval", f.read("calls"), "")

		approver.approve(r)
		equal(t, "result", string(s.confirmTwentyTimes(r).Result), `{"content":[{"text":"done","type":"text"}]}`)
		equal(t, "calls", f.read("calls"), `pay {"amount":12.50,"id":9007199254740993,"to":"<ada>"}`+"\n")
	})
}

func TestPicturesAndStructuredResultsComeBackAndAreReplayed(t *testing.T) {
	s, f := installUpstream(t, false, "")
	bot, approver := s.start().agent(botKey), s.person(ana)
	picture := func(size int) string {
		return fmt.Sprintf(`{"type":"image","mimeType":"image/png","data":%q}`, base64.StdEncoding.EncodeToString([]byte(strings.Repeat("p", size))))
	}
	r := bot.approved(approver, "up_act", `{"result": {"content": [`+picture(100_000)+`, {"type":"text","text":"A chart"}, {"type":"hologram"}, `+picture(900_000)+`],
		"structuredContent": {"id": 9007199254740993}}}`)
	contains(t, r.text, `"status":"succeeded"`, "A chart", "hologram", `{"id":9007199254740993}`, "[cut: image of 1.1 MiB",
		`"artifacts":[{"type":"image","mimeType":"image/png","bytes":100000,"index":1}]`)

	s.restart()
	again, _ := s.agent(botKey).raw("confirm_request", confirmation(r, 0))
	equal(t, "envelope", again.Content[0].(*mcp.TextContent).Text, r.asReplay())
	equal(t, "picture", string(again.Content[1].(*mcp.ImageContent).Data), strings.Repeat("p", 100_000))
	equal(t, "calls", f.count("calls"), 1)
}

func TestAnUpstreamErrorIsFailedOnlyIfTheOperatorOrTheProtocolSaysSo(t *testing.T) {
	overBothTransports(t, `did_nothing: {act: ^Access denied, pay: ".*"}, timeout: 2s`, func(t *testing.T, s *server, f fakeMCP) {
		bot, approver := s.start().agent(botKey), s.person(ana)
		isError := func(text string) string {
			return `"result": {"isError": true, "content": [{"type":"text","text":"` + text + `"}]}`
		}
		cases := [][]string{
			{isError("Disk full"), "unknown", `"text":"Disk full"`},
			{isError("Access denied: /etc"), "failed", `"text":"Access denied: /etc"`},
			{isError("MCP error -32602: Input validation error"), "unknown", "Input validation"},
			{`"error": {"code": -32602, "message": "to is missing"}`, "failed", "to is missing"},
			{`"error": {"code": -32602, "message": "Invalid tools/call result: no text"}`, "unknown", "no text"},
			{`"error": {"code": -32603, "message": "Oops"}`, "unknown", "Oops"},
			{`"error": {"code": -32005, "message": "Rejected"}`, "unknown", "Rejected"},
			{`"result": {"resultType": "input_required", "requestState": "again"}`, "unknown", "more input"},
			{`"result": {"task": {"taskId": "1"}}`, "unknown", "no finished result"},
			{`"result": {"error": "Quota exceeded"}`, "unknown", "no finished result"},
			{`"result": {"content": null, "task": null}`, "succeeded", `"content":[]`},
		}
		if strings.HasSuffix(t.Name(), "http") {
			cases = append(cases, [][]string{
				{`"http":1`, "unknown", "was lost"},
				{`"http":307`, "unknown", "redirect"},
				{`"http":500`, "unknown", "HTTP 500"},
				{`"http":400, "error": {"code": -32603, "message": "Oops"}`, "unknown", "Oops"},
				{`"http":403`, "failed", "HTTP 403"},
			}...)
		} else {
			cases = append(cases, []string{`"hang": true`, "unknown", "within 2s"})
		}
		for i, c := range cases {
			got := bot.approved(approver, "up_act", "{"+c[0]+"}")
			contains(t, got.text, `"status":"`+c[1], c[2])
			lacks(t, got.text, shopSecret)
			bot.confirm(got)
			equal(t, "calls after "+c[0], f.count("calls"), i+1)
		}
		if strings.HasSuffix(t.Name(), "http") {
			contains(t, bot.approved(approver, "up_act", `{"http":429}`).text, `"status":"failed"`, "HTTP 429", "It was tried")
		}
	})
}

func TestAChangedToolMakesItsOwnRequestsStale(t *testing.T) {
	overBothTransports(t, "", func(t *testing.T, s *server, f fakeMCP) {
		bot, approver := s.start().agent(botKey), s.person(ana)
		other := bot.prepare("up_act", `{}`)
		tools := someTools
		for _, change := range [][2]string{{"Pays.", "Pays twice."}, {`"default":true`, `"default":false`}, {"readOnlyHint", "destructiveHint"}, {`"pay"`, `"send"`}} {
			r := bot.prepare("up_pay", `{"to": "ada"}`)
			approver.approve(r)
			tools = strings.Replace(tools, change[0], change[1], 1)
			s.write("fake/tools.json", tools)
			equal(t, "after the change to "+change[1], bot.confirm(r).Status, "stale")
		}
		contains(t, bot.tools(), "prepare_up_send")
		lacks(t, bot.tools(), "prepare_up_pay")

		s.write("fake/tools.json", strings.Replace(tools, `{"name":"act","inputSchema":{"type":"object"}}`, `{"inputSchema": {"type":"object"}, "name":"act"}`, 1))
		approver.approve(other)
		equal(t, "a tool that is only written differently", bot.call("confirm_request", confirmation(other, 50)).Status, "succeeded")
		equal(t, "calls", f.read("calls"), "act {}\n")

		s.write("fake/tools.json", strings.Replace(tools, "Pays twice.", "Sends.", 1))
		contains(t, bot.call("prepare_up_send", `{"to": "ada"}`).text, "has just changed", `"retryable":true`)
		bot.prepare("up_send", `{"to": "ada"}`)
	})
}

func TestAReadOnlyToolIsPassedThroughToAgentsThatMayUseIt(t *testing.T) {
	overBothTransports(t, "", func(t *testing.T, s *server, f fakeMCP) {
		s.edit("actions: [send_email]", "actions: [send_email, up_e*]").start()
		other := s.agent(otherKey)
		contains(t, other.tools(), " up_env ")
		lacks(t, other.tools(), "up_look", "prepare_up")
		equal(t, "code", other.call("up_look", `{}`).Error.Code, "forbidden")
		equal(t, "calls", f.read("calls"), "")

		const answer = `"content":[{"type":"text","text":"No"},{"type":"image","mimeType":"image/png","data":"cA=="}],"structuredContent":{"n":9007199254740993},"isError":true`
		_, got := s.agent(botKey).raw("up_look", `{"result": {`+answer+`}}`)
		contains(t, got, answer)
		contains(t, s.agent(botKey).call("list_requests", "{}").text, `"total":0`)
	})
}

func TestAwkwardToolsGetNamesOfTheirOwnOrAReason(t *testing.T) {
	s, f := installUpstream(t, false, "")
	long := strings.Repeat("very_long_", 5)
	s.write("fake/tools.json", someTools+`,{"name":"get-sum"},{"name":"get_sum"},{"name":"get.sum"},{"name":"createIssue"},{"name":"削除"},{"name":"`+long+`1"},{"name":"`+long+`2"},
		{"name":"text","inputSchema":{"type":"string"}},{"name":"far","inputSchema":{"properties":{"a":{"$ref":"http://127.0.0.1:1/a.json"}}}},
		{"name":"noted","inputSchema":{"properties":{"agent_note":{}}}},{"name":"twin"},{"name":"twin","description":"Another"},{"name":7},null,
		{"name":"header","inputSchema":{"properties":{"a":{"type":"object","x-mcp-header":"A"}}}},{"name":"huge","inputSchema":{"maximum":1e400}},{"name":"dropAll"},{"name":"odd\u001b[2J","annotations":"none"}`)
	s.edit("hide: [wipe]", "hide: [wipe, wiep, up_drop_all]")
	out, err := s.run("check")
	check(t, err)
	contains(t, out, `"up.text" is left out: its schema cannot be used: it does not describe an object`, `"up.far" is left out`,
		`"up.noted" is left out: input.properties.agent_note`, `"twin" is left out: two different tools`, `hide names "wiep"`, "WITHOUT APPROVAL")
	lacks(t, out, "\x1b", shopSecret)

	bot, approver := s.start().agent(botKey), s.person(ana)
	lacks(t, bot.tools(), "drop")
	contains(t, bot.tools(), " prepare_up_create_issue ", " prepare_up_get_sum ", " prepare_up_header ", " prepare_send_email ")
	for tool := range strings.FieldsSeq(bot.tools()) {
		if len(tool) > 40 || strings.Trim(tool, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			t.Errorf("some hosts would refuse the name %q", tool)
		}
		if action, ok := strings.CutPrefix(tool, "prepare_"); ok && strings.HasPrefix(action, "up_") && action != "up_pay" && action != "up_spawn" {
			equal(t, action, bot.approved(approver, action, "{}").Status, "succeeded")
		}
	}
	for _, name := range []string{"get-sum", "get_sum", "get.sum", "削除", long + "1", long + "2"} {
		equal(t, "calls of "+name, strings.Count(f.read("calls"), name+" {}"), 1)
	}
}

func TestTheOperatorsActionReplacesAToolsOwnEvenWhenItNoLongerFits(t *testing.T) {
	s, f := installUpstream(t, false, "")
	s.edit("\nactions:\n", `
actions:
  up_pay:
    uses: up.pay
    summary: Pay ${{ args.amount }} to ${{ args.to }}
    rules: [{if: "args.amount > 100", refuse: Too much.}]
  up_spawn: {steps: [{uses: up.wipe}]}
`)
	bot, approver := s.start().agent(botKey), s.person(ana)
	equal(t, "summary", bot.prepare("up_pay", `{"to": "ada", "amount": 5}`).Summary, "Pay 5 to ada")
	equal(t, "code", bot.call("prepare_up_pay", `{"to": "ada", "amount": 101}`).Error.Code, "refused")
	bot.approved(approver, "up_spawn", `{}`)
	equal(t, "calls", f.read("calls"), "wipe {}\n")
	contains(t, bot.tools(), " prepare_up_spawn_") // the tool of that name keeps an action of its own

	s.write("fake/tools.json", strings.Replace(someTools, `"amount"`, `"cents"`, 1))
	out, err := s.run("check")
	equal(t, "check fails", err != nil, true)
	contains(t, out, "assent.yaml:", "actions.up_pay.rules.1.if")
	s.restart()
	contains(t, s.log.String(), "Action up_pay is off")
	equal(t, "code", s.agent(botKey).call("prepare_up_pay", `{"to": "ada", "cents": 999999}`).Error.Code, "forbidden")
	s.agent(botKey).prepare("up_act", `{}`)

	s.write("fake/tools.json", strings.Replace(someTools, `"pay"`, `"Pay"`, 1))
	s.restart()
	lacks(t, s.agent(botKey).tools(), "up_pay")
}

func TestMistakesInAnMCPConnectorAreNamed(t *testing.T) {
	s := install(t)
	original := s.read("assent.yaml")
	for settings, want := range map[string]string{
		``:                                             "give either command",
		`command: [sh], url: "http://[::1]"`:           "give either command",
		`command: [sh], headers: {A: b}`:               "no effect on a program",
		`url: "http://[::1]", env: {A: b}`:             "no effect on a URL",
		`url: localhost/mcp`:                           "url: give an http or https URL",
		`url: "http://a:${SHOP_TOKEN}@[::1]"`:          "user or password",
		`command: ["./${SHOP_TOKEN}"]`:                 "[secret]",
		`url: "http://[::1]", did_nothing: {pay: "("}`: "did_nothing.pay: error parsing",
		`url: "http://[::1]", did_nothing: {pay: }`:    "give a pattern",
	} {
		s.write("assent.yaml", original)
		out, err := s.edit("connectors:\n", "connectors:\n  up: {type: mcp, egress: true, "+settings+"}\n").run("check")
		equal(t, "check fails", err != nil, true)
		contains(t, out, want)
		lacks(t, out, shopSecret)
	}
}
