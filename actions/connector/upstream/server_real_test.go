//go:build outside

package upstream_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/cmd/assent/server/servertest"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestFilesystemShowsADiffAndWritesOnlyAfterApproval(t *testing.T) {
	s, bot := RunFilesystem(t)
	approver := s.Person(Ana)
	Lacks(t, ToolNames(bot), "edit_file")
	Lacks(t, s.Log.String(), "left out", "no such tool")
	read, _ := CallRaw(bot, "fs_read_text_file", `{"path": "handbook.md"}`)
	Equal(t, "text", read.Content[0].(*mcp.TextContent).Text, Handbook)
	Contains(t, bot.Call("prepare_fs_write_file", `{"path": "handbook.md", "content": "x", "dryRun": true}`).Text, `"code":"invalid_input"`)
	Contains(t, bot.Call("prepare_fs_write_file", Writing("handbook.md", "")).Text, "That would empty handbook.md.")
	Contains(t, bot.Call("prepare_fs_write_file", Writing("../assent.yaml", "x")).Text, `"code":"refused"`, "Access denied")

	edited := strings.Replace(Handbook, "14 days", "<b>30</b> days", 1)
	r := bot.Prepare("fs_write_file", Writing("handbook.md", edited))
	pg := approver.Open(r.ApprovalURL).Is(http.StatusOK, "Overwrite handbook.md", "1 line removed, 1 added.", "From line 5")
	Equal(t, "diff", pg.Texts("del")+" -> "+pg.Texts("ins"), "Refunds take 14 days. -> Refunds take <b>30</b> days.")
	bot.Confirm(r)
	Equal(t, "file before approval", s.Read("docs/handbook.md"), Handbook)
	approver.Approve(r)
	Contains(t, s.ConfirmTwentyTimes(r).Text, "Successfully wrote")
	Equal(t, "file", s.Read("docs/handbook.md"), edited)

	Equal(t, "status", Complete(bot, approver, "fs_write_file", Writing("new.md", "Hello\n")).Status, "succeeded")
	Equal(t, "status", Complete(bot, approver, "fs_move_file", `{"source": "new.md", "destination": "../out.md"}`).Status, "failed")
	Equal(t, "status", Complete(bot, approver, "fs_move_file", `{"source": "new.md", "destination": "moved.md"}`).Status, "succeeded")
	Equal(t, "moved file", s.Read("docs/moved.md"), "Hello\n")
}

func TestFilesystemLeavesAFileThatChangedMeanwhile(t *testing.T) {
	s, bot := RunFilesystem(t)
	approver := s.Person(Ana)
	long := strings.Repeat("The same line.\n", 100)
	s.Write("docs/long.md", long)
	for _, c := range []struct{ name, now, want string }{
		{"long.md", long + "Lee's line.\n", "Lee's line"},
		{"new.md", "Lee was first.\n", "was not there, and now it is"},
		{"handbook.md", "", "no longer there"},
	} {
		r := bot.Prepare("fs_write_file", Writing(c.name, "The agent's text.\n"))
		approver.Approve(r)
		if s.Write("docs/"+c.name, c.now); c.now == "" {
			Check(t, os.Remove(filepath.Join(s.Dir, "docs", c.name)))
		}
		Contains(t, bot.Confirm(r).Text, `"status":"stale"`, c.want)
		Equal(t, c.name, s.Read("docs/"+c.name), c.now)
	}
}

func TestEverythingIsGuardedOverBothTransports(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			s, program := Install(t), NeedProgram(t, "mcp-server-everything")
			reach := fmt.Sprintf(`command: [%q], env: {%s, API_KEY: "${SHOP_TOKEN}"}, egress: true`, program, NodeEnvYAML())
			var remote *exec.Cmd
			var remoteLog servertest.Buffer
			if transport == "http" {
				port := servertest.FreePort(t)
				// It has no setting for the address to listen on.
				const onLoopback = `data:text/javascript,import net from "node:net"; const listen = net.Server.prototype.listen;
					net.Server.prototype.listen = function (port, ready) { return listen.call(this, port, "127.0.0.1", ready) }`
				remote = exec.CommandContext(t.Context(), NeedProgram(t, "node"), "--import", onLoopback, program, "streamableHttp")
				remote.Env = append(NodeEnv(), fmt.Sprint("PORT=", port))
				remote.Stdout = &remoteLog
				Check(t, remote.Start())
				t.Cleanup(func() { _ = remote.Wait() })
				reach = fmt.Sprintf(`url: "http://127.0.0.1:%d/mcp"`, port)
			}
			s.Edit("connectors:\n", "connectors:\n  all: {type: mcp, read_only: [echo], "+reach+"}\n")
			bot, approver := AwaitTool(s.Start().Agent(BotKey), "prepare_all_get_env"), s.Person(Ana)
			Equal(t, "tools that are left out", strings.Count(s.Log.String(), "left out"), 1)
			Contains(t, s.Log.String(), "simulate-research-query", "runs only as a task")

			_, echoed := CallRaw(bot, "all_echo", `{"message": "hi"}`)
			Contains(t, echoed, "Echo: hi")
			Contains(t, Complete(bot, approver, "all_get_sum", `{"a": 2, "b": 3}`).Text, "is 5")
			Contains(t, Complete(bot, approver, "all_get_structured_content", `{"location": "Chicago"}`).Text, `"structuredContent":{`, "temperature")
			env := Complete(bot, approver, "all_get_env", `{}`)
			Equal(t, "status", env.Status, "succeeded")
			Lacks(t, env.Text, ShopSecret, "SHOP_TOKEN", BotKey, `PWD\"`) // go test gives PWD to the server's process
			replay, _ := CallRaw(bot, "confirm_request", Confirmation(Complete(bot, approver, "all_get_tiny_image", `{}`), 0))
			Equal(t, "the picture's first bytes", string(replay.Content[1].(*mcp.ImageContent).Data[:4]), "\x89PNG")

			if remote != nil {
				slow := regexp.MustCompile(`all_trigger_long\w+`).FindString(ToolNames(bot))
				r := bot.Prepare(slow, `{"duration": 50}`)
				approver.Approve(r)
				posts := func() int { return strings.Count(remoteLog.String(), "Received MCP POST") }
				before := posts()
				ConfirmInBackground(bot, r)
				Eventually(t, "it runs", func() bool { return bot.Call("get_request", `{"request_id": "`+r.RequestID+`"}`).Status == "running" })
				Eventually(t, "the listing and the call have arrived", func() bool { return posts() >= before+2 })
				Equal(t, "code", bot.Confirm(r).Error.Code, "still_running")
				Check(t, remote.Process.Kill())
				Equal(t, "code", (<-ConfirmInBackground(bot, r)).Error.Code, "outcome_unknown")
			}
		})
	}
}
