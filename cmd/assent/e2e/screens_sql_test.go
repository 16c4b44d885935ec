//go:build outside

package e2e

import (
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestEveryPageOfChangedRowsFitsItsScreen(t *testing.T) {
	s, exec := InstallTaskDB(t)
	exec(`with recursive n(i) as (select 1 union all select i + 1 from n where i < 40)
		insert into tasks (title, notes, due) select 'Follow up ticket ' || i, iif(i = 2, 'Ask Zoë <b>first</b>.' || char(10) || 'שלום', null), '2026-05-01' from n`)
	bot := s.Edit("max_rows: 500", "free_form: true").Start().Agent(BotKey)
	b := newBrowser(t)
	b.useSession(s.Person(Ana))
	for _, c := range []struct{ name, action, arguments, count string }{
		{"sql-one", "create_task", `{"title": "Call Ada about the refund", "category": "Sales", "tags": ["phone"]}`, "1 row inserted into tasks"},
		{"sql-forty", "db_execute", `{"sql": "update tasks set status = $1 where title like 'Follow%'", "params": ["done"], "agent_note": "Untouched since May."}`, "40 rows changed in tasks"},
		{"sql-cascade", "delete_category", `{"name": "Work"}`, "3 rows deleted from task_tags"},
	} {
		b.open(bot.Prepare(c.action, c.arguments).ApprovalURL)
		b.sees(c.count)
		b.showsNoJSON()
		b.look(c.name)
	}
}
