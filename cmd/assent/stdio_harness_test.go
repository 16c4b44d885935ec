package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// bridged connects the official Go client through assent stdio. An empty version is the newest.
func (s *server) bridged(version string, options *mcp.ClientOptions) agent {
	s.t.Helper()
	cmd := s.command("stdio")
	cmd.Dir = s.t.TempDir() // which has no config
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).
		Connect(s.t.Context(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	check(s.t, err)
	s.t.Cleanup(func() { session.Close() })
	return agent{s.t, session}
}

// rawHost writes lines to assent stdio that no SDK would.
type rawHost struct {
	t       *testing.T
	process *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	log     buffer
}

func (s *server) rawHost(env ...string) *rawHost {
	s.t.Helper()
	h := &rawHost{t: s.t, process: s.command("stdio")}
	h.process.Env, h.process.Stderr = append(h.process.Env, env...), &h.log
	out, err := h.process.StdoutPipe()
	check(s.t, err)
	h.in, err = h.process.StdinPipe()
	check(s.t, err)
	h.out = bufio.NewReader(out)
	check(s.t, h.process.Start())
	s.t.Cleanup(func() {
		_ = h.process.Wait()
		lacks(s.t, h.log.String(), botKey, "DATA RACE")
	})
	return h
}

func (h *rawHost) send(line string) {
	h.t.Helper()
	_, err := io.WriteString(h.in, line+"\n")
	check(h.t, err)
}

// next returns the next line of output, which must be a JSON-RPC message.
func (h *rawHost) next() string {
	h.t.Helper()
	line, err := h.out.ReadString('\n')
	check(h.t, err)
	var m struct{ JSONRPC string }
	check(h.t, json.Unmarshal([]byte(line), &m))
	equal(h.t, "jsonrpc", m.JSONRPC, "2.0")
	return line
}

func (h *rawHost) ask(line string) string {
	h.t.Helper()
	h.send(line)
	return h.next()
}

// leave closes the input, and returns the rest of the output once the bridge has exited by itself.
func (h *rawHost) leave() string {
	h.t.Helper()
	check(h.t, h.in.Close())
	rest, err := io.ReadAll(h.out)
	check(h.t, err)
	check(h.t, h.process.Wait())
	return string(rest)
}

const (
	initializeLine = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	pingLine       = `{"jsonrpc":"2.0","id":"ping","method":"ping"}`
)

// callLine has its id last, where the TypeScript clients put it.
func callLine(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":%q,"arguments":%s},"id":%d}`, tool, arguments, id)
}

// behind returns the address of a reverse proxy to the server, with a test's own handler around it.
func (s *server) behind(handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) string {
	target, err := url.Parse(s.url)
	check(s.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target) // which keeps Host and Origin
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return serveForTest(s.t, func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) })
}

func serveForTest(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// watchedHost is a rawHost whose tool calls are noted, as "began" and "ended", on their way to the server.
func (s *server) watchedHost() (*rawHost, func(event string)) {
	var events buffer
	h := s.rawHost("ASSENT_URL=" + s.behind(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("Mcp-Method") == "tools/call" {
			fmt.Fprintln(&events, "began")
			defer fmt.Fprintln(&events, "ended")
		}
		server.ServeHTTP(w, r)
	}))
	return h, func(event string) {
		eventually(s.t, "the call has "+event, func() bool { return strings.Contains(events.String(), event) })
	}
}
