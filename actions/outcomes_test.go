package actions_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

const inviteAction = `actions:
  invite:
    input: {required: [reply], properties: {reply: {type: string}}}
    steps:
      - uses: echo.request
        with: {method: POST, path: /invite, query: {reply: "${{ args.reply }}"}}
        failed_if: result.body.?error.orValue("") == "not_allowed"
      - uses: mail.send
        with: {to: [ada@example.com], subject: You are in, text: Welcome.}
`

func TestNoMailFollowsA200ThatReportsAnError(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.FormValue("reply"))
	}))
	t.Cleanup(echo.Close)
	s := Install(t).Edit("\nactions:\n", "\n  echo: {type: http, base_url: "+echo.URL+"}\n"+inviteAction).Start()
	bot, approver := s.Agent(BotKey), s.Person(Ana)
	for _, c := range []struct {
		reply, status, words string
		mails                int
	}{
		{`{"ok":false,"error":"no_such_user"}`, "unknown", "no_such_user", 0},
		{`{"ok":false,"error":"not_allowed"}`, "failed", "not_allowed", 0},
		{`{"ok":true,"error":null}`, "succeeded", "", 1},
	} {
		got := Complete(bot, approver, "invite", fmt.Sprintf(`{"reply": %q}`, c.reply))
		Equal(t, "status after "+c.reply, got.Status, c.status)
		Contains(t, got.Error.Message, c.words)
		Equal(t, "mails after "+c.reply, len(s.Mails()), c.mails)
	}
}

func TestCheckFindsMistakesInConditions(t *testing.T) {
	const shop, action = "    type: http\n", "  call_shop: {uses: shop.request}\n"
	for want, edit := range map[string][2]string{
		`:15: connectors.shop.failed_if: in result.code == 1: result has no "code"`: {shop, shop + "    failed_if: result.code == 1\n"},
		":15: connectors.shop.succeeded_if: the condition is empty":                 {shop, shop + "    succeeded_if:\n"},
		":11: connectors.mail.failed_if: only an http or mcp connector":             {"folder: outbox", "folder: outbox, failed_if: 'true'"},
		":19: actions.send_email.succeeded_if: only an http or mcp connector":       {"uses: mail.send", "uses: mail.send, succeeded_if: 'true'"},
		":21: actions.call_shop.failed_if: in args.path: undeclared reference":      {"uses: shop.request", "uses: shop.request, failed_if: args.path"},
		":22: actions.call_shop.failed_if: it tests one step's reply":               {action, "  call_shop:\n    failed_if: 'true'\n    steps: [{uses: shop.request}]\n"},
		":25: actions.call_shop.steps.1.succeeded_if: 1 + 1 is not true or false": {
			action, "  call_shop:\n    steps:\n      - uses: shop.request\n        with: {method: GET, path: /}\n        succeeded_if: 1 + 1\n",
		},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := loadCatalog(Install(t).Edit(edit[0], edit[1]))
			Contains(t, fmt.Sprint(err), "assent.yaml"+want)
		})
	}
}

// textResult is the argument that has the fake MCP server answer with this text, and no isError.
func textResult(text string) string {
	return fmt.Sprintf(`"result": {"content": [{"type": "text", "text": %q}]}`, text)
}

func TestAToolThatReportsAnErrorWithoutIsErrorHasNotSucceeded(t *testing.T) {
	s, f := InstallUpstream(t, true, `did_nothing: {act: '^\{"status":403,'}`)
	s.Edit("\nactions:\n", `
actions:
  judged:
    uses: up.act
    succeeded_if: result.isError && result.text == "Already done"
    failed_if: result.?data.?verdict.orValue("") == "declined"
`)
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	for i, c := range []struct{ action, arguments, status, words string }{
		{"up_act", textResult(`{"status":403,"object":"error"}`), "failed", "status: 403"},
		{"up_act", textResult(`{"status":500,"object":"error","message":"Oops"}`), "unknown", "Oops"},
		{"up_act", textResult(`Error: disk full`), "unknown", "disk full"},
		{"up_act", `"result": {"content": [], "structuredContent": {"success": false}}`, "unknown", "success: false"},
		{"up_act", `"result": {"content": [], "structuredContent": {"status":403,"title":"No"}}`, "failed", "title: No"},
		{"up_act", textResult(`{"object":"page","errors":[]}`), "succeeded", ""},
		{"up_act", `"http":409`, "unknown", "HTTP 409"},
		{"up_act", `"http":499`, "unknown", "HTTP 499"},
		{"judged", `"result": {"isError": true, "content": [{"type": "text", "text": "Already done"}]}`, "succeeded", ""},
		{"judged", textResult(`{"verdict":"declined"}`), "failed", "meets failed_if"},
		{"judged", textResult(`{"status":403,"object":"error"}`), "failed", "status: 403"},
		{"judged", textResult(`Done`), "unknown", "neither"},
	} {
		got := Complete(bot, approver, c.action, "{"+c.arguments+"}")
		Equal(t, "status after "+c.arguments, got.Status, c.status)
		Contains(t, got.Error.Message, c.words)
		Equal(t, "calls after "+c.arguments, f.Count("calls"), i+1)
	}
}

func TestALookupTakesNoErrorOfAToolForFacts(t *testing.T) {
	s, _ := InstallUpstream(t, true, `not_found: '"status":404'`)
	s.Edit("\nactions:\n", `
actions:
  looked:
    uses: up.act
    lookups:
      page: {uses: up.look, with: {result: "${{ args.result }}"}}
`)
	bot := s.Start().Agent(BotKey)
	const fileText = `{"ok":false,"text":"A file of settings"}`
	withStructured := func(structured string) string {
		return strings.Replace(textResult(fileText), "{", `{"structuredContent": `+structured+`, `, 1)
	}
	for arguments, want := range map[string]string{
		textResult(`{"status":403,"object":"error"}`):            "look reported an error: status: 403",
		textResult(`{"status":404,"object":"error"}`):            "look found nothing",
		withStructured(fmt.Sprintf(`{"result": %q}`, fileText)):  "look reported an error",
		withStructured(fmt.Sprintf(`{"content": %q}`, fileText)): `"status":"pending"`,
	} {
		Contains(t, bot.Call("prepare_looked", "{"+arguments+"}").Text, want)
	}
}
