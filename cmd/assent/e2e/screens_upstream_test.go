//go:build outside

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestEveryPageOfAWrappedToolFitsItsScreen(t *testing.T) {
	s, bot := RunFilesystem(t)
	b := newBrowser(t)
	b.useSession(s.Person(Ana))
	for name, r := range map[string]Reply{
		"diff": bot.Prepare("fs_write_file", Writing("handbook.md", strings.Replace(Handbook, "Refunds take 14 days.\nAsk finance above 500 EUR.",
			"Refunds take 30 days, counted from the day on which the parcel reaches our warehouse.\n\nAsk finance above 500 EUR.", 1))),
		"new-file": bot.Prepare("fs_write_file", Writing("notes.md", "Call \u202eAda\n"+strings.Repeat("w", 90))),
		"wrapped":  bot.Prepare("fs_move_file", `{"source": "handbook.md", "destination": "archive/2026/handbook.md", "agent_note": "Lee asked for it."}`),
	} {
		b.open(r.ApprovalURL)
		b.look(name)
	}
}

func TestAWrappedToolHasAShortHeadingAndShowsNoJSON(t *testing.T) {
	s := Install(t)
	s.Write("docs/handbook.md", Handbook)
	s.Edit("connectors:\n", fmt.Sprintf(`connectors:
  mem: {type: mcp, command: [%q], env: {%[4]s, MEMORY_FILE_PATH: %[3]q}, egress: true}
  fs: {type: mcp, command: [%[2]q, docs], env: {%[4]s}, egress: true}
`, NeedProgram(t, "mcp-server-memory"), NeedProgram(t, "mcp-server-filesystem"), filepath.Join(s.Dir, "memory.jsonl"), NodeEnvYAML())).Start()
	b, bot := newBrowser(t), s.Agent(BotKey)
	b.useSession(s.Person(Ana))
	var r Reply
	for _, c := range []struct{ action, arguments, heading string }{
		{
			"fs_edit_file", `{"path": "handbook.md", "edits": [{"oldText": "Refunds take 14 days.\nAsk finance", "newText": "Refunds take 30 days.\nAsk legal"}, {"oldText": "9 to 5", "newText": "8 to 4"}]}`,
			"Edit file in fs: handbook.md",
		},
		{"mem_create_relations", `{"relations": [{"from": "Ada", "to": "Lovelace Ltd", "relationType": "works_at"}]}`, "Create relations in mem: from Ada, to Lovelace Ltd"},
		{"mem_delete_entities", `{"entityNames": ["Ada", "Bob", "Cy", "Dee", "Eve"]}`, "Delete entities in mem: Ada, Bob, Cy and 2 more"},
		{
			"mem_create_entities", `{"entities": [{"name": "Ada", "entityType": "customer", "observations": ["Pays late", "Prefers mail"]}, {"name": "Bob", "entityType": "supplier", "observations": []}]}`,
			"Create entities in mem: Ada, Bob",
		},
	} {
		r = AwaitTool(bot, "prepare_"+c.action).Prepare(c.action, c.arguments)
		b.open(r.ApprovalURL)
		Equal(t, "heading", b.script(`document.querySelector("h1").innerText`), c.heading)
		b.sees("pins nothing")
		b.showsNoJSON()
		b.look(c.action)
	}
	b.press("Approve")
	<-ConfirmInBackground(bot, r)
	b.sees("It has happened")
	b.click("Result")
	b.showsNoJSON()
	b.look("wrapped-result")
}
