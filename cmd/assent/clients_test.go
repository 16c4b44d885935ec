//go:build outside

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// typeScriptAgent is testdata/peers/agent.js.
type typeScriptAgent struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func (s *server) typeScriptAgent(client, transport string) typeScriptAgent {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), need(s.t, "node"), "testdata/peers/agent.js", client)
	if transport == "stdio" {
		cmd.Args = append(cmd.Args, binary)
	}
	var log buffer
	cmd.Env, cmd.Stderr = s.command().Env, &log
	in, err := cmd.StdinPipe()
	check(s.t, err)
	out, err := cmd.StdoutPipe()
	check(s.t, err)
	check(s.t, cmd.Start())
	s.t.Cleanup(func() {
		if _ = cmd.Wait(); s.t.Failed() {
			s.t.Log("agent.js, which needs npm ci in its folder:\n", log.String())
		}
	})
	return typeScriptAgent{s.t, in, bufio.NewReader(out)}
}

func (a typeScriptAgent) next() string {
	a.t.Helper()
	line, err := a.out.ReadString('\n')
	check(a.t, err)
	return line
}

func (a typeScriptAgent) call(tool, arguments string) (r reply) {
	a.t.Helper()
	fmt.Fprintf(a.in, `{"name": %q, "arguments": %s}`+"\n", tool, arguments)
	var result struct {
		StructuredContent json.RawMessage
		IsError           bool
	}
	check(a.t, json.Unmarshal([]byte(a.next()), &result))
	check(a.t, json.Unmarshal(result.StructuredContent, &r))
	equal(a.t, "isError", result.IsError, r.Error.Code != "")
	r.text = string(result.StructuredContent)
	return r
}

// typeScriptClients has, for each, the protocol version that it reports. 1.x reports none.
var typeScriptClients = map[string]string{"1.x": "", "2.x": "2025-11-25", "2.x-auto": "2026-07-28"}

func TestTheTypeScriptClientsCompleteTheFlow(t *testing.T) {
	for client, version := range typeScriptClients {
		for _, transport := range []string{"http", "stdio"} {
			t.Run(client+"/"+transport, func(t *testing.T) {
				s := running(t)
				bot := s.typeScriptAgent(client, transport)
				contains(t, bot.next(), version, "prepare_call_shop", "confirm_request")
				r := bot.call("prepare_call_shop", aRefund)
				equal(t, "code", bot.call("confirm_request", confirmation(r, 0)).Error.Code, "approval_pending")
				equal(t, "calls", s.shop.count(), 0)

				s.person(ana).approve(r)
				first := bot.call("confirm_request", confirmation(r, 20))
				equal(t, "status", first.Status, "succeeded")
				equal(t, "replayed", first.Replayed, false)
				if transport == "stdio" {
					s.kill()
					equal(t, "code", bot.call("confirm_request", confirmation(r, 0)).Error.Code, "unavailable")
					s.start()
				}
				equal(t, "replay", bot.call("confirm_request", confirmation(r, 0)).text, first.asReplay())
				equal(t, "calls", s.shop.count(), 1)
			})
		}
	}
}

func TestTheTypeScriptClientsCanStartBeforeTheServer(t *testing.T) {
	for client := range typeScriptClients {
		t.Run(client, func(t *testing.T) {
			s := install(t)
			bot := s.typeScriptAgent(client, "stdio")
			contains(t, bot.next(), `"tools":["assent_status"]`)
			s.start()
			equal(t, "status", bot.call("prepare_send_email", aMail).Status, "pending")
		})
	}
}

// These scenarios are the ones that need no fixture tools. The suite sends no key, so a proxy adds it.
func TestTheConformanceScenariosPass(t *testing.T) {
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"} {
		t.Run(scenario, func(t *testing.T) {
			s := running(t)
			run := func(key string, guarded bool) (string, error) {
				proxy := s.behind(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
					if r.Header.Set("Authorization", "Bearer "+key); !guarded {
						r.Host = "localhost"
						r.Header.Del("Origin")
					}
					server.ServeHTTP(w, r)
				})
				cmd := exec.CommandContext(t.Context(), need(t, "conformance"), "server", "--url", proxy+"/mcp", "--scenario", scenario)
				cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
				out, err := cmd.CombinedOutput()
				return string(out), err
			}
			out, err := run(botKey, true)
			match(t, `Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`, out)
			check(t, err)

			// The scenario must be able to fail: with Host and Origin hidden, or else with a wrong key.
			if strings.HasPrefix(scenario, "dns") {
				out, _ = run(botKey, false)
			} else {
				out, _ = run("wrong", true)
			}
			match(t, `, [1-9]\d* failed`, out)
		})
	}
}

func TestImportFindsWhatTheFilesystemServerClaims(t *testing.T) {
	s := install(t)
	s.write(".vscode/mcp.json", fmt.Sprintf(`{"servers": {"fs": {"command": %q, "args": ["workspace"]}}}`, need(t, "mcp-server-filesystem")))
	out := s.importFile(".vscode/mcp.json", "--allow-egress")
	suggestion := match(t, `# read_only: \[.*\]`, out)
	contains(t, suggestion, "read_text_file", "list_directory")
	lacks(t, suggestion, "write_file")
	contains(t, s.paste(strings.Replace(out, suggestion, suggestion[2:], 1)), "fs_write_file")
}
