//go:build outside

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/assent/assent/store/postgres/pgtest"
)

func TestAnyReplicaServesAnyCallAndNewsGoesOutOnce(t *testing.T) {
	a, _, _ := installReplica(t)
	hook := newListener(t, 200)
	b := a.webhook("audit", hook, "").start().replica().start()
	approver := a.person(ana)
	const requests = 5
	for i := range requests {
		r := anywhere(b.agent(botKey).prepare("call_shop", post(fmt.Sprint("/", i))))
		waiting := a.agent(botKey).confirmInBackground(r)
		approver.at(b).approve(r)
		equal(t, "status of the confirm that waited on the other replica", (<-waiting).Status, "succeeded")
		equal(t, "replayed", b.agent(botKey).confirm(r).Replayed, true)
	}
	equal(t, "calls", a.shop.count(), requests)
	hook.await(3 * requests)
	a.restart()
	b.restart()
	equal(t, "webhooks", len(hook.all()), 3*requests)

	contains(t, a.stranded().succeeds("stop-switch", "on"), "is on")
	r := a.agent(botKey).prepare("call_shop", aRefund)
	approver.approve(r)
	contains(t, a.agent(botKey).confirm(r).Error.Message, "stop switch")
	contains(t, a.fails("backup", "backup.db"), "pg_dump")
	contains(t, a.fails("compact"), "VACUUM FULL")
	contains(t, a.fails("restore", "assent.yaml"), "pg_restore")
	b.verified()
}

func TestAStepOutlastsAnotherReplicasStart(t *testing.T) {
	a, _, _ := installReplica(t)
	b := a.edit("    type: http\n", "    type: http\n    timeout: 1h\n").start().replica()
	r := a.agent(botKey).prepare("call_shop", post("/slow"))
	a.person(ana).approve(r)
	a.agent(botKey).confirmInBackground(r)
	eventually(t, "the step is in flight", func() bool { return a.shop.count() == 1 })
	bot := b.start().agent(botKey)
	equal(t, "status after another replica's start", bot.confirm(r).Status, "running")
	waiting := bot.confirmInBackground(r)
	a.shop.release()
	equal(t, "status", (<-waiting).Status, "succeeded")
	equal(t, "calls", a.shop.count(), 1)
}

func TestAFrozenReplicasStepIsUnknownAtItsDeadlineAndItsLateReportIsTaken(t *testing.T) {
	a, _, _ := installReplica(t)
	b := a.edit("    type: http\n", "    type: http\n    timeout: 3s\n").start().replica().start()
	bot, approver := b.agent(botKey), b.person(ana)
	r := anywhere(bot.prepare("call_shop", post("/slow")))
	approver.approve(r)
	a.agent(botKey).confirmInBackground(r)
	eventually(t, "the step is in flight", func() bool { return a.shop.count() == 1 })
	a.signal(syscall.SIGSTOP)
	equal(t, "code", (<-bot.confirmInBackground(r)).Error.Code, "outcome_unknown")
	a.shop.release()
	a.signal(syscall.SIGCONT)
	eventually(t, "the report is in the log", func() bool {
		return strings.Contains(bot.call("get_request", fmt.Sprintf(`{"request_id": %q, "detail": "full"}`, r.ID)).text, "late_result")
	})
	equal(t, "calls", a.shop.count(), 1)
	b.verified()
}

func TestWhileTheDatabaseIsAwayNothingRunsAndAfterwardsAllGoesOn(t *testing.T) {
	s, cluster, _ := installReplica(t)
	bot, approver := s.start().agent(botKey), s.person(ana)
	approved, slow := bot.prepare("call_shop", aRefund), bot.prepare("call_shop", post("/slow"))
	approver.approve(approved)
	approver.approve(slow)
	bot.confirmInBackground(slow)
	eventually(t, "the step is in flight", func() bool { return s.shop.count() == 1 })

	cluster.Crash()
	s.shop.release()
	for _, got := range []reply{bot.confirm(approved), bot.call("prepare_send_email", aMail), bot.call("list_requests", "{}")} {
		equal(t, "code", got.Error.Code, "unavailable")
	}
	approver.open("/").is(http.StatusServiceUnavailable)
	equal(t, "ready", s.ready(), false)
	lacks(t, s.fails("export")+s.stranded().fails("serve"), pgtest.Password)
	equal(t, "calls", s.shop.count(), 1)

	cluster.Start()
	eventually(t, "the result that was held is saved", func() bool { return bot.confirm(slow).Status == "succeeded" })
	eventually(t, "the other runs", func() bool { return bot.confirm(approved).Status == "succeeded" })
	equal(t, "calls", s.shop.count(), 2)
}

func TestACommitWhoseReplyIsLostRunsNothingTwice(t *testing.T) {
	s, _, database := installReplica(t)
	link, through := newFaultyLink(t, database)
	bot, approver := s.edit(database, through).start().agent(botKey), s.person(ana)

	link.armed.Store(new(`"type":"prepared"`))
	equal(t, "code", bot.call("prepare_call_shop", aRefund).Error.Code, "unavailable")
	r := bot.prepare("call_shop", aRefund)
	equal(t, "the repeated prepare is a replay", r.Replayed, true)

	approver.approve(r)
	link.armed.Store(new(`"type":"step_finished"`))
	equal(t, "status after a result in doubt", (<-bot.confirmInBackground(r)).Status, "succeeded")

	r = bot.prepare("call_shop", post("/claim"))
	approver.approve(r)
	link.armed.Store(new(`"type":"step_started"`))
	lost := bot.confirm(r)
	equal(t, "code", lost.Error.Code, "unavailable")
	lacks(t, lost.text, "Nothing was done")
	equal(t, "status until its deadline", bot.confirm(r).Status, "running")
	equal(t, "calls", s.shop.count(), 1)
	s.verified()
}

func TestAnOutdatedReplicaStopsAndOnlyARevisionGoesBack(t *testing.T) {
	old, _, _ := installReplica(t)
	bot, approver := old.start().agent(botKey), old.person(lee)
	r := anywhere(bot.prepare("call_shop", aRefund))
	form := approver.open(r.URL)
	const leeLine = "  lee@example.com: {roles: [approver]}\n"
	current := old.replica().edit(leeLine, "").start()

	form.press("Approve").is(http.StatusServiceUnavailable, "outdated")
	contains(t, bot.call("prepare_send_email", aMail).text, `"code":"unavailable"`, "outdated", "safe to repeat")
	equal(t, "ready", fmt.Sprint(old.ready(), current.ready()), "false true")
	old.kill()
	refusal := old.fails("serve")
	contains(t, refusal, "has been replaced", "people.lee@example.com", "revision: ")
	rotated, stop := old.command("serve"), make(chan error, 1)
	var said buffer
	rotated.Env, rotated.Stderr = append(rotated.Env, "SHOP_TOKEN=rotated"), &said
	go func() { stop <- rotated.Run() }()
	eventually(t, "a new secret does not make the old file new", func() bool { return len(stop) > 0 })
	contains(t, said.String(), "has been replaced")
	equal(t, "status", current.agent(botKey).confirm(r).Status, "pending")

	old.edit("people:\n", "revision: 2\npeople:\n").start()
	equal(t, "ready", fmt.Sprint(old.ready(), current.ready()), "true false")
	approver.approve(r)
}

func TestAValueFromTheEnvironmentIsPartOfTheConfig(t *testing.T) {
	a, _, _ := installReplica(t)
	b := a.start().replica()
	rotated := b.command("serve")
	rotated.Env = append(rotated.Env, "SHOP_TOKEN=rotated")
	check(t, rotated.Start())
	t.Cleanup(func() { _ = rotated.Wait() })
	eventually(t, "the replica with the old secret stops", func() bool { return !a.ready() })
}

func TestAReplicaWithOtherKeysIsRefused(t *testing.T) {
	a, _, _ := installReplica(t)
	contains(t, a.fails("invite", ana), "the server has not run")
	b := a.start().stranded()
	for _, command := range []string{"serve", "export"} {
		contains(t, b.fails(command), "copy log.key and account.key")
	}
	equal(t, "a key that it made", b.read("assent-data/log.key"), "")
	c := a.replica()
	c.write("assent-data/account.key", "another")
	contains(t, c.fails("serve"), "lacks the keys")
	equal(t, "ready", a.ready(), true)

	renewed := b.command("serve", "--new-keys")
	check(t, renewed.Start())
	t.Cleanup(func() { _ = renewed.Wait() })
	eventually(t, "the replica with the old keys stops", func() bool { return !a.ready() })
	a.kill()
	contains(t, a.fails("serve"), "lacks the keys")
}

func TestAnEmptyDatabaseDoesNotPassForARestoredOne(t *testing.T) {
	s, cluster, database := installReplica(t)
	s.start().signal(syscall.SIGTERM)
	check(t, s.process.Wait())
	s.edit(database, cluster.Database()) // as a failed pg_restore leaves it
	contains(t, s.fails("restore"), "the database is empty")
	contains(t, s.fails("serve"), "the database is empty", seenFile)
	check(t, os.Remove(filepath.Join(s.dir, "assent-data", seenFile)))
	equal(t, "ready, when starting over on purpose", s.start().ready(), true)
}

func TestAReplicaThatRanThroughARestoreHasToRestart(t *testing.T) {
	s, _, _ := installReplica(t)
	s.start().succeeds("restore")
	equal(t, "ready", s.ready(), false)
	s.restart()
	equal(t, "ready after a restart", s.ready(), true)
}

func TestATokenThatWasUsedAfterADatabasesBackupDoesNotRunAgain(t *testing.T) {
	for _, kind := range []string{"a dump", "a point in time"} {
		t.Run(kind, func(t *testing.T) {
			s, cluster, database := installReplica(t)
			bot, approver := s.start().agent(botKey), s.person(ana)
			r := bot.prepare("call_shop", aRefund)
			approver.approve(r)
			var restore func()
			if kind == "a dump" {
				dump := cluster.Dump(database)
				restore = func() {
					s.edit(database, dump)
					check(t, os.Remove(filepath.Join(s.dir, "assent-data", seenFile))) // as on a new host
				}
			} else {
				restore = cluster.Snapshot()
			}
			eventually(t, "it runs", func() bool { return bot.confirm(r).Status == "succeeded" })
			s.signal(syscall.SIGTERM)
			check(t, s.process.Wait())

			restore()
			contains(t, s.fails("serve"), "assent restore")
			contains(t, s.succeeds("restore"), "may have run since the backup: 1.")
			equal(t, "code", s.start().agent(botKey).confirm(r).Error.Code, "outcome_unknown")
			equal(t, "calls", s.shop.count(), 1)
			equal(t, "an old session leads to", approver.open("/").url.Path, "/login")
			s.verified()
		})
	}
}
