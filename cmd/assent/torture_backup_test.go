package main

import (
	"path/filepath"
	"slices"
)

// loadedBackup is a backup that is taken while the crowd works.
type loadedBackup struct {
	// before is what had been acknowledged of each request when the backup began, and checkpoint the log by then.
	before     map[string]testimony
	checkpoint string

	done chan struct{}
	out  string
	err  error
}

const tortureBackup = "backup.db"

func (c *crowd) startBackup() *loadedBackup {
	s := c.replicas[0]
	s.remove(tortureBackup)
	b := &loadedBackup{before: map[string]testimony{}, checkpoint: s.stranger().open("/checkpoint").source, done: make(chan struct{})}
	c.mu.Lock()
	for id, t := range c.requests {
		b.before[id] = *t
	}
	c.mu.Unlock()
	go func() {
		defer close(b.done)
		b.out, b.err = s.run("backup", tortureBackup)
	}()
	return b
}

// succeeded waits for the backup's end.
func (b *loadedBackup) succeeded() bool {
	<-b.done
	return b.err == nil
}

// inspectRestored restores the backup on the spare server, and notes each breach of a promise there.
// The crowd has gone on since the backup, so much of what is open in it has run. Stop the crowd first.
func (c *crowd) inspectRestored(b *loadedBackup, spare *server) {
	s := c.replicas[0]
	spare.succeeds("restore", filepath.Join(s.dir, tortureBackup))
	bot := spare.start().agent(botKey)
	defer spare.kill()

	// A call that the spare made would reach the same sink, where the next inspection counts it.
	for id, now := range c.requests {
		if now.prepared.Token == "" {
			continue
		}
		got, was := bot.confirm(now.prepared), b.before[id].status
		switch {
		case got.Error.Code == "not_found" && was == "":
		case stages[got.Status] < max(stages[was], stages["unknown"]):
			c.breach("restored: %s was %q before the backup, and is lost or could still run: %s", id, was, got.text)
		case !got.Replayed && slices.Contains([]string{"succeeded", "failed", "partial"}, got.Status):
			c.breach("restored: %s ran on the restored store: %s", id, got.text)
		case stages[got.Status] == lastStage:
			c.acknowledged(id, got.Status)
			c.compareSteps(*now, got)
		}
	}

	spare.write("log.jsonl", spare.succeeds("export"))
	spare.write("checkpoint", b.checkpoint)
	if out, err := spare.run("verify", "log.jsonl", "--key", filepath.Join(s.dir, "key"), "--since", "checkpoint"); err != nil {
		c.breach("restored: its log: %s", out)
	}
}
