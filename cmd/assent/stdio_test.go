package main

import (
	"context"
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
			contains(t, bot.toolNames(), "prepare_call_shop", "confirm_request")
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
	equal(t, "tools", bot.toolNames(), "assent_status")
	check(t, bot.session.Ping(t.Context(), nil))
	contains(t, bot.call("assent_status", "{}").Error.Message, "cannot be reached at "+s.url)

	s.start()
	eventually(t, "the host is told", func() bool { return changes.String() != "" })
	lacks(t, bot.toolNames(), "assent_status")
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

func TestStdioAnswersPipedCalls(t *testing.T) {
	s := running(t)
	r := s.agent(botKey).prepare("send_email", aMail)
	s.person(ana).approve(r)
	h := s.rawHost()
	h.send("\ufeff" + initializeLine + "\r\n\r")
	h.send(callLine(1, "prepare_call_shop", aRefund))
	h.send(callLine(2, "confirm_request", confirmation(r, 50)))
	h.send(callLine(3, "confirm_request", `{"token": "a", "token": "b"}`))
	out := h.leave()
	equal(t, "answers", strings.Count(out, "\n"), 4)
	contains(t, out, `"protocolVersion":"2025-06-18"`, `"status":"pending"`, `"status":"succeeded"`, `"code":"invalid_input"`)
	equal(t, "mails", len(s.mails()), 1)
	equal(t, "log", h.log.String(), "")
}

func TestStdioRefusesBadLinesAndGoesOn(t *testing.T) {
	h := running(t).rawHost()
	contains(t, h.ask("Starting up..."), `"id":null`, "-32700", "not JSON")
	contains(t, h.ask(callLine(1, "list_requests", "{oops}")), `"id":1`, "-32700")
	contains(t, h.ask("["+pingLine+"]"), "-32600", "batch")
	contains(t, h.ask(`{"jsonrpc":"2.0","id":2,"method":"no/such"}`), `"id":2`, "-32601")
	contains(t, h.ask(`{"id":3,"method":"ping"}`), `"id":3`, "-32600")
	contains(t, h.ask(callLine(4, "prepare_call_shop", `{"method": "GET", "method": "POST", "path": "/"}`)), `"code":"invalid_input"`)
	contains(t, h.ask(callLine(5, "prepare_send_email", `{"id": 9, "text": "\"}`+strings.Repeat("x", 16<<20)+`"}`)), `"id":5`, "limit_exceeded", "16 MiB")
	contains(t, h.ask(pingLine), `"result":{}`)
	equal(t, "more output", h.leave(), "")
}

func TestStdioPassesMessagesOnAsTheyAre(t *testing.T) {
	const (
		call     = `{"jsonrpc":"2.0", "id":9007199254740993, "method":"tools/call", "params":{"name":"x", "requestState":"s", "n":1.10, "n":"<"}}`
		progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1.0}}`
		answer   = `{"jsonrpc":"2.0","id":9007199254740993,"result":{"resultType":"input_required","requestState":"<\u00e9>"}}`
	)
	var got buffer
	seen := make(chan struct{})
	h := install(t).rawHost("ASSENT_URL=" + serveForTest(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(&got, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, ": alive\n\nid: 1\ndata:\n\ndata: %s\n\n", progress)
		w.(http.Flusher).Flush()
		select {
		case <-seen:
			fmt.Fprintf(w, "data: {\r\ndata: %s\r\n\r\n", answer[1:])
		case <-r.Context().Done():
		}
	}))
	equal(t, "progress", h.ask(call), progress+"\n")
	close(seen)
	equal(t, "answer", h.next(), answer+"\n")
	equal(t, "call", got.String(), call)
}

func TestStdioSaysWhatIsWrongWithItsSettings(t *testing.T) {
	s := running(t)
	answering := func(status int) string {
		return "ASSENT_URL=" + serveForTest(t, func(w http.ResponseWriter, _ *http.Request) {
			if status == http.StatusTemporaryRedirect {
				w.Header().Set("Location", s.shop.URL)
			}
			w.WriteHeader(status)
			fmt.Fprint(w, "<html>\n</html>")
		})
	}
	for setting, want := range map[string][]string{
		"ASSENT_KEY=wrong":                      {"does not accept the key in ASSENT_KEY", `"code":"forbidden"`, `"retryable":false`},
		answering(http.StatusTemporaryRedirect): {"redirects to", `"retryable":false`},
		answering(http.StatusOK):                {"not as an Assent server would", `"retryable":false`},
		answering(http.StatusBadGateway):        {"may have arrived", `"code":"unavailable"`, `"retryable":true`},
	} {
		h := s.rawHost(setting)
		contains(t, h.ask(callLine(1, "prepare_send_email", aMail)), want...)
		contains(t, h.ask(`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`), `"id":2,"error"`, want[0])
		lacks(t, h.ask(callLine(3, "fs_read_text_file", "{}")), "structuredContent")
		h.leave()
		contains(t, h.log.String(), want[0])
	}
	equal(t, "calls that followed the redirect", s.shop.count(), 0)
	contains(t, s.rawHost("ASSENT_KEY=wrong").ask(initializeLine), `"error"`, "ASSENT_KEY")

	for _, setting := range []string{"ASSENT_KEY=", "ASSENT_KEY=${ASSENT_KEY}", "ASSENT_URL=localhost:8470"} {
		h := s.rawHost(setting)
		equal(t, "it fails", h.process.Wait() != nil, true)
		contains(t, h.log.String(), setting[:len("ASSENT_KEY")])
	}
}
