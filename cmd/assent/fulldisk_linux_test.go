package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// A limit on the size of files stands in for a full disk, and needs no privileges. A write past it
// fails, even within a file that is already longer, and one that crosses it is cut short.

func (s *server) limitFiles(size uint64) {
	var limit unix.Rlimit
	check(s.t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	limit.Cur = min(size, limit.Max)
	check(s.t, unix.Prlimit(s.process.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
}

// failsWithin runs a command that has too few 512-byte blocks for a file, and has to say so.
func (s *server) failsWithin(blocks int, args ...string) {
	s.t.Helper()
	cmd := s.command(args...)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", fmt.Sprint("ulimit -f ", blocks, ` && exec "$@"`), "sh"}, cmd.Args...)
	var out buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	check(s.t, cmd.Start())
	eventually(s.t, "it says something", func() bool { return out.String() != "" })
	contains(s.t, out.String(), "file too large")
	_ = cmd.Wait()
	equal(s.t, "exit code", cmd.ProcessState.ExitCode(), 1)
}

func TestAFullDiskStartsNothingAndKeepsAResultUntilThereIsRoom(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	waiting, approved, inFlight := bot.prepare("call_shop", post("/a")), bot.prepare("call_shop", post("/b")), bot.prepare("call_shop", post("/slow"))
	approver.approve(approved)
	approver.approve(inFlight)
	result := bot.confirmInBackground(inFlight)
	eventually(t, "the step is in flight", func() bool { return s.shop.count() == 1 })

	s.limitFiles(0)
	for _, got := range []reply{
		bot.call("prepare_call_shop", post("/c")), bot.confirm(approved), bot.call("cancel_request", fmt.Sprintf(`{"token": %q}`, approved.Token)),
	} {
		equal(t, "code", got.Error.Code, "unavailable")
		contains(t, got.Error.Message, "its log has the cause", "safe to repeat")
	}
	for _, button := range []string{"Approve", "Deny"} {
		approver.open(waiting.URL).press(button).is(http.StatusServiceUnavailable, "could not finish that")
	}
	s.shop.release()
	eventually(t, "the result cannot be saved", func() bool { return strings.Contains(s.log.String(), "cannot save a step's result") })
	contains(t, s.log.String(), storeFile+": file too large")

	s.limitFiles(unix.RLIM_INFINITY)
	equal(t, "the step in flight", (<-result).Status, "succeeded")
	equal(t, "calls", s.shop.count(), 1)
	equal(t, "the request that nobody could decide", bot.confirm(waiting).Status, "pending")
	equal(t, "the approved request", bot.confirm(approved).Status, "succeeded")
}

func TestCommitsThatAFullDiskCutsShortBreakNoPromise(t *testing.T) {
	s := install(t)
	c, dice := newCrowd(s, *tortureSeed), rand.New(rand.NewPCG(*tortureSeed, 0))
	for round := range 4 {
		stop := c.work()
		c.goesOn("with room", 2)
		refusals, limit := c.unavailable.Load()+10, uint64(len(s.read("assent-data/"+storeFile)))
		eventually(t, "the disk is full", func() bool {
			limit -= dice.Uint64N(limit/8 + 1)
			s.limitFiles(limit)
			return c.unavailable.Load() >= refusals
		})
		if round%2 == 0 {
			s.limitFiles(unix.RLIM_INFINITY)
			c.goesOn("with room again", 2)
			stop()
		} else {
			s.kill()
			stop()
			s.start()
		}
		c.keptPromises()
	}
}

func TestAFirstStartOnAFullDiskLeavesNothingInTheWayOfTheNext(t *testing.T) {
	for _, blocks := range []int{0, 1, 16, 32} {
		t.Run(fmt.Sprint(blocks, " blocks"), func(t *testing.T) {
			s := install(t)
			s.failsWithin(blocks, "serve")
			s.start().agent(botKey).prepare("call_shop", aRefund)
		})
	}
}

func TestAStarterThatDidNotFitIsNotKept(t *testing.T) {
	s := install(t)
	s.dir = t.TempDir()
	s.failsWithin(1, "serve")
	equal(t, "the config", s.read("assent.yaml"), "")
}

func TestABackupThatDidNotFitIsNotKept(t *testing.T) {
	s := running(t)
	s.failsWithin(8, "backup", "saved")
	left, err := filepath.Glob(filepath.Join(s.dir, "saved*"))
	check(t, err)
	equal(t, "files left", len(left), 0)
}
