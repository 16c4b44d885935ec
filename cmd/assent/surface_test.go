package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestProgressArrivesWhileConfirmWaits(t *testing.T) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			s, reports := running(t), make(chan *mcp.ProgressNotificationParams, 100)
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
				ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { reports <- req.Params },
			}).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(botKey)}},
				&mcp.ClientSessionOptions{ProtocolVersion: version})
			check(t, err)
			t.Cleanup(func() { session.Close() })
			equal(t, "protocol", session.InitializeResult().ProtocolVersion, version)

			r, ended := agent{t, session}.prepare("call_shop", post("/slow")), make(chan bool, 1)
			go func() {
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
					Meta: mcp.Meta{"progressToken": "p"}, Name: "confirm_request", Arguments: json.RawMessage(confirmation(r, 50)),
				})
				ended <- err == nil && !result.IsError
			}()
			progress := 0.0
			next := func() string {
				select {
				case report := <-reports:
					equal(t, "token", report.ProgressToken, "p")
					equal(t, "progress increases", report.Progress > progress, true)
					progress = report.Progress
					return report.Message
				case <-ended:
					t.Fatal("the reply came first")
					return ""
				}
			}
			equal(t, "first report", next(), "Waiting for a person to approve it at "+r.URL)
			s.person(ana).approve(r)
			for next() != "Approved. Waiting for it to finish." {
				t.Log("not running yet")
			}
			s.shop.release()
			equal(t, "success", <-ended, true)
		})
	}
}

func TestProgressIsOnlyForACallerThatAsksAndWaits(t *testing.T) {
	s := running(t)
	r, others := s.agent(botKey).prepare("send_email", aMail), s.agent(otherKey).prepare("send_email", aMail)
	stream := func(r reply, meta string) (kinds string) {
		for line := range strings.Lines(s.postAsOlderHost(t.Context(), fmt.Sprintf(
			`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "confirm_request", "arguments": %s, "_meta": {%s}}}`, confirmation(r, 0), meta))) {
			if strings.Contains(line, `"notifications/progress"`) {
				kinds += "progress, "
			} else if strings.Contains(line, `"result"`) {
				kinds += "reply"
			}
		}
		return kinds
	}
	const asks = `"progressToken": 0`
	equal(t, "with a token", stream(r, asks), "progress, reply")
	equal(t, "without one", stream(r, ""), "reply")
	equal(t, "for another's request", stream(others, asks), "reply")
	s.agent(botKey).call("cancel_request", fmt.Sprintf(`{"token": %q}`, r.Token))
	equal(t, "with nothing to wait for", stream(r, asks), "reply")
}

func TestReviewUnsettledHasWhatIsInDoubtOrHalfDone(t *testing.T) {
	s := install(t).edit("\nactions:\n", `
actions:
  two_calls:
    description: Calls the shop twice.
    steps:
      - {name: first, uses: shop.request, with: {method: POST, path: /refunds}}
      - {name: second, uses: shop.request, with: {method: POST, path: /refuse}}
`).start()
	bot, approver := s.agent(botKey), s.person(ana)
	unknown, partial, done := bot.prepare("call_shop", post("/break")), bot.prepare("two_calls", "{}"), bot.prepare("send_email", aMail)
	for _, r := range []reply{unknown, partial, done} {
		approver.approve(r)
		bot.confirm(r)
	}
	prompt, err := bot.session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "review_unsettled"})
	check(t, err)
	data := prompt.Messages[1].Content.(*mcp.TextContent).Text
	contains(t, data, `"unknown":{"requests":[{"request_id":"`+unknown.ID, unknown.URL, `"partial":{"requests":[{"request_id":"`+partial.ID)
	lacks(t, data, done.ID)
}
