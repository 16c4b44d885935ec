package upstream

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

// childVariable makes the test binary serve as the fake server, on its standard input and output.
const childVariable = "UPSTREAM_TEST_CHILD"

// testLimit stands in for maxMessage, which is slow to pass under the race detector.
const testLimit = 256 << 10

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		newFakeServer().serveStdio()
		return
	}
	m.Run()
}

// fakeServer is an MCP server that writes its messages by hand, so that it can misbehave.
type fakeServer struct {
	sessions, holding atomic.Int32
	released          chan struct{}
	release           func()
	// padding is the size of the description of a tool on each of two pages of its listing.
	padding atomic.Int64
	// deaf makes a child read no more input.
	deaf atomic.Bool

	mu      sync.Mutex
	answers []string
}

func newFakeServer() *fakeServer {
	released := make(chan struct{})
	return &fakeServer{released: released, release: sync.OnceFunc(func() { close(released) })}
}

// fakeArgs is the arguments of the fake's tools, "read" and "write".
type fakeArgs struct {
	// Send are messages to send first, Times times. In each, $ID is the call's id, $N counts, and $PAD is Size bytes.
	Send        []string
	Times, Size int
	// Stderr sends them there, with no line ends.
	Stderr bool
	// Replied means that one of them is the reply.
	Replied bool
	// Hold waits for a call with Release.
	Hold, Release, Deaf bool
	ListPadding         int64
}

// report is the text of the fake's usual reply.
type report struct {
	PID               int
	Sessions, Holding int32
	// Answers are the first replies to the fake's own requests.
	Answers []string
}

type fakeRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Cursor    string
		Arguments fakeArgs
	}
}

// parse returns nil for anything but a call.
func (f *fakeServer) parse(data []byte) *fakeRequest {
	var req fakeRequest
	if json.Unmarshal(data, &req) != nil || req.ID == nil {
		return nil
	}
	if req.Method != "" {
		return &req
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.answers) < 1000 {
		f.answers = append(f.answers, string(data))
	}
	return nil
}

func (f *fakeServer) respond(req *fakeRequest, send func(string)) {
	reply := func(result string) { send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, req.ID, result)) }
	switch req.Method {
	case "initialize":
		f.sessions.Add(1)
		reply(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"fake","version":"1"}}`)
	case "tools/list":
		name, next := "read", "more"
		if req.Params.Cursor != "" {
			name, next = "write", ""
		}
		description := strings.Repeat("x", int(f.padding.Load()))
		reply(`{"nextCursor":"` + next + `","tools":[{"name":"` + name + `","description":"` + description + `","inputSchema":{"type":"object"}}]}`)
	case "tools/call":
		f.runTool(req, send)
		if !req.Params.Arguments.Replied {
			f.mu.Lock()
			text, _ := json.Marshal(report{os.Getpid(), f.sessions.Load(), f.holding.Load(), f.answers})
			f.mu.Unlock()
			reply(fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text))
		}
	}
}

func (f *fakeServer) runTool(req *fakeRequest, send func(string)) {
	o := req.Params.Arguments
	if o.Stderr {
		send = func(text string) { os.Stderr.WriteString(text) }
	}
	pad := strings.Repeat("x", o.Size)
	for n := range max(o.Times, 1) {
		for _, text := range o.Send {
			text = strings.ReplaceAll(text, "$ID", string(req.ID))
			text = strings.ReplaceAll(text, "$N", fmt.Sprint(n))
			send(strings.ReplaceAll(text, "$PAD", pad))
		}
	}
	if o.ListPadding != 0 {
		f.padding.Store(o.ListPadding)
	}
	if o.Release {
		f.release()
	}
	if o.Hold {
		f.holding.Add(1)
		<-f.released
	}
}

func (f *fakeServer) serveStdio() {
	var output sync.Mutex
	send := func(text string) {
		output.Lock()
		defer output.Unlock()
		os.Stdout.WriteString(text)
		os.Stdout.WriteString("\n")
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		req := f.parse(lines.Bytes())
		if req == nil {
			continue
		}
		go f.respond(req, send)
		if req.Params.Arguments.Deaf {
			time.Sleep(time.Minute)
		}
	}
}

// handler replies with events or, if events is false, with JSON.
func (f *fakeServer) handler(events bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		req := f.parse(body)
		switch {
		case req == nil && f.deaf.Load():
			<-r.Context().Done()
		case req == nil:
			w.WriteHeader(http.StatusAccepted)
		case events:
			f.deaf.CompareAndSwap(false, req.Params.Arguments.Deaf)
			w.Header().Set("Content-Type", "text/event-stream")
			f.respond(req, func(text string) { fmt.Fprintf(w, "event: message\r\ndata: %s\r\n\r\n", text) })
		default:
			w.Header().Set("Content-Type", "application/json")
			f.respond(req, func(text string) { fmt.Fprint(w, text) })
		}
	}
}

// harness is a connector with a running server.
type harness struct {
	*server
	t *testing.T
}

// connectFake reaches a new fake over "stdio", "json" or "sse".
func connectFake(t *testing.T, transport string) harness {
	if transport != "stdio" {
		f := newFakeServer()
		return connectHandler(t, f, f.handler(transport == "sse"))
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return newHarness(t, &Config{Command: []string{self}, Env: map[string]string{childVariable: "1", "GORACE": "atexit_sleep_ms=0"}}, testLimit)
}

func connectHandler(t *testing.T, f *fakeServer, handler http.HandlerFunc) harness {
	remote := httptest.NewServer(handler)
	t.Cleanup(remote.Close)
	t.Cleanup(remote.CloseClientConnections)
	t.Cleanup(f.release)
	return newHarness(t, &Config{URL: remote.URL}, testLimit)
}

func newHarness(t *testing.T, c *Config, limit int) harness {
	s, _, err := c.open(actions.Site{Name: "fake", Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	s.messageLimit = limit
	tried := s.connectAttempted
	var watching sync.WaitGroup
	watching.Go(func() { s.watch(t.Context(), func(actions.Offer) {}) })
	t.Cleanup(watching.Wait)
	<-tried
	return harness{s, t}
}

func encode(arguments any) json.RawMessage {
	data, _ := json.Marshal(arguments)
	return data
}

// callRead calls the read-only tool, which must give its usual reply.
func (h harness) callRead(o fakeArgs) (got report) {
	h.t.Helper()
	r, err := h.passThrough(h.t.Context(), "read", encode(o))
	if err != nil {
		h.t.Fatalf("the read failed: %v", err)
	}
	if err := json.Unmarshal([]byte(r.text()), &got); err != nil {
		h.t.Fatalf("the reply is %.200q: %v", r.text(), err)
	}
	return got
}

// write runs a tool as an approved step.
func (h harness) write(tool string, arguments any) error {
	ctx, cancel := context.WithTimeout(h.t.Context(), h.timeout)
	defer cancel()
	_, listed, err := h.awaitSession(ctx)
	if err != nil {
		return err
	}
	_, err = h.execute(ctx, actions.Call[input]{Input: input{tool, listed.tools[tool].digest, encode(arguments)}})
	return err
}

// await asks until the report is as wanted.
func (h harness) await(what string, wanted func(report) bool) report {
	h.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for {
		got := h.callRead(fakeArgs{})
		if wanted(got) {
			return got
		}
		if time.Now().After(deadline) {
			h.t.Fatalf("still waiting for %s: %+v", what, got)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// duringAWrite runs fn while another caller's write is in flight, which must then succeed in the same session.
func (h harness) duringAWrite(fn func()) {
	h.t.Helper()
	outcome := make(chan error, 1)
	go func() { outcome <- h.write("write", fakeArgs{Hold: true}) }()
	before := h.await("the write to arrive", func(r report) bool { return r.Holding == 1 })
	defer func() {
		after := h.callRead(fakeArgs{Release: true})
		if after.PID != before.PID || after.Sessions != 1 || after.Holding != 1 {
			h.t.Errorf("the server went from %+v to %+v, want the same process, session and write", before, after)
		}
		if err := <-outcome; err != nil {
			h.t.Errorf("the other write: %v", err)
		}
	}()
	fn()
}

func checkNamesLimit(t *testing.T, what string, err error, want approval.Code) {
	t.Helper()
	if got := approval.CodeOf(err); got != want || !strings.Contains(err.Error(), "limit of 16 MiB") {
		t.Errorf("%s: got code %q and error %v, want code %q and the limit", what, got, err, want)
	}
}
