package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// fakeMCP is an MCP server that writes its JSON by hand, so that it can misbehave as no SDK would.
// It is the folder from which it reads tools.json, and in which it records starts and calls.
type fakeMCP string

// The test binary is also the fake, when Assent starts it as a child.
func init() {
	switch role := os.Getenv("FAKE_MCP"); role {
	case "":
		return
	case "grandchild":
		time.Sleep(2 * time.Minute)
	default:
		fakeMCP(role).serveStdio()
	}
	os.Exit(0)
}

func (f fakeMCP) serveStdio() {
	f.record("starts", fmt.Sprint(os.Getpid()))
	if f.read("broken") != "" {
		fmt.Fprintln(os.Stderr, "cannot sign in with", os.Getenv("API_TOKEN"))
		os.Exit(3)
	}
	fmt.Println("Fake server v1 is listening\n{\"level\":\"info\"}")
	lines := bufio.NewScanner(os.Stdin)
	for lines.Buffer(nil, 32<<20); lines.Scan(); {
		if reply, ok := f.answer(lines.Bytes()); ok {
			fmt.Print(reply + "\r\n")
		}
	}
}

func (f fakeMCP) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	reply, ok := f.answer(body)
	var status int
	if _, args, found := strings.Cut(string(body), `"http":`); found {
		_, _ = fmt.Sscanf(args, "%d", &status)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Location", r.URL.String())
	switch {
	case r.Header.Get("Authorization") != "Bearer "+shopSecret || r.URL.Query().Get("key") != shopSecret:
		w.WriteHeader(http.StatusUnauthorized)
	case status == 1:
		panic(http.ErrAbortHandler)
	case status != 0:
		w.WriteHeader(status)
		fmt.Fprint(w, reply)
	case ok:
		fmt.Fprint(w, reply)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
}

// answer gives a call the result or the error that its arguments hold, or none if they say hang.
func (f fakeMCP) answer(line []byte) (string, bool) {
	var req struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Name, Cursor string
			Arguments    json.RawMessage
		}
	}
	if json.Unmarshal(line, &req) != nil || req.ID == nil {
		return "", false
	}
	var args struct {
		Result, Error json.RawMessage
		Hang          bool
		Until         string // a file to wait for
	}
	_ = json.Unmarshal(req.Params.Arguments, &args)
	if req.Method == "tools/call" {
		f.record("calls", req.Params.Name+" "+string(req.Params.Arguments))
	}
	for args.Until != "" && f.read(args.Until) == "" {
		time.Sleep(5 * time.Millisecond)
	}
	member := `"result":{"content":[{"type":"text","text":"done"}]}`
	switch {
	case req.Method == "initialize":
		member = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"fake","version":"1"}}`
	case req.Method == "tools/list" && req.Params.Cursor == "":
		member = `"result":{"tools":[],"nextCursor":"2"}`
	case req.Method == "tools/list":
		member = `"result":{"tools":[` + strings.ReplaceAll(f.read("tools.json"), "\n", " ") + `]}`
	case args.Hang:
		return "", false
	case args.Result != nil:
		member = `"result":` + string(args.Result)
	case args.Error != nil:
		member = `"error":` + string(args.Error)
	case req.Params.Name == "env":
		text, _ := json.Marshal(strings.Join(os.Environ(), " "))
		member = fmt.Sprintf(`"result":{"content":[{"type":"text","text":%s}]}`, text)
	case req.Params.Name == "spawn":
		grandchild := exec.Command(os.Args[0])
		grandchild.Env, grandchild.Stdout = []string{"FAKE_MCP=grandchild"}, os.Stdout
		_ = grandchild.Start()
		f.record("grandchildren", fmt.Sprint(grandchild.Process.Pid))
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, req.ID, member), true
}

func (f fakeMCP) record(name, line string) {
	file, _ := os.OpenFile(filepath.Join(string(f), name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	defer file.Close()
	fmt.Fprintln(file, line)
}

func (f fakeMCP) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(string(f), name))
	return string(data)
}

func (f fakeMCP) count(name string) int { return strings.Count(f.read(name), "\n") }

const (
	payTool = `{"name":"pay","description":"Pays.","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","required":["to"],"properties":{
		"to":{"type":"string"},"id":{"type":"integer"},"amount":{"type":"number"},"now":{"type":"boolean","default":true}}}}`
	someTools = payTool + `,{"name":"act","inputSchema":{"type":"object"}},{"name":"look","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}},
		{"name":"env"},{"name":"spawn"},{"name":"wipe"}`
)

// installUpstream guards the fake as the connector up, with more settings in YAML's flow style.
func installUpstream(t *testing.T, overHTTP bool, more string) (*server, fakeMCP) {
	s := install(t)
	f := fakeMCP(filepath.Join(s.dir, "fake"))
	s.write("fake/tools.json", someTools)
	reach := fmt.Sprintf(`command: [%q, "--key=${SHOP_TOKEN}"], env: {FAKE_MCP: %q, API_TOKEN: "${SHOP_TOKEN}", GORACE: atexit_sleep_ms=0}, egress: true`, os.Args[0], f)
	if overHTTP {
		remote := httptest.NewServer(f)
		t.Cleanup(remote.Close)
		reach = `url: "` + remote.URL + `/mcp?key=${SHOP_TOKEN}", headers: {Authorization: "Bearer ${SHOP_TOKEN}"}`
	}
	return s.edit("connectors:\n", "connectors:\n  up: {type: mcp, read_only: [look, env], hide: [wipe], "+reach+", "+more+"}\n"), f
}

func overBothTransports(t *testing.T, more string, test func(t *testing.T, s *server, f fakeMCP)) {
	t.Parallel()
	for name, overHTTP := range map[string]bool{"stdio": false, "http": true} {
		t.Run(name, func(t *testing.T) {
			s, f := installUpstream(t, overHTTP, more)
			test(t, s, f)
		})
	}
}

// tools returns the names of the agent's tools, each with a space on either side.
func (a agent) tools() string {
	a.t.Helper()
	var names []string
	for tool, err := range a.session.Tools(a.t.Context(), nil) {
		check(a.t, err)
		names = append(names, tool.Name)
	}
	return " " + strings.Join(names, " ") + " "
}

// approved takes a request through approval to its outcome.
func (a agent) approved(by person, action, arguments string) reply {
	a.t.Helper()
	r := a.prepare(action, arguments)
	by.approve(r)
	return a.call("confirm_request", confirmation(r, 50))
}
