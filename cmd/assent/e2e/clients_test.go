//go:build outside

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// typeScriptAgent is testdata/peers/agent.js.
type typeScriptAgent struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func startTypeScriptAgent(s *Server, client, transport string) typeScriptAgent {
	s.T.Helper()
	cmd := exec.CommandContext(s.T.Context(), NeedProgram(s.T, "node"), ProjectPath("cmd/assent/testdata/peers/agent.js"), client)
	if transport == "stdio" {
		cmd.Args = append(cmd.Args, Binary)
	}
	var log Buffer
	cmd.Env = append(NodeEnv(), s.Command().Env...)
	cmd.Stderr = &log
	in, err := cmd.StdinPipe()
	Check(s.T, err)
	out, err := cmd.StdoutPipe()
	Check(s.T, err)
	Check(s.T, cmd.Start())
	s.T.Cleanup(func() {
		_ = cmd.Wait()
		if s.T.Failed() {
			s.T.Log("agent.js, which needs npm ci in its folder:\n", log.String())
		}
	})
	return typeScriptAgent{s.T, in, bufio.NewReader(out)}
}

func (a typeScriptAgent) next() string {
	a.t.Helper()
	line, err := a.out.ReadString('\n')
	Check(a.t, err)
	return line
}

func (a typeScriptAgent) call(tool, arguments string) (r Reply) {
	a.t.Helper()
	fmt.Fprintf(a.in, `{"name": %q, "arguments": %s}`+"\n", tool, arguments)
	var result struct {
		StructuredContent json.RawMessage
		IsError           bool
	}
	Check(a.t, json.Unmarshal([]byte(a.next()), &result))
	Check(a.t, json.Unmarshal(result.StructuredContent, &r))
	Equal(a.t, "isError", result.IsError, r.Error.Code != "")
	r.Text = string(result.StructuredContent)
	return r
}

// typeScriptClients has, for each, the protocol version that it reports. 1.x reports none.
var typeScriptClients = map[string]string{"1.x": "", "2.x": "2025-11-25", "2.x-auto": "2026-07-28"}

func TestTheTypeScriptClientsCompleteTheFlow(t *testing.T) {
	for client, version := range typeScriptClients {
		for _, transport := range []string{"http", "stdio"} {
			t.Run(client+"/"+transport, func(t *testing.T) {
				s := Running(t)
				bot := startTypeScriptAgent(s, client, transport)
				Contains(t, bot.next(), version, "prepare_call_shop", "confirm_request")
				r := bot.call("prepare_call_shop", ARefund)
				Equal(t, "code", bot.call("confirm_request", Confirmation(r, 0)).Error.Code, "approval_pending")
				Equal(t, "calls", s.Shop.Count(), 0)

				s.Person(Ana).Approve(r)
				first := bot.call("confirm_request", Confirmation(r, 20))
				Equal(t, "status", first.Status, "succeeded")
				Equal(t, "replayed", first.Replayed, false)
				if transport == "stdio" {
					s.Kill()
					Equal(t, "code", bot.call("confirm_request", Confirmation(r, 0)).Error.Code, "unavailable")
					s.Start()
				}
				Equal(t, "replay", bot.call("confirm_request", Confirmation(r, 0)).Text, AsReplay(first))
				Equal(t, "calls", s.Shop.Count(), 1)
			})
		}
	}
}

func TestTheTypeScriptClientsCanStartBeforeTheServer(t *testing.T) {
	for client := range typeScriptClients {
		t.Run(client, func(t *testing.T) {
			s := Install(t)
			bot := startTypeScriptAgent(s, client, "stdio")
			Contains(t, bot.next(), `"tools":["assent_status"]`)
			s.Start()
			Equal(t, "status", bot.call("prepare_send_email", AMail).Status, "pending")
		})
	}
}

// runConformance runs the suite through a proxy, since the suite sends no key. It returns a function that gives
// a scenario's checks, as JSON.
func runConformance(s *Server, change func(*http.Request)) (checksOf func(scenario string) string) {
	t, results := s.T, s.T.TempDir()
	proxy := proxyTo(s, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		change(r)
		server.ServeHTTP(w, r)
	})
	cmd := exec.CommandContext(t.Context(), NeedProgram(t, "conformance"), "server", "--url", proxy+"/mcp", "--output-dir", results)
	cmd.Env = NodeEnv()
	out, _ := cmd.CombinedOutput() // the scenarios that need fixture tools always fail
	Contains(t, string(out), "SUMMARY")

	return func(scenario string) string {
		files, err := filepath.Glob(filepath.Join(results, "server-"+scenario+"-[0-9]*", "checks.json"))
		Check(t, err)
		Equal(t, "results of "+scenario, len(files), 1)
		checks, err := os.ReadFile(files[0])
		Check(t, err)
		return string(checks)
	}
}

func TestTheConformanceScenariosPass(t *testing.T) {
	s := Running(t)
	checksOf := runConformance(s, func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+BotKey) })

	// Each scenario must be able to fail: that on rebinding with Host and Origin hidden, and the others with a wrong key.
	spoiledChecksOf := runConformance(s, func(r *http.Request) {
		key := "wrong"
		if r.Header.Get("Origin") != "" { // which only the scenario on rebinding sends
			key = BotKey
		}
		r.Header.Set("Authorization", "Bearer "+key)
		r.Header.Del("Origin")
		r.Host = "localhost"
	})

	// These are the scenarios that need no fixture tools.
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"} {
		Contains(t, checksOf(scenario), `"SUCCESS"`)
		Lacks(t, checksOf(scenario), `"FAILURE"`, `"WARNING"`)
		Contains(t, spoiledChecksOf(scenario), `"FAILURE"`)
	}
	Contains(t, spoiledChecksOf("dns-rebinding-protection"), "invalid Host/Origin headers, got 200")
}

func TestImportFindsWhatTheFilesystemServerClaims(t *testing.T) {
	s := Install(t)
	s.Write(".vscode/mcp.json", fmt.Sprintf(`{"servers": {"fs": {"command": %q, "args": ["workspace"]}}}`, NeedProgram(t, "mcp-server-filesystem")))
	out := importFile(s, ".vscode/mcp.json", "--allow-egress")
	suggestion := firstMatch(t, `# read_only: \[.*\]`, out)
	Contains(t, suggestion, "read_text_file", "list_directory")
	Lacks(t, suggestion, "write_file")
	Contains(t, paste(s, strings.Replace(out, suggestion, suggestion[2:], 1)), "fs_write_file")
}
