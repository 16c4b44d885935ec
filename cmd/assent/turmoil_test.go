//go:build outside

package main

import (
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestThreeReplicasKeepThePromisesThroughAKillAFreezeAndADatabaseRestart(t *testing.T) {
	first, cluster, database := installReplica(t)
	c := newCrowd(first.edit("    type: http\n", "    type: http\n    timeout: 5s\n"), *tortureSeed)
	killed, frozen := first.replica().start(), first.replica().start()
	c.replicas = append(c.replicas, killed, frozen)
	inFlight := first.agent(botKey).prepare("call_shop", post("/slow"))
	first.person(lee).approve(inFlight)
	stop := c.work()

	c.goesOn("at first", 20)
	killed.agent(botKey).confirmInBackground(inFlight)
	eventually(t, "a step is in flight", func() bool { return strings.Contains(first.shop.calls.String(), "/slow") })
	killed.kill()
	c.goesOn("with a replica dead", 20)
	killed.start()
	// The worst moment to freeze is with the head's lock.
	eventually(t, "a replica is frozen with the lock", func() bool {
		const holders = `SELECT count(*) FROM pg_stat_activity, head WHERE backend_xid = head.xmax AND state_change < now() - '200ms'::interval`
		frozen.signal(syscall.SIGSTOP)
		time.Sleep(300 * time.Millisecond)
		if cluster.Exec(database, holders) != "0" {
			return true
		}
		frozen.signal(syscall.SIGCONT)
		time.Sleep(50 * time.Millisecond)
		return false
	})
	sent := len(c.sink.all())
	eventually(t, "steps run with a replica frozen", func() bool { return len(c.sink.all()) > sent+lanes })
	frozen.signal(syscall.SIGCONT)
	c.goesOn("after the thaw", 20)
	cluster.Crash()
	cluster.Start()
	c.goesOn("after the database's restart", 20)
	stop()

	for _, s := range c.replicas {
		eventually(t, "each replica is ready", s.ready)
	}
	statuses := c.keptPromises()
	t.Log(statuses)
	equal(t, "many orders succeeded", statuses["succeeded"] > int(c.finished.Load())/3, true)
	bot := killed.agent(botKey)
	eventually(t, "the killed replica's step is unknown", func() bool { return bot.confirm(inFlight).Status == "unknown" })
	equal(t, "its calls", first.shop.count(), 1)
}
