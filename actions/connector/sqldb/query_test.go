package sqldb_test

import (
	"testing"

	"github.com/assent/assent/approval"
)

func TestAQueryGivesAPageAndTheTotal(t *testing.T) {
	onEach(t, func(d *database) {
		const query = `"sql": "select t.id, p.id, title from tasks t join projects p on p.id = project_id where status = $1 order by 1;", "params": ["open"], "limit": 2`
		first, err := d.read("db_query", "{"+query+"}")
		d.must(err)
		d.equal(first, `{"rows":[{"id":1,"id_2":1,"title":"Pay"},{"id":2,"id_2":1,"title":"Ship"}],"total":3,"next_cursor":"2"}`)
		last, err := d.read("db_query", "{"+query+`, "cursor": "2"}`)
		d.must(err)
		d.equal(last, `{"rows":[{"id":3,"id_2":2,"title":"Write"}],"total":3}`)
		none, err := d.read("db_query", `{"sql": "select * from tasks where id = 0"}`)
		d.must(err)
		d.equal(none, `{"rows":[],"total":0}`)
	})
}

func TestAQueryKeepsItsColumnsInOrderAndStopsCounting(t *testing.T) {
	onEach(t, func(d *database) {
		for rows, want := range map[string]string{
			"where i < 10001": `"total":10001`,
			"where i < 10002": `"total_more_than":10001`,
			"":                `"total_more_than":10001`,
		} {
			sql := "with recursive n(i) as (select 1 union all select i + 1 from n " + rows + ") select i as z, -1.5 as a from n"
			page, err := d.read("db_query", `{"limit": 1, "sql": "`+sql+`"}`)
			d.must(err)
			d.equal(page, `{"rows":[{"z":1,"a":-1.5}],`+want+`,"next_cursor":"1"}`)
		}
	})
}

func TestAQueryChangesNothing(t *testing.T) {
	onEach(t, func(d *database) {
		before := d.dump()
		for _, sql := range []string{
			"delete from notes",
			"select 1; delete from notes",
			"with one as (select 1) delete from notes",
			"with gone as (delete from notes returning *) select * from gone",
			"select * into copy from notes",
			"select * from notes for update",
		} {
			_, err := d.read("db_query", argumentsOf(sql, ""))
			if code := approval.CodeOf(err); code != approval.CodeRefused && code != approval.CodeInvalidInput {
				d.t.Errorf("%s: got %#v, want a refusal", sql, err)
			}
		}
		d.equal(d.dump(), before)
	})
}

func TestAnAgentCanListTheTables(t *testing.T) {
	onEach(t, func(d *database) {
		d.agents("delete from notes", "").run()
		all, err := d.read("db_tables", "{}")
		d.must(err)
		d.contains(all, `"total":3`, `"table":"notes"`, `"references":"projects"`, `"key":true`, "'open'")
		some, err := d.read("db_tables", `{"name": "TASK"}`)
		d.must(err)
		d.contains(some, `"total":1`)
	})
}
