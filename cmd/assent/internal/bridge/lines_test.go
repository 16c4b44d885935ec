package bridge_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestStdioAnswersPipedCalls(t *testing.T) {
	s := Running(t)
	r := s.Agent(BotKey).Prepare("send_email", AMail)
	s.Person(Ana).Approve(r)
	h := StartBridge(s)
	h.Send("\ufeff" + InitializeLine + "\r\n\r")
	h.Send(CallLine(1, "prepare_call_shop", ARefund))
	h.Send(CallLine(2, "confirm_request", Confirmation(r, 50)))
	h.Send(CallLine(3, "confirm_request", `{"token": "a", "token": "b"}`))
	out := h.Leave()
	Equal(t, "answers", strings.Count(out, "\n"), 4)
	Contains(t, out, `"protocolVersion":"2025-06-18"`, `"status":"pending"`, `"status":"succeeded"`, `"code":"invalid_input"`)
	Equal(t, "mails", len(s.Mails()), 1)
	Equal(t, "log", h.Log.String(), "")
}

func TestStdioRefusesBadLinesAndGoesOn(t *testing.T) {
	h := StartBridge(Running(t))
	Contains(t, h.Ask("Starting up..."), `"id":null`, "-32700", "not JSON")
	Contains(t, h.Ask(CallLine(1, "list_requests", "{oops}")), `"id":1`, "-32700")
	Contains(t, h.Ask("["+PingLine+"]"), "-32600", "batch")
	Contains(t, h.Ask(`{"jsonrpc":"2.0","id":2,"method":"no/such"}`), `"id":2`, "-32601")
	Contains(t, h.Ask(`{"id":3,"method":"ping"}`), `"id":3`, "-32600")
	Contains(t, h.Ask(CallLine(4, "prepare_call_shop", `{"method": "GET", "method": "POST", "path": "/"}`)), `"code":"invalid_input"`)
	Contains(t, h.Ask(CallLine(5, "prepare_send_email", `{"id": 9, "text": "\"}`+strings.Repeat("x", 16<<20)+`"}`)), `"id":5`, "limit_exceeded", "16 MiB")
	Contains(t, h.Ask(PingLine), `"result":{}`)
	Equal(t, "more output", h.Leave(), "")
}

func TestStdioPassesMessagesOnAsTheyAre(t *testing.T) {
	const (
		call     = `{"jsonrpc":"2.0", "id":9007199254740993, "method":"tools/call", "params":{"name":"x", "requestState":"s", "n":1.10, "n":"<"}}`
		progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1.0}}`
		answer   = `{"jsonrpc":"2.0","id":9007199254740993,"result":{"resultType":"input_required","requestState":"<\u00e9>"}}`
	)
	var got Buffer
	seen := make(chan struct{})
	h := StartBridge(Install(t), "ASSENT_URL="+ServeForTest(t, func(w http.ResponseWriter, r *http.Request) {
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
	Equal(t, "progress", h.Ask(call), progress+"\n")
	close(seen)
	Equal(t, "answer", h.Next(), answer+"\n")
	Equal(t, "call", got.String(), call)
}

func TestStdioSaysWhatIsWrongWithItsSettings(t *testing.T) {
	s := Running(t)
	answering := func(status int) string {
		return "ASSENT_URL=" + ServeForTest(t, func(w http.ResponseWriter, _ *http.Request) {
			if status == http.StatusTemporaryRedirect {
				w.Header().Set("Location", s.Shop.URL)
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
		h := StartBridge(s, setting)
		Contains(t, h.Ask(CallLine(1, "prepare_send_email", AMail)), want...)
		Contains(t, h.Ask(`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`), `"id":2,"error"`, want[0])
		Lacks(t, h.Ask(CallLine(3, "fs_read_text_file", "{}")), "structuredContent")
		Contains(t, h.Ask(CallLine(4, "comment_request", "{}")), "structuredContent")
		h.Leave()
		Contains(t, h.Log.String(), want[0])
	}
	Equal(t, "calls that followed the redirect", s.Shop.Count(), 0)
	Contains(t, StartBridge(s, "ASSENT_KEY=wrong").Ask(InitializeLine), `"error"`, "ASSENT_KEY")
}
