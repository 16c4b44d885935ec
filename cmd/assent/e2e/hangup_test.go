package e2e

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// A terminal that closes sends SIGHUP, which also ends whatever reads the server's log through a pipe.
func TestAStepFinishesAndTheServerGoesOnAfterAHangup(t *testing.T) {
	s := Install(t)
	logReader, logWriter, err := os.Pipe()
	Check(t, err)
	s.Process = s.Command("serve")
	s.Process.Stdout, s.Process.Stderr = &s.Out, logWriter
	Check(t, s.Process.Start())
	Check(t, logWriter.Close())
	t.Cleanup(func() { _ = s.Process.Wait() })
	Eventually(t, "the server starts", func() bool { return strings.Contains(s.Out.String(), "Assent is running") })
	bot, approver := s.Agent(BotKey), s.Person(Ana)
	r := bot.Prepare("call_shop", PostTo("/slow"))
	approver.Approve(r)
	result := ConfirmInBackground(bot, r)
	Eventually(t, "the step is in flight", func() bool { return s.Shop.Count() == 1 })

	Check(t, logReader.Close())
	Check(t, s.Process.Process.Signal(syscall.SIGHUP))
	bot.Prepare("send_email", AMail) // which is logged
	s.Shop.Release()
	Equal(t, "status", (<-result).Status, "succeeded")
	Equal(t, "calls", s.Shop.Count(), 1)

	if runtime.GOOS == "linux" {
		status, err := os.ReadFile("/proc/" + strconv.Itoa(s.Process.Process.Pid) + "/status")
		Check(t, err)
		_, rest, _ := strings.Cut(string(status), "SigIgn:")
		ignored, err := strconv.ParseUint(strings.Fields(rest)[0], 16, 64)
		Check(t, err)
		Equal(t, "ignored signals, which children would inherit", ignored&(1<<(syscall.SIGHUP-1)|1<<(syscall.SIGPIPE-1)), 0)
	}
}
