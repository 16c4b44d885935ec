package sqldb_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestTheTaskManagerExample(t *testing.T) {
	s, exec := InstallTaskDB(t)
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	Lacks(t, ToolNames(bot), "db_execute", "db_query")
	created := bot.Prepare("create_task", `{"title": "Call Ada", "due": "2020-05-01", "category": "Sales", "tags": ["phone", "urgent"]}`)
	approver.Open(created.ApprovalURL).Is(http.StatusOK, "1 row inserted into tasks", "2 rows inserted into task_tags", "new id", "time of the run")
	exec("insert into categories (name) values ('Garden'); insert into tasks (title, category_id) values ('Mow', 3)") // so each id is another
	approver.Approve(created)
	Contains(t, string((<-ConfirmInBackground(bot, created)).Result), `"new_ids":[5]`)
	Equal(t, "the new task", exec("select category, tags from task_list where id = 5"), "Sales|phone, urgent")

	Equal(t, "update", Complete(bot, approver, "update_task", `{"id": 1, "status": "done", "tags": ["finance", "sent"]}`).Status, "succeeded")
	Equal(t, "delete", Complete(bot, approver, "delete_task", `{"id": 2}`).Status, "succeeded")
	Contains(t, bot.Call("prepare_delete_task", `{"id": 99}`).Text, `"refused"`, "No row matches")
	Equal(t, "heading", bot.Prepare("delete_category", `{"name": "work"}`).Summary, "Delete the category “work”, and the tasks in it: 1")

	for _, c := range [][3]string{
		{"list_tasks", `{"tag": "sent"}`, `"category":"Work","tags":"finance, sent"`},
		{"search_tasks", `{"text": "KITCHEN"}`, `"id":3`},
		{"overdue_tasks", `{}`, `"title":"Call Ada"`},
	} {
		Contains(t, bot.Call(c[0], c[1]).Text, c[2], `"total":1`)
	}
	Contains(t, bot.Call("task_summary", "{}").Text, `{"category":"Sales","open":1,"doing":0,"done":0,"overdue":1}`)
}

func TestRulesCountTheRowsOfFreeFormSQLAndAStopHoldsPreviews(t *testing.T) {
	s, exec := InstallTaskDB(t)
	s.Edit("max_rows: 500", "free_form: true").Edit("\nactions:\n", `
actions:
  db_execute:
    uses: db.execute
    rules: [{if: rows.deleted > 2, refuse: "That is ${{ rows.deleted }} rows."}]
`).Start()
	bot, admin := s.Agent(BotKey), s.Person(Ana)
	Contains(t, bot.Call("prepare_db_execute", `{"sql": "delete from tasks where id = 1"}`).Text, `"refused"`, "That is 3 rows.")
	r := bot.Prepare("db_execute", `{"sql": "update tasks set status = 'done' where id = 2 or priority = 'low'"}`)
	Equal(t, "summary", r.Summary, "Change 2 rows in tasks")
	admin.Approve(r)
	exec("update tasks set priority = 'low' where id = 1")
	Contains(t, (<-ConfirmInBackground(bot, r)).Text, `"status":"stale"`, "tasks (id 1)")
	Equal(t, "rows that changed", exec("select count(*) from tasks where status = 'done'"), "0")

	admin.Open("/admin").Press("Stop")
	Contains(t, bot.Call("prepare_db_execute", `{"sql": "delete from tasks where id = 3"}`).Text, `"unavailable"`, "stop switch")
	Contains(t, bot.Call("db_query", `{"sql": "select count(*) as n from tasks"}`).Text, `{"n":3}`)
}

func TestMistakesInAnSQLConnectorAreNamed(t *testing.T) {
	s, _ := InstallTaskDB(t)
	original := s.Read("assent.yaml")
	const file, statement = "file: tasks.db", "delete from tasks where id = $1"
	for _, c := range [][3]string{
		{file, `url: "mysql://root:hunter2@localhost/shop"`, "cannot list the rows"},
		{file, `url: "postgres://root:hunter2@x@localhost/shop"`, "percent-encoded"},
		{file, `url: "sqlite:tasks.db"`, "file: tasks.db"},
		{file, "timeout: 1s", "give either url"},
		{file, "file: assent-data/assent.db", "own data folder"},
		{"max_rows: 500", "max_rows: 0", "from 1 to 10000"},
		{"max_rows: 500", `hide_columns: ["users.*"]`, "is no column"},
		{statement, "delete from tasks where id = ${{ args.id }}", "params"},
		{statement, "commit", "begins with INSERT"},
		{"select title, status from", "delete from", "begins with SELECT"},
		{"\nactions:\n", "\nactions:\n  anything: {uses: db.execute}\n", "free_form: true"},
	} {
		s.Write("assent.yaml", strings.Replace(original, c[0], c[1], 1))
		mistakes := s.Mistakes()
		Contains(t, mistakes, c[2])
		Lacks(t, mistakes, "hunter2")
	}
}
