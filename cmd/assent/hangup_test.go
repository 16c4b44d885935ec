package main

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A terminal that closes sends SIGHUP, which also ends whatever reads the server's log through a pipe.
func TestAStepFinishesAndTheServerGoesOnAfterAHangup(t *testing.T) {
	s := install(t)
	logReader, logWriter, err := os.Pipe()
	check(t, err)
	s.process = s.command("serve")
	s.process.Stdout, s.process.Stderr = &s.out, logWriter
	check(t, s.process.Start())
	check(t, logWriter.Close())
	t.Cleanup(func() { _ = s.process.Wait() })
	eventually(t, "the server starts", func() bool { return strings.Contains(s.out.String(), "Assent is running") })
	bot, approver := s.agent(botKey), s.person(ana)
	r := bot.prepare("call_shop", post("/slow"))
	approver.approve(r)
	result := bot.confirmInBackground(r)
	eventually(t, "the step is in flight", func() bool { return s.shop.count() == 1 })

	check(t, logReader.Close())
	check(t, s.process.Process.Signal(syscall.SIGHUP))
	bot.prepare("send_email", aMail) // which is logged
	s.shop.release()
	equal(t, "status", (<-result).Status, "succeeded")
	equal(t, "calls", s.shop.count(), 1)

	if runtime.GOOS == "linux" {
		status, err := os.ReadFile("/proc/" + strconv.Itoa(s.process.Process.Pid) + "/status")
		check(t, err)
		_, rest, _ := strings.Cut(string(status), "SigIgn:")
		ignored, err := strconv.ParseUint(strings.Fields(rest)[0], 16, 64)
		check(t, err)
		equal(t, "ignored signals, which children would inherit", ignored&(1<<(syscall.SIGHUP-1)|1<<(syscall.SIGPIPE-1)), 0)
	}
}
