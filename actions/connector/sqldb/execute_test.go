package sqldb_test

import (
	"testing"

	"github.com/assent/assent/approval"
)

func TestOnlyTheRowsThatWereShownChange(t *testing.T) {
	const closeShop = "update tasks set status = 'closed' where project_id = 1"
	for name, c := range map[string]struct{ sql, meanwhile, difference string }{
		"as many, but others": {closeShop, "update tasks set project_id = 3 - project_id where id in (2, 3)", "tasks (id 3)"},
		"one more":            {closeShop, "insert into tasks (project_id, title) values (1, 'New')", "0 inserted, 3 changed"},
		"none":                {closeShop, "delete from projects where id = 1", "0 inserted, 0 changed"},
		"an edited row":       {closeShop, "update tasks set title = 'Pay twice' where id = 1", "The title of tasks (id 1)"},
		"a new child row":     {"delete from tasks where id = 2", "insert into notes values (2, 'Keep this')", "Keep this"},
		"another new value":   {"update tasks set title = (select name from projects where id = 2) where id = 1", "update projects set name = 'News' where id = 2", "The new title of tasks (id 1)"},
		"a new column":        {closeShop, "alter table tasks add column owner text", "The columns of tasks"},
		"a new conflict":      {"update projects set name = 'News' where id = 1", "update projects set name = 'News' where id = 2", "The database rejects it"},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(d *database) {
				r := d.agents(c.sql, "")
				d.must(r.check())
				d.exec(c.meanwhile)
				before := d.dump()
				d.fails(r.check(), approval.CodeStale, c.difference)
				_, err := r.execute("key")
				d.fails(err, approval.CodeFailed, c.difference)
				d.equal(d.dump(), before)
			})
		})
	}
}

func TestAChangeToOtherRowsMakesNothingStale(t *testing.T) {
	onEach(t, func(d *database) {
		r := d.agents("update tasks set status = 'closed' where project_id = 1", "")
		d.exec("update tasks set title = 'Edit' where id = 3; insert into notes values (1, 'More')")
		d.equal(r.run(), `{"deleted":0,"inserted":0,"tables":{"tasks":{"deleted":0,"inserted":0,"updated":2}},"updated":2}`)
	})
}

func TestTheReceiptSettlesALostCommit(t *testing.T) {
	onEach(t, func(d *database) {
		r := d.agents("insert into notes values (2, 'Once')", "")
		d.must(r.check())
		sent, err := r.execute("committed")
		d.must(err)
		found, err := r.reconcile("committed")
		d.must(err)
		d.equal(string(found), string(sent))

		_, err = r.reconcile("late")
		d.fails(err, approval.CodeFailed, "not committed")
		for _, key := range []string{"late", "committed"} {
			_, err = r.execute(key)
			d.fails(err, approval.CodeUnknown, "settled already")
		}
		d.equal(d.exec("select count(*) from notes where body = 'Once'"), "1")

		d.exec("drop table assent_receipts")
		_, err = r.reconcile("committed")
		d.fails(err, approval.CodeUnknown, "is gone")
	})
}
