package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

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
