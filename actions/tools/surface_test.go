package tools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestProgressArrivesWhileConfirmWaits(t *testing.T) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			s, reports := Running(t), make(chan *mcp.ProgressNotificationParams, 100)
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
				ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { reports <- req.Params },
			}).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: Bearer(BotKey)}},
				&mcp.ClientSessionOptions{ProtocolVersion: version})
			Check(t, err)
			t.Cleanup(func() { session.Close() })
			Equal(t, "protocol", session.InitializeResult().ProtocolVersion, version)

			r, ended := Agent{T: t, Session: session}.Prepare("call_shop", PostTo("/slow")), make(chan bool, 1)
			go func() {
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
					Meta: mcp.Meta{"progressToken": "p"}, Name: "confirm_request", Arguments: json.RawMessage(Confirmation(r, 50)),
				})
				ended <- err == nil && !result.IsError
			}()
			progress := 0.0
			next := func() string {
				select {
				case report := <-reports:
					Equal(t, "token", report.ProgressToken, "p")
					Greater(t, "progress", report.Progress, progress)
					progress = report.Progress
					return report.Message
				case <-ended:
					t.Fatal("the reply came first")
					return ""
				}
			}
			Equal(t, "first report", next(), "Waiting for a person to approve it at "+r.ApprovalURL)
			s.Person(Ana).Approve(r)
			for next() != "Approved. Waiting for it to finish." {
				t.Log("not running yet")
			}
			s.Shop.Release()
			Equal(t, "success", <-ended, true)
		})
	}
}

func TestProgressIsOnlyForACallerThatAsksAndWaits(t *testing.T) {
	s := Running(t)
	r, others := s.Agent(BotKey).Prepare("send_email", AMail), s.Agent(OtherKey).Prepare("send_email", AMail)
	stream := func(r Reply, meta string) (kinds string) {
		for line := range strings.Lines(s.PostAsOlderHost(t.Context(), fmt.Sprintf(
			`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "confirm_request", "arguments": %s, "_meta": {%s}}}`, Confirmation(r, 0), meta))) {
			if strings.Contains(line, `"notifications/progress"`) {
				kinds += "progress, "
			} else if strings.Contains(line, `"result"`) {
				kinds += "reply"
			}
		}
		return kinds
	}
	const asks = `"progressToken": 0`
	Equal(t, "with a token", stream(r, asks), "progress, reply")
	Equal(t, "without one", stream(r, ""), "reply")
	Equal(t, "for another's request", stream(others, asks), "reply")
	s.Agent(BotKey).Call("cancel_request", fmt.Sprintf(`{"token": %q}`, r.Token))
	Equal(t, "with nothing to wait for", stream(r, asks), "reply")
}

func TestReviewUnsettledHasWhatIsInDoubtOrHalfDone(t *testing.T) {
	s := Install(t).Edit("\nactions:\n", `
actions:
  two_calls:
    description: Calls the shop twice.
    steps:
      - {name: first, uses: shop.request, with: {method: POST, path: /refunds}}
      - {name: second, uses: shop.request, with: {method: POST, path: /refuse}}
`).Start()
	bot, approver := s.Agent(BotKey), s.Person(Ana)
	unknown, partial, done := bot.Prepare("call_shop", PostTo("/break")), bot.Prepare("two_calls", "{}"), bot.Prepare("send_email", AMail)
	for _, r := range []Reply{unknown, partial, done} {
		approver.Approve(r)
		bot.Confirm(r)
	}
	prompt, err := bot.Session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "review_unsettled"})
	Check(t, err)
	data := prompt.Messages[1].Content.(*mcp.TextContent).Text
	Contains(t, data, `"unknown":{"requests":[{"request_id":"`+unknown.RequestID, unknown.ApprovalURL, `"partial":{"requests":[{"request_id":"`+partial.RequestID)
	Lacks(t, data, done.RequestID)
}
