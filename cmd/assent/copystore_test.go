//go:build outside

package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/store/postgres/pgtest"
)

func TestAStoreMovesToADatabaseWholeAndItsFileStopsServing(t *testing.T) {
	s, hook := install(t), newListener(t, 200)
	cluster := pgtest.New(t)
	database := cluster.Database()
	s.webhook("audit", hook, "").notify("later", "type: slack, url: %s, escalate_after: 20h", hook.url).start()
	bot, approver := s.agent(botKey), s.person(ana)
	done, erased := perform(bot, approver, "call_shop", post("/done")), perform(bot, approver, "call_shop", post("/private"))
	approver.open(erased.URL).press("Erase for good", "reason", "They asked.").is(http.StatusOK)
	approved, pending := bot.prepare("call_shop", post("/approved")), bot.prepare("send_email", aMail)
	approver.approve(approved)
	s.succeeds("stop-switch", "on", "--agent", "other-bot")
	result, checkpoint := bot.confirm(done).text, approver.open("/checkpoint").source
	s.write("early", checkpoint)
	s.write("key", approver.open("/checkpoint/key").source)

	contains(t, s.fails("copy-store"), "names no database")
	plain := s.read("assent.yaml")
	contains(t, s.use(database).fails("copy-store"), "stop it first")
	s.kill()
	contains(t, s.fails("serve"), "run assent copy-store")
	contains(t, s.succeeds("copy-store"), "(100%)", "the root "+strings.Fields(checkpoint)[2])
	contains(t, s.fails("copy-store"), "has been copied")
	equal(t, "escalations that wait", cluster.Exec(database, "SELECT count(*) FROM outbox WHERE channel = 'later'") != "0", true)

	bot = s.start().agent(botKey)
	equal(t, "a result", bot.confirm(done).text, result)
	approver.approve(pending) // with the same session
	for _, r := range []reply{approved, pending} {
		equal(t, "status", bot.confirm(r).Status, "succeeded")
	}
	equal(t, "calls", s.shop.count(), 3)
	contains(t, approver.open("/log?q=done").source, done.ID)
	lacks(t, approver.open("/log?q=private").source, erased.ID)
	contains(t, s.succeeds("stop-switch"), "on for other-bot")
	s.verified("--key", "key", "--since", "early")
	lacks(t, s.read("log.jsonl"), "/private")

	s.kill()
	s.write("assent.yaml", plain)
	contains(t, s.fails("serve"), "has been copied to a database")
	s.succeeds("restore", "assent-data/assent.db")
	equal(t, "code on the way back", s.start().agent(botKey).confirm(approved).Error.Code, "outcome_unknown")
	equal(t, "calls", s.shop.count(), 3)
}

func TestTheFirstStartAfterACopyIsNotTakenForAReplacedConfig(t *testing.T) {
	s := running(t)
	s.kill()
	s.edit("people:\n", "trusted_proxies: [127.0.0.1]\npeople:\n").start().kill()
	s.use(pgtest.New(t).Database()).succeeds("copy-store")
	equal(t, "ready", s.start().ready(), true)
}

func TestAnInterruptedCopyLeavesAtMostOneStoreServingAndCanBeRepeated(t *testing.T) {
	const failing = `CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''the disk is full''; END';`
	for _, moment := range []string{"half way", "at the commit", "after the commit"} {
		t.Run(moment, func(t *testing.T) {
			s := running(t)
			r := s.agent(botKey).prepare("call_shop", aRefund)
			s.person(ana).approve(r)
			s.kill()
			plain, cluster := s.read("assent.yaml"), pgtest.New(t)
			database := cluster.Database()
			link, through := newFaultyLink(t, database)
			// With no file to leave behind, this makes the tables and logs nothing.
			s.use(through).stranded().succeeds("restore", "--nothing-lost")
			switch moment {
			case "half way":
				cluster.Exec(database, failing+"CREATE TRIGGER fail AFTER INSERT ON texts EXECUTE FUNCTION fail()")
			case "at the commit":
				cluster.Exec(database, failing+"CREATE TRIGGER fail AFTER UPDATE ON head EXECUTE FUNCTION fail()")
			default:
				link.armed.Store(new("UPDATE head SET size"))
			}
			contains(t, s.fails("copy-store"), "safe to run assent copy-store again")
			contains(t, s.fails("serve"), "run assent copy-store")
			s.write("plain.yaml", plain)
			if moment == "half way" {
				s.succeeds("stop-switch", "--config", "plain.yaml")
			} else {
				contains(t, s.fails("serve", "--config", "plain.yaml"), "interrupted")
				other := cluster.Database()
				contains(t, s.edit(through, other).fails("copy-store"), "another database")
				s.edit(other, through)
			}
			equal(t, "the database is empty", cluster.Exec(database, "SELECT size FROM head") == "0", moment != "after the commit")

			cluster.Exec(database, "DROP FUNCTION IF EXISTS fail CASCADE")
			s.succeeds("copy-store")
			check(t, os.Remove(filepath.Join(s.dir, "assent-data", storeFile)))
			equal(t, "status", s.start().agent(botKey).confirm(r).Status, "succeeded")
			s.verified()
		})
	}
}
