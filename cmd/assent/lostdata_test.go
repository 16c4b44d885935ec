package main

import (
	byteorder "encoding/binary"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	markFile  = storeFile + ".mark"
	storePath = "assent-data/" + storeFile
)

func (s *server) remove(name string) {
	s.t.Helper()
	check(s.t, os.RemoveAll(filepath.Join(s.dir, name)))
}

// loseLastCommit flips one bit in the newer of bbolt's two meta pages.
func (s *server) loseLastCommit() {
	const txIDAt = 64
	data, newest := []byte(s.read(storePath)), 0
	if other := os.Getpagesize(); byteorder.NativeEndian.Uint64(data[other+txIDAt:]) > byteorder.NativeEndian.Uint64(data[txIDAt:]) {
		newest = other
	}
	data[newest+txIDAt+8] ^= 1
	s.write(storePath, string(data))
}

// everyCommandRefuses runs each command that opens the store, and expects one line with those texts and no change.
func (s *server) everyCommandRefuses(texts ...string) {
	s.t.Helper()
	before := s.read(storePath)
	for _, args := range [][]string{{"serve"}, {"export"}, {"backup", "refused.db"}, {"invite", ana}, {"stop-switch", "on"}, {"compact"}} {
		out := s.fails(args...)
		contains(s.t, out, texts...)
		equal(s.t, "the number of lines in "+out, strings.Count(strings.TrimSpace(out), "\n")+1, 1)
	}
	if s.read(storePath) != before {
		s.t.Fatal("a command that refused the store has changed it")
	}
}

func TestADeniedRequestDoesNotRunAfterTheLastCommitIsLost(t *testing.T) {
	s := running(t)
	r, approver := s.agent(botKey).prepare("call_shop", aRefund), s.person(ana)
	form := approver.open(r.URL)
	approver.approve(r)
	form.press("Deny").is(http.StatusOK, "Denied")
	s.kill()
	s.loseLastCommit()
	s.everyCommandRefuses(storePath, "lacks changes that were acknowledged", "run: assent restore ")

	contains(t, s.succeeds("restore", storePath), "may have run since the backup: 1.")
	equal(t, "code", s.start().agent(botKey).confirm(r).Error.Code, "outcome_unknown")
	equal(t, "calls", s.shop.count(), 0)
}

func TestAStepDoesNotRunTwiceAfterItsClaimIsLost(t *testing.T) {
	for _, how := range []string{"a flipped bit", "an old copy"} {
		t.Run(how, func(t *testing.T) {
			s := running(t)
			bot := s.agent(botKey)
			r := bot.prepare("call_shop", post("/slow"))
			s.person(ana).approve(r)
			old := s.read(storePath)
			bot.confirmInBackground(r)
			eventually(t, "the step is in flight", func() bool { return s.shop.count() == 1 })
			s.kill()
			if how == "an old copy" {
				s.write(storePath, old)
			} else {
				s.loseLastCommit()
			}
			contains(t, s.fails("serve"), "lacks changes that were acknowledged")

			s.succeeds("restore", storePath)
			equal(t, "code", s.start().agent(botKey).confirm(r).Error.Code, "outcome_unknown")
			equal(t, "calls", s.shop.count(), 1)
		})
	}
}

func TestAStoreThatHasGoneIsNotSilentlyMadeAnew(t *testing.T) {
	s := running(t)
	r := s.agent(botKey).prepare("call_shop", aRefund)
	s.succeeds("backup", "backup.db")
	s.kill()
	refusal := []string{storePath, "missing or empty", "assent restore FILE", "move everything out of"}
	s.write(storePath, "")
	s.everyCommandRefuses(refusal...)
	s.remove(storePath)
	s.remove("assent-data/" + markFile) // as in a folder of an earlier version
	s.everyCommandRefuses(refusal...)

	s.succeeds("restore", "backup.db")
	equal(t, "status", s.start().agent(botKey).confirm(r).Status, "unknown")
	s.kill()
	s.remove("assent-data")
	equal(t, "code after starting over", s.start().agent(botKey).confirm(r).Error.Code, "not_found")
}

func TestAKeyThatHasGoneIsNotSilentlyMadeAnew(t *testing.T) {
	for _, name := range keyFiles {
		t.Run(name, func(t *testing.T) {
			s, path := running(t), "assent-data/"+name
			r := s.agent(botKey).prepare("send_email", aMail)
			s.kill()
			old := s.read(path)
			s.write(path, "")
			contains(t, s.fails("serve"), path, "missing or empty", "serve --new-keys")
			s.remove(path)
			for _, args := range [][]string{{"serve"}, {"export"}, {"backup", "backup.db"}} {
				contains(t, s.fails(args...), path, "missing or empty", "serve --new-keys")
			}
			s.succeeds("stop-switch")
			equal(t, "the key after the refusals", s.read(path), "")

			s.process = s.command("serve", "--new-keys")
			s.process.Stdout = &s.out
			check(t, s.process.Start())
			eventually(t, "the server starts", func() bool { return strings.Count(s.out.String(), "Assent is running") == 2 })
			s.kill()
			equal(t, "the request", s.start().agent(botKey).confirm(r).Status, "pending")
			lacks(t, s.read(path), old)
			s.verified()
			equal(t, "configs in the log", strings.Count(s.read("log.jsonl"), `"type":"configured"`), 2)
		})
	}
}

func TestAFirstStartThatCrashedCanBeRepeated(t *testing.T) {
	for name, leave := range map[string]func(*server){
		"an empty store": func(s *server) { s.write(storePath, "") },
		"an empty mark and one key": func(s *server) {
			store, err := openStore(filepath.Join(s.dir, "assent-data"))
			check(s.t, err)
			check(s.t, store.Close())
			s.write("assent-data/"+markFile, "")
			s.write("assent-data/"+accountKeyFile, "the first key")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := install(t)
			leave(s)
			s.start().agent(botKey).prepare("call_shop", aRefund)
		})
	}
}
