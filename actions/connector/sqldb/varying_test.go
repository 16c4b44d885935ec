package sqldb_test

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/approval"
)

func TestIDsAndTimesThatAreSetWhenItRunsAreMarked(t *testing.T) {
	onEach(t, func(d *database) {
		uuid := "(lower(printf('%s-%s-%s-%s-%s', hex(randomblob(4)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(6)))))"
		d.create(d.either(
			"create table orders (id ID, ref text default "+uuid+", made text default current_timestamp, due integer default (unixepoch('now', '+7 days')), item text)",
			"create table orders (id ID, ref uuid default gen_random_uuid(), made timestamp(0) default now(), due timestamptz default now() + interval '168 hours', item text)",
		) + "; create table history (order_id integer, what text)")
		d.trigger("noted", "after insert on orders", "insert into history values (new.id, 'Made at ' || new.made || ' as ' || new.ref)")
		r := d.agents("insert into orders (item) values ($1), ($2)", `"Lamp", "Desk"`)
		first, second := d.either("(new id, now 1)", "(new id)"), d.either("(new id, now 2)", "(new id)")
		const rest, noted = "|(new id)|(time of the run)|(7 days after the run)|", "|Made at ⟨time of the run⟩ as ⟨new id⟩(includes: time of the run, new id)"
		r.shows(
			"2 rows inserted into orders: id|ref|made|due|item", second+rest+"Desk", first+rest+"Lamp",
			"2 rows inserted into history: order_id|what", first+noted, second+noted)

		d.exec("insert into orders (item) values ('In between')")
		time.Sleep(time.Second) // so that the clock has moved on
		result := r.run()
		ids := strings.ReplaceAll(d.exec("select id from orders where item <> 'In between' order by item"), "\n", ",")
		d.contains(result, `"new_ids":[`+ids+`]`)
	})
}

func TestARowThatRefersToANewRowFollowsItsID(t *testing.T) {
	onEach(t, func(d *database) {
		r := d.operators([]string{"insert into tasks (title) values ($1)", "insert into notes select max(id), 'New' from tasks"}, `"Call"`)
		d.exec("insert into tasks (title) values ('In between')")
		r.run()
		d.equal(d.exec("select title from tasks join notes on task_id = id where body = 'New'"), "Call")
	})
}

func TestOnlyTheOperatorsStatementMayWriteTheClock(t *testing.T) {
	onEach(t, func(d *database) {
		d.create("create table visits (at " + d.either("text", "timestamptz(1)") + "); insert into visits values ('2020-01-01 00:00:00')")
		sql := "update visits set at = " + d.either("strftime('%Y-%m-%d %H:%M:%f', 'now')", "now()")
		d.agents(sql, "").refused(approval.CodeRefused, "reads the clock")
		r := d.operators(sql, "")
		d.contains(r.shown(), "-> (time of the run)")
		r.run()
		d.agents("delete from visits where at < "+d.either("datetime('now', '+1 day')", "now() + interval '1 day'"), "").run()
	})
}

func TestAnAgentsOwnValueNeverPassesForANewID(t *testing.T) {
	onEach(t, func(d *database) {
		d.exec("create view renamed as select id, name as label from projects")
		varying := d.either("strftime/* later */('%H:%M:%f', 'now')", "md5(now()::text)")
		statements := []string{
			"update projects set name = " + varying + " where id = 1",
			"insert into projects (name) values (" + varying + ")",
			"insert into projects values (1, 'x') on conflict (id) do update set name = " + varying,
		}
		if !d.isSQLite() {
			statements = append(statements,
				"update projects set name = md5('now'::timestamptz::text) where id = 1",
				"with made as (insert into projects values (default, 'No. ' || txid_current()) returning id) insert into tasks (project_id, title) select id, 'x' from made",
				"update renamed set label = "+varying+" where id = 1")
		}
		for _, sql := range statements {
			d.agents(sql, "").refused(approval.CodeRefused, "projects.name differs from run to run, and your SQL")
		}
	})
}

func TestAnyOtherValueThatVariesIsRefused(t *testing.T) {
	onEach(t, func(d *database) {
		random := d.either("abs(random() % 1000000000)", "(random() * 1000000000)::integer")
		d.create("create table draws (id ID, prize integer default (" + random + "), at " + d.either("text", "timestamptz") + ")")
		d.agents("insert into draws (at) values (null)", "").refused(approval.CodeRefused, "draws.prize")
		d.operators("update tasks set title = 'No. ' || "+random, "").refused(approval.CodeRefused, "tasks.title")
		someTime := d.either("datetime('now', "+random+" || ' seconds')", "now() + "+random+" * interval '1 second'")
		d.operators("insert into draws (prize, at) values (1, "+someTime+")", "").refused(approval.CodeRefused, "draws.at")

		d.exec("with recursive n(i) as (select 1 union all select i + 1 from n where i < 100) insert into draws (prize) select i from n")
		d.operators("delete from draws where id in (select id from draws order by random() limit 20)", "").refused(approval.CodeRefused, "different rows")
	})
}

func TestATimeThatIsSetWhenItRunsKeepsItsDistance(t *testing.T) {
	onEach(t, func(d *database) {
		d.create("create table terms (days real); insert into terms values (7); create table loans (due " + d.either("text", "timestamptz") + ")")
		due := d.either("strftime('%Y-%m-%dT%H:%M:%fZ', 'now', days || ' days')", "now() + days * interval '24 hours'")
		r := d.operators("insert into loans select "+due+" from terms", "").shows("1 row inserted into loans: due", "(7 days after the run)")
		d.exec("update terms set days = 7.5")
		d.fails(r.check(), approval.CodeStale, "The new due of a row inserted into loans")
	})
}
