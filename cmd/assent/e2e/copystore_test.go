//go:build outside

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/cmd/assent/internal/datadir"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
	"github.com/assent/assent/store/postgres/pgtest"
)

func TestAStoreMovesToADatabaseWholeAndItsFileStopsServing(t *testing.T) {
	s, hook := Install(t), NewWebhookServer(t, 200)
	cluster := pgtest.New(t)
	database := cluster.Database()
	AddChannel(AddWebhook(s, "audit", hook, ""), "later", "type: slack, url: %s, escalate_after: 20h", hook.URL).Start()
	bot, approver := s.Agent(BotKey), s.Person(Ana)
	done, erased := Perform(bot, approver, "call_shop", PostTo("/done")), Perform(bot, approver, "call_shop", PostTo("/private"))
	approver.Open(erased.ApprovalURL).Press("Erase for good", "reason", "They asked.").Is(http.StatusOK)
	approved, pending := bot.Prepare("call_shop", PostTo("/approved")), bot.Prepare("send_email", AMail)
	approver.Approve(approved)
	s.Succeeds("stop-switch", "on", "--agent", "other-bot")
	result, checkpoint := bot.Confirm(done).Text, approver.Open("/checkpoint").Source
	s.Write("early", checkpoint)
	s.Write("key", approver.Open("/checkpoint/key").Source)

	Contains(t, s.Fails("copy-store"), "names no database")
	plain := s.Read("assent.yaml")
	Contains(t, useDatabase(s, database).Fails("copy-store"), "stop it first")
	s.Kill()
	Contains(t, s.Fails("serve"), "run assent copy-store")
	Contains(t, s.Succeeds("copy-store"), "(100%)", "the root "+strings.Fields(checkpoint)[2])
	Contains(t, s.Fails("copy-store"), "has been copied")
	Differs(t, "escalations that wait", cluster.Exec(database, "SELECT count(*) FROM outbox WHERE channel = 'later'"), "0")

	bot = s.Start().Agent(BotKey)
	Equal(t, "a result", bot.Confirm(done).Text, result)
	approver.Approve(pending) // with the same session
	for _, r := range []Reply{approved, pending} {
		Equal(t, "status", bot.Confirm(r).Status, "succeeded")
	}
	Equal(t, "calls", s.Shop.Count(), 3)
	Contains(t, approver.Open("/log?q=done").Source, done.RequestID)
	Lacks(t, approver.Open("/log?q=private").Source, erased.RequestID)
	Contains(t, s.Succeeds("stop-switch"), "on for other-bot")
	s.Verified("--key", "key", "--since", "early")
	Lacks(t, s.Read("log.jsonl"), "/private")

	s.Kill()
	s.Write("assent.yaml", plain)
	Contains(t, s.Fails("serve"), "has been copied to a database")
	s.Succeeds("restore", "assent-data/assent.db")
	Equal(t, "code on the way back", s.Start().Agent(BotKey).Confirm(approved).Error.Code, "outcome_unknown")
	Equal(t, "calls", s.Shop.Count(), 3)
}

func TestTheFirstStartAfterACopyIsNotTakenForAReplacedConfig(t *testing.T) {
	s := Running(t)
	s.Kill()
	s.Edit("people:\n", "trusted_proxies: [127.0.0.1]\npeople:\n").Start().Kill()
	useDatabase(s, pgtest.New(t).Database()).Succeeds("copy-store")
	Equal(t, "ready", isReady(s.Start()), true)
}

func TestAnInterruptedCopyLeavesAtMostOneStoreServingAndCanBeRepeated(t *testing.T) {
	const failing = `CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''the disk is full''; END';`
	for _, moment := range []string{"half way", "at the commit", "after the commit"} {
		t.Run(moment, func(t *testing.T) {
			s := Running(t)
			r := s.Agent(BotKey).Prepare("call_shop", ARefund)
			s.Person(Ana).Approve(r)
			s.Kill()
			plain, cluster := s.Read("assent.yaml"), pgtest.New(t)
			database := cluster.Database()
			link, through := newFaultyLink(t, database)
			// With no file to leave behind, this makes the tables and logs nothing.
			replicaWithoutKeys(useDatabase(s, through)).Succeeds("restore", "--nothing-lost")
			switch moment {
			case "half way":
				cluster.Exec(database, failing+"CREATE TRIGGER fail AFTER INSERT ON texts EXECUTE FUNCTION fail()")
			case "at the commit":
				cluster.Exec(database, failing+"CREATE TRIGGER fail AFTER UPDATE ON head EXECUTE FUNCTION fail()")
			default:
				link.armed.Store(new("UPDATE head SET size"))
			}
			Contains(t, s.Fails("copy-store"), "safe to run assent copy-store again")
			Contains(t, s.Fails("serve"), "run assent copy-store")
			s.Write("plain.yaml", plain)
			if moment == "half way" {
				s.Succeeds("stop-switch", "--config", "plain.yaml")
			} else {
				Contains(t, s.Fails("serve", "--config", "plain.yaml"), "interrupted")
				other := cluster.Database()
				Contains(t, s.Edit(through, other).Fails("copy-store"), "another database")
				s.Edit(other, through)
			}
			Equal(t, "the database is empty", cluster.Exec(database, "SELECT size FROM head") == "0", moment != "after the commit")

			cluster.Exec(database, "DROP FUNCTION IF EXISTS fail CASCADE")
			s.Succeeds("copy-store")
			Check(t, os.Remove(filepath.Join(s.Dir, "assent-data", datadir.StoreFile)))
			Equal(t, "status", s.Start().Agent(BotKey).Confirm(r).Status, "succeeded")
			s.Verified()
		})
	}
}
