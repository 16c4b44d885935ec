package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestTheGoClientCompletesTheFlowOverStdio(t *testing.T) {
	for _, version := range mcp.SupportedProtocolVersions() {
		t.Run(version, func(t *testing.T) {
			s := running(t)
			bot := s.bridged(version, nil)
			equal(t, "version", bot.session.InitializeResult().ProtocolVersion, version)
			contains(t, bot.tools(), "prepare_call_shop", "confirm_request")
			r := bot.prepare("call_shop", `{"method": "PUT", "path": "/n", "json": 9007199254740993.10}`)
			equal(t, "code", bot.confirm(r).Error.Code, "approval_pending")
			waiting := bot.confirmInBackground(r)
			s.person(ana).approve(r)
			first := <-waiting
			equal(t, "status", first.Status, "succeeded")
			equal(t, "replay", bot.confirm(r).text, first.asReplay())
			equal(t, "calls", s.shop.count(), 1)
			contains(t, s.shop.calls.String(), "PUT /n 9007199254740993.10 ")
			equal(t, "a name that no header can hold", bot.call("prepare_é\n", "{}").Error.Code, "not_found")
		})
	}
}

func TestStdioCarriesResourcesPromptsProgressAndTheInvitation(t *testing.T) {
	s := running(t)
	var shown buffer
	bot := s.bridged("", &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}},
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			fmt.Fprintln(&shown, "open", r.Params.URL)
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			fmt.Fprintln(&shown, r.Params.Message)
		},
	})
	r := bot.prepare("send_email", aMail)
	equal(t, "shown", shown.String(), "open "+r.URL+"\n")

	resource, err := bot.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "assent://requests/" + r.ID})
	check(t, err)
	contains(t, resource.Contents[0].Text, "Your refund")
	_, err = bot.session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "review_unsettled"})
	check(t, err)

	confirm := &mcp.CallToolParams{Name: "confirm_request", Arguments: json.RawMessage(confirmation(r, 0))}
	confirm.SetProgressToken("p")
	_, err = bot.session.CallTool(t.Context(), confirm)
	check(t, err)
	eventually(t, "progress is shown", func() bool { return strings.Contains(shown.String(), "Waiting for a person") })
}

func TestStdioOutlivesARestartAndSaysWhetherACallArrived(t *testing.T) {
	s := running(t)
	bot := s.bridged("", nil)
	r := bot.prepare("call_shop", post("/slow"))
	s.person(ana).approve(r)
	waiting := bot.confirmInBackground(r)
	eventually(t, "the step is in flight", func() bool { return s.shop.count() == 1 })
	s.kill()
	broken, unsent := <-waiting, bot.confirm(r)
	for _, got := range []reply{broken, unsent} {
		equal(t, "code", got.Error.Code, "unavailable")
		equal(t, "retryable", got.Error.Retryable, true)
	}
	contains(t, broken.Error.Message, "may have arrived")
	contains(t, unsent.Error.Message, "cannot be reached at "+s.url, "did nothing")

	s.start()
	equal(t, "code", bot.confirm(r).Error.Code, "outcome_unknown")
	equal(t, "calls", s.shop.count(), 1)
}

func TestAHostThatStartsBeforeTheServerGetsItsToolsLater(t *testing.T) {
	s := install(t)
	var changes buffer
	bot := s.bridged("", &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { fmt.Fprint(&changes, "tools") }})
	equal(t, "tools", strings.TrimSpace(bot.tools()), "assent_status")
	check(t, bot.session.Ping(t.Context(), nil))
	contains(t, bot.call("assent_status", "{}").Error.Message, "cannot be reached at "+s.url)

	s.start()
	eventually(t, "the host is told", func() bool { return changes.String() != "" })
	lacks(t, bot.tools(), "assent_status")
	equal(t, "status", bot.call("assent_status", "{}").Status, "ok")
	bot.prepare("send_email", aMail)
}

func TestAConfirmOverStdioStopsWaitingWhenTheHostGivesUp(t *testing.T) {
	for name, giveUp := range map[string]func(*rawHost){
		"it cancels": func(h *rawHost) {
			h.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`)
		},
		"it closes the input": func(h *rawHost) { contains(h.t, h.leave(), `"id":7`, "approval_pending") },
		"it ends the process": func(h *rawHost) { check(h.t, h.process.Process.Signal(syscall.SIGTERM)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := running(t)
			bot, approver := s.agent(botKey), s.person(ana)
			r := bot.prepare("call_shop", aRefund)
			h, await := s.watchedHost()
			h.send(callLine(7, "confirm_request", confirmation(r, 50)))
			await("began")
			contains(t, h.ask(pingLine), `"id":"ping"`)
			giveUp(h)
			await("ended")
			approver.approve(r)
			equal(t, "an earlier confirm ran it", bot.confirm(r).Replayed, false)
			equal(t, "calls", s.shop.count(), 1)
		})
	}
}

// A real confirm ends by itself in the end, so this server, which never answers, shows who ended the call.
func TestStdioHangsUpOnWhatNobodyWaitsFor(t *testing.T) {
	var calls buffer
	h := install(t).rawHost("ASSENT_URL=" + serveForTest(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(&calls, "%s\n", body)
		if strings.Contains(string(body), `"wait_seconds":0`) {
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":2,"result":{}}`)
		} else if strings.Contains(string(body), `"id"`) {
			<-r.Context().Done()
		}
	}))
	h.send(callLine(1, "get_request", "{}"))
	h.send(callLine(2, "confirm_request", `{"token": "t"}`))
	h.send(`{"jsonrpc":"2.0","id":3,"method":"subscriptions/listen"}`)
	eventually(t, "the calls arrive", func() bool { return strings.Count(calls.String(), "\n") == 3 })
	h.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	equal(t, "output", h.leave(), `{"jsonrpc":"2.0","id":2,"result":{}}`+"\n")
	contains(t, calls.String(), "notifications/cancelled", `{"token":"t","wait_seconds":0}`)
}
