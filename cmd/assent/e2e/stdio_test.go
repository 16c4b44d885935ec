package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"syscall"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestStdioOutlivesARestartAndSaysWhetherACallArrived(t *testing.T) {
	s := Running(t)
	bot := BridgedAgent(s, "", nil)
	r := bot.Prepare("call_shop", PostTo("/slow"))
	s.Person(Ana).Approve(r)
	waiting := ConfirmInBackground(bot, r)
	Eventually(t, "the step is in flight", func() bool { return s.Shop.Count() == 1 })
	s.Kill()
	broken, unsent := <-waiting, bot.Confirm(r)
	for _, got := range []Reply{broken, unsent} {
		Equal(t, "code", got.Error.Code, "unavailable")
		Equal(t, "retryable", got.Error.Retryable, true)
	}
	Contains(t, broken.Error.Message, "may have arrived")
	Contains(t, unsent.Error.Message, "cannot be reached at "+s.URL, "did nothing")

	s.Start()
	Equal(t, "code", bot.Confirm(r).Error.Code, "outcome_unknown")
	Equal(t, "calls", s.Shop.Count(), 1)
}

func TestAConfirmOverStdioStopsWaitingWhenTheHostGivesUp(t *testing.T) {
	for name, giveUp := range map[string]func(*RawHost){
		"it cancels": func(h *RawHost) {
			h.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`)
		},
		"it closes the input": func(h *RawHost) { Contains(h.T, h.Leave(), `"id":7`, "approval_pending") },
		"it ends the process": func(h *RawHost) { Check(h.T, h.Process.Signal(syscall.SIGTERM)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := Running(t)
			bot, approver := s.Agent(BotKey), s.Person(Ana)
			r := bot.Prepare("call_shop", ARefund)
			h, await := watchedHost(s)
			h.Send(CallLine(7, "confirm_request", Confirmation(r, 50)))
			await("began")
			Contains(t, h.Ask(PingLine), `"id":"ping"`)
			giveUp(h)
			await("ended")
			approver.Approve(r)
			Equal(t, "an earlier confirm ran it", bot.Confirm(r).Replayed, false)
			Equal(t, "calls", s.Shop.Count(), 1)
		})
	}
}

// proxyTo returns the address of a reverse proxy to the server, with a test's own handler around it.
func proxyTo(s *Server, handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) string {
	target, err := url.Parse(s.URL)
	Check(s.T, err)
	proxy := httputil.NewSingleHostReverseProxy(target) // which keeps Host and Origin
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return ServeForTest(s.T, func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) })
}

// watchedHost is a rawHost whose tool calls are noted, as "began" and "ended", on their way to the server.
func watchedHost(s *Server) (*RawHost, func(event string)) {
	var events Buffer
	h := StartBridge(s, "ASSENT_URL="+proxyTo(s, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("Mcp-Method") == "tools/call" {
			fmt.Fprintln(&events, "began")
			defer fmt.Fprintln(&events, "ended")
		}
		server.ServeHTTP(w, r)
	}))
	return h, func(event string) {
		Eventually(s.T, "the call has "+event, func() bool { return strings.Contains(events.String(), event) })
	}
}

func TestStdioDoesNotStartWithoutItsSettings(t *testing.T) {
	s := Install(t)
	for _, setting := range []string{"ASSENT_KEY=", "ASSENT_KEY=${ASSENT_KEY}", "ASSENT_URL=localhost:8470"} {
		h := StartBridge(s, setting)
		IsError(t, "the command", h.Wait())
		Contains(t, h.Log.String(), setting[:len("ASSENT_KEY")])
	}
}
