package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// last returns the newest of the processes that the fake has recorded under a name.
func (f fakeMCP) last(t *testing.T, name string) *os.Process {
	ids := strings.Fields(f.read(name))
	id, err := strconv.Atoi(ids[len(ids)-1])
	check(t, err)
	process, err := os.FindProcess(id)
	check(t, err)
	return process
}

// gone counts a zombie too, since not every container has a process that collects orphans.
func gone(p *os.Process) func() bool {
	return func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Pid))
		return p.Signal(syscall.Signal(0)) != nil || strings.Contains(string(stat), ") Z ")
	}
}

func TestAnUpstreamKilledMidCallIsUnknownAndNeverCalledAgain(t *testing.T) {
	s, f := installUpstream(t, false, "")
	bot, approver := s.start().agent(botKey), s.person(ana)
	bot.approved(approver, "up_spawn", `{}`)
	r := bot.prepare("up_act", `{"hang": true}`)
	approver.approve(r)
	confirmed := bot.confirmInBackground(r)
	eventually(t, "the call arrives", func() bool { return f.count("calls") == 2 })
	check(t, f.last(t, "starts").Kill())

	equal(t, "code", (<-confirmed).Error.Code, "outcome_unknown")
	eventually(t, "what it left behind has ended", gone(f.last(t, "grandchildren")))
	eventually(t, "it is back", func() bool { return bot.call("prepare_up_pay", `{"to": "ada"}`).Status == "pending" })
	equal(t, "code once it is back", bot.confirm(r).Error.Code, "outcome_unknown")
	equal(t, "request for the same arguments", bot.call("prepare_up_act", `{"hang": true}`).ID, r.ID)
	equal(t, "calls", f.read("calls"), "spawn {}\nact {\"hang\":true}\n")
	equal(t, "starts", f.count("starts"), 2)
}

func TestAChildGetsOnlyItsOwnEnvironmentAndEndsWithAssent(t *testing.T) {
	s, f := installUpstream(t, false, "")
	bot := s.start().agent(botKey)
	result, _ := bot.raw("up_env", `{}`)
	equal(t, "environment", result.Content[0].(*mcp.TextContent).Text, "API_TOKEN=[secret] FAKE_MCP="+string(f)+" GORACE=atexit_sleep_ms=0")

	bot.approved(s.person(ana), "up_spawn", `{}`)
	first := f.last(t, "starts")
	s.restart()
	eventually(t, "the child has ended", gone(first))
	eventually(t, "its own child has ended", gone(f.last(t, "grandchildren")))
}

func TestWithoutConsentNoChildIsStarted(t *testing.T) {
	s, f := installUpstream(t, false, "")
	lacks(t, s.edit("egress: true", "egress: false").start().agent(botKey).tools(), "up_")
	contains(t, s.log.String(), "Connector up is off")
	equal(t, "starts", f.count("starts"), 0)
}

func TestAnUpstreamThatIsDownMakesOnlyItsOwnActionsUnavailable(t *testing.T) {
	s, f := installUpstream(t, false, "")
	s.edit("\nactions:\n", "\nactions:\n  settle: {uses: up.act}\n")
	bot, approver := s.start().agent(botKey), s.person(ana)
	waiting := []reply{bot.prepare("up_pay", `{"to": "ada"}`), bot.prepare("settle", `{}`)}
	for _, r := range waiting {
		approver.approve(r)
	}
	onlyItsOwn := func() {
		t.Helper()
		for _, got := range []reply{bot.call("prepare_up_act", `{}`), bot.call("prepare_settle", `{"a": 1}`), bot.call("up_look", `{}`), bot.confirm(waiting[0]), bot.confirm(waiting[1])} {
			contains(t, got.text, `"code":"unavailable"`, `"retryable":true`)
		}
		contains(t, bot.call("prepare_send_email", aMail).text, `"status":"pending"`)
	}

	s.write("fake/broken", "yes")
	check(t, f.last(t, "starts").Kill())
	eventually(t, "the log says why", func() bool {
		return strings.Contains(s.log.String(), "exit status 3). Its last error output: cannot sign in with [secret]")
	})
	s.restart()
	bot = s.agent(botKey)
	onlyItsOwn() // down from the start

	s.write("fake/broken", "")
	eventually(t, "it is back", func() bool { return strings.Contains(bot.tools(), "prepare_settle") })
	s.write("fake/broken", "yes")
	check(t, f.last(t, "starts").Kill())
	onlyItsOwn() // down later
	contains(t, bot.tools(), "prepare_up_pay")

	s.write("fake/broken", "")
	s.restart()
	for _, r := range waiting {
		equal(t, "status", s.agent(botKey).call("confirm_request", confirmation(r, 50)).Status, "succeeded")
	}
	equal(t, "calls", f.count("calls"), 2)
}

// sdkUpstream serves a tool through the official Go server, at an address that outlasts it.
type sdkUpstream struct {
	address     string
	calls       atomic.Int32
	description atomic.Value
}

func installSDKUpstream(t *testing.T) (*server, *sdkUpstream) {
	s, u := install(t), &sdkUpstream{address: fmt.Sprint("127.0.0.1:", unusedPort(t))}
	u.description.Store("Sends.")
	return s.edit("connectors:\n", "connectors:\n  up: {type: mcp, read_only: [peek], url: \"http://"+u.address+"\"}\n"), u
}

func (u *sdkUpstream) serve(t *testing.T, newestOnly bool) (stop func() error) {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		server := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, &mcp.ServerOptions{
			SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.TTLMs = 3_600_000 },
		})
		schema := map[string]any{"type": "object", "properties": map[string]any{"region": map[string]any{"type": "string", "x-mcp-header": "Region"}}}
		for _, name := range []string{"send", "peek"} {
			server.AddTool(&mcp.Tool{Name: name, Description: u.description.Load().(string), InputSchema: schema}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint("call ", u.calls.Add(1))}}}, nil
			})
		}
		return server
	}, &mcp.StreamableHTTPOptions{Stateless: newestOnly})
	listener, err := net.Listen("tcp", u.address)
	check(t, err)
	remote := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		greets := strings.Contains(string(body), `"initialize"`)
		if newestOnly && greets || !greets && r.Header.Get("Mcp-Protocol-Version") == "" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(w, r)
	})}
	go func() { _ = remote.Serve(listener) }()
	t.Cleanup(func() { remote.Close() })
	return remote.Close
}

func TestARemoteUpstreamMayStartLateAndForgetItsSessions(t *testing.T) {
	s, u := installSDKUpstream(t)
	bot, approver := s.start().agent(botKey), s.person(ana)
	equal(t, "code", bot.call("prepare_up_send", `{}`).Error.Code, "unavailable")
	contains(t, s.log.String(), "Connector up is down", "connection refused")

	stop := u.serve(t, false)
	eventually(t, "it is found", func() bool { return strings.Contains(bot.tools(), "prepare_up_send") })
	r := bot.prepare("up_send", `{}`)
	approver.approve(r)
	check(t, stop())
	equal(t, "code", bot.confirm(r).Error.Code, "unavailable")

	stop = u.serve(t, false)
	eventually(t, "it runs", func() bool { return bot.confirm(r).Status == "succeeded" })
	check(t, stop())
	u.serve(t, false)
	_, got := bot.raw("up_peek", `{}`)
	contains(t, got, "call 2")
}

func TestAnUpstreamOfOnlyTheNewestProtocolWorksAndIsNotCached(t *testing.T) {
	s, u := installSDKUpstream(t)
	u.serve(t, true)
	bot, approver := s.start().agent(botKey), s.person(ana)
	contains(t, bot.approved(approver, "up_send", `{"region": "eu"}`).text, `"status":"succeeded"`, "call 1")

	r := bot.prepare("up_send", `{}`)
	approver.approve(r)
	u.description.Store("Sends to everybody.")
	equal(t, "status", bot.confirm(r).Status, "stale")
	equal(t, "calls", u.calls.Load(), 1)
}

func TestAHungReadDoesNotHoldUpTheStop(t *testing.T) {
	s, f := installUpstream(t, false, "timeout: 1h")
	bot := s.start().agent(botKey)
	go func() { _, _ = bot.try("up_look", `{"hang": true}`) }()
	eventually(t, "the call arrives", func() bool { return f.count("calls") == 1 })
	s.restart()
}

func TestARefusedReadLeavesACallInFlightAlone(t *testing.T) {
	s, f := installUpstream(t, true, "")
	bot := s.start().agent(botKey)
	r := bot.prepare("up_act", `{"until": "released"}`)
	s.person(ana).approve(r)
	confirmed := bot.confirmInBackground(r)
	eventually(t, "the call arrives", func() bool { return f.count("calls") == 1 })
	contains(t, bot.call("up_look", `{"http":403}`).text, `"code":"refused"`, "HTTP 403")
	s.write("fake/released", "yes")
	equal(t, "status", (<-confirmed).Status, "succeeded")
	equal(t, "calls", f.count("calls"), 2)
}

func TestASecretStaysHiddenHoweverAnUpstreamRepeatsIt(t *testing.T) {
	s, f := installUpstream(t, false, "")
	s.edit(`API_TOKEN: "${SHOP_TOKEN}"`, `API_TOKEN: "first\"line\nsecond-line"`)
	s.write("fake/tools.json", strings.NewReplacer("Pays.", "Pays as "+shopSecret, `"default":true`, `"default":"`+shopSecret+`"`).Replace(someTools))
	bot := s.start().agent(botKey)
	_, got := bot.raw("up_look", `{"result": {"content": [{"type":"text","text":"{\"key\": \"first\\\"line\\nsecond-line\"}"}]}}`)
	lacks(t, got, "first", "second")
	pg := s.person(ana).open(bot.prepare("up_pay", `{"to": "[secret]"}`).URL).is(http.StatusOK, "Pays as [secret]", "could overwrite the real value")
	lacks(t, pg.source, shopSecret)

	s.write("fake/broken", "yes")
	check(t, f.last(t, "starts").Kill())
	eventually(t, "the log says why", func() bool { return strings.Contains(s.log.String(), "cannot sign in") })
	lacks(t, s.log.String(), "first", "second-line")
}
