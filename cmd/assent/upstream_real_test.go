//go:build outside

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const handbook = "# Handbook\n\n## Hours\nWe work from 9 to 5.\nFridays end at 3.\n\n## Refunds\nRefunds take 14 days.\nAsk finance above 500 EUR.\n\n## Keys\nKeep them safe.\n"

// runFilesystem runs the example with the server that is installed, which npx would download.
func runFilesystem(t *testing.T) (s *server, bot agent) {
	s, _ = installExample(t, "filesystem", nil)
	s.write("docs/handbook.md", handbook)
	s.edit(`npx, -y, "@modelcontextprotocol/server-filesystem@2026.8.31"`, need(t, "mcp-server-filesystem"))
	s.edit("${PATH}", os.Getenv("PATH")).edit("${HOME}", s.dir)
	return s, s.start().agent(botKey).once("prepare_fs_write_file")
}

// once waits for a tool, since Node may take longer to start than Assent waits.
func (a agent) once(tool string) agent {
	eventually(a.t, tool+" is offered", func() bool { return strings.Contains(a.tools(), tool) })
	return a
}

func writing(path, content string) string {
	data, _ := json.Marshal(map[string]string{"path": path, "content": content})
	return string(data)
}

func TestFilesystemShowsADiffAndWritesOnlyAfterApproval(t *testing.T) {
	s, bot := runFilesystem(t)
	approver := s.person(ana)
	lacks(t, bot.tools(), "edit_file")
	lacks(t, s.log.String(), "left out", "no such tool")
	read, _ := bot.raw("fs_read_text_file", `{"path": "handbook.md"}`)
	equal(t, "text", read.Content[0].(*mcp.TextContent).Text, handbook)
	contains(t, bot.call("prepare_fs_write_file", `{"path": "handbook.md", "content": "x", "dryRun": true}`).text, `"code":"invalid_input"`)
	contains(t, bot.call("prepare_fs_write_file", writing("handbook.md", "")).text, "That would empty handbook.md.")
	contains(t, bot.call("prepare_fs_write_file", writing("../assent.yaml", "x")).text, `"code":"refused"`, "Access denied")

	edited := strings.Replace(handbook, "14 days", "<b>30</b> days", 1)
	r := bot.prepare("fs_write_file", writing("handbook.md", edited))
	pg := approver.open(r.URL).is(http.StatusOK, "Overwrite handbook.md", "1 line removed, 1 added.", "From line 5")
	equal(t, "diff", pg.texts("del")+" -> "+pg.texts("ins"), "Refunds take 14 days. -> Refunds take <b>30</b> days.")
	bot.confirm(r)
	equal(t, "file before approval", s.read("docs/handbook.md"), handbook)
	approver.approve(r)
	contains(t, s.confirmTwentyTimes(r).text, "Successfully wrote")
	equal(t, "file", s.read("docs/handbook.md"), edited)

	equal(t, "status", bot.approved(approver, "fs_write_file", writing("new.md", "Hello\n")).Status, "succeeded")
	equal(t, "status", bot.approved(approver, "fs_move_file", `{"source": "new.md", "destination": "../out.md"}`).Status, "failed")
	equal(t, "status", bot.approved(approver, "fs_move_file", `{"source": "new.md", "destination": "moved.md"}`).Status, "succeeded")
	equal(t, "moved file", s.read("docs/moved.md"), "Hello\n")
}

func TestFilesystemLeavesAFileThatChangedMeanwhile(t *testing.T) {
	s, bot := runFilesystem(t)
	approver := s.person(ana)
	long := strings.Repeat("The same line.\n", 100)
	s.write("docs/long.md", long)
	for _, c := range []struct{ name, now, want string }{
		{"long.md", long + "Lee's line.\n", "Lee's line"},
		{"new.md", "Lee was first.\n", "was not there, and now it is"},
		{"handbook.md", "", "no longer there"},
	} {
		r := bot.prepare("fs_write_file", writing(c.name, "The agent's text.\n"))
		approver.approve(r)
		if s.write("docs/"+c.name, c.now); c.now == "" {
			check(t, os.Remove(filepath.Join(s.dir, "docs", c.name)))
		}
		contains(t, bot.confirm(r).text, `"status":"stale"`, c.want)
		equal(t, c.name, s.read("docs/"+c.name), c.now)
	}
}

func TestEverythingIsGuardedOverBothTransports(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			s, program := install(t), need(t, "mcp-server-everything")
			reach := fmt.Sprintf(`command: [%q], env: {PATH: %q, API_KEY: "${SHOP_TOKEN}"}, egress: true`, program, os.Getenv("PATH"))
			var remote *exec.Cmd
			if transport == "http" {
				port := unusedPort(t)
				// It has no setting for the address to listen on.
				const onLoopback = `data:text/javascript,import net from "node:net"; const listen = net.Server.prototype.listen;
					net.Server.prototype.listen = function (port, ready) { return listen.call(this, port, "127.0.0.1", ready) }`
				remote = exec.CommandContext(t.Context(), need(t, "node"), "--import", onLoopback, program, "streamableHttp")
				remote.Env = []string{fmt.Sprint("PORT=", port)}
				check(t, remote.Start())
				t.Cleanup(func() { _ = remote.Wait() })
				reach = fmt.Sprintf(`url: "http://127.0.0.1:%d/mcp"`, port)
			}
			s.edit("connectors:\n", "connectors:\n  all: {type: mcp, read_only: [echo], "+reach+"}\n")
			bot, approver := s.start().agent(botKey).once("prepare_all_get_env"), s.person(ana)
			lacks(t, s.log.String(), "left out")

			_, echoed := bot.raw("all_echo", `{"message": "hi"}`)
			contains(t, echoed, "Echo: hi")
			contains(t, bot.approved(approver, "all_get_sum", `{"a": 2, "b": 3}`).text, "is 5")
			contains(t, bot.approved(approver, "all_get_structured_content", `{"location": "Chicago"}`).text, `"structuredContent":{`, "temperature")
			env := bot.approved(approver, "all_get_env", `{}`)
			equal(t, "status", env.Status, "succeeded")
			lacks(t, env.text, shopSecret, "SHOP_TOKEN", botKey)
			replay, _ := bot.raw("confirm_request", confirmation(bot.approved(approver, "all_get_tiny_image", `{}`), 0))
			equal(t, "the picture is a PNG", bytes.HasPrefix(replay.Content[1].(*mcp.ImageContent).Data, []byte("\x89PNG")), true)

			if remote != nil {
				slow := regexp.MustCompile(`all_trigger_long\w+`).FindString(bot.tools())
				r := bot.prepare(slow, `{"duration": 50}`)
				approver.approve(r)
				go func() { <-bot.confirmInBackground(r) }()
				eventually(t, "it runs", func() bool { return bot.call("get_request", `{"request_id": "`+r.ID+`"}`).Status == "running" })
				equal(t, "code", bot.confirm(r).Error.Code, "still_running")
				check(t, remote.Process.Kill())
				equal(t, "code", (<-bot.confirmInBackground(r)).Error.Code, "outcome_unknown")
			}
		})
	}
}

func TestEveryPageOfAWrappedToolFitsItsScreen(t *testing.T) {
	s, bot := runFilesystem(t)
	b := newBrowser(t)
	b.accept(s.invite(ana))
	for name, r := range map[string]reply{
		"diff": bot.prepare("fs_write_file", writing("handbook.md", strings.Replace(handbook, "Refunds take 14 days.\nAsk finance above 500 EUR.",
			"Refunds take 30 days, counted from the day on which the parcel reaches our warehouse.\n\nAsk finance above 500 EUR.", 1))),
		"new-file": bot.prepare("fs_write_file", writing("notes.md", "Call \u202eAda\n"+strings.Repeat("w", 90))),
		"wrapped":  bot.prepare("fs_move_file", `{"source": "handbook.md", "destination": "archive/2026/handbook.md", "agent_note": "Lee asked for it."}`),
	} {
		b.open(r.URL)
		b.look(name)
	}
}
