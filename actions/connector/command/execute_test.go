package command_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/assent/assent/actions/connector/command"
	"github.com/assent/assent/approval"
)

func TestOnlyAListedExitCodeProvesThatNothingHappened(t *testing.T) {
	t.Parallel()
	h := newHarness(t).useProgram(command.Config{DidNothing: []int{2}}, "echo")
	got, err := h.run(object{"args": []string{"0"}, "stdin": "fine\n"})
	h.must(err)
	h.equal(result{Stdout: "fine\n", Stderr: "fine\n"}, got)

	got, err = h.run(object{"args": []string{"2"}, "stdin": "no such host\n"})
	h.wantError(err, approval.CodeFailed, `code 2, which means that it did nothing. Its error output was: "no such host".`)
	h.equal(2, got.ExitCode)

	for _, ending := range []string{"1", "3", "killed"} {
		_, err = h.run(object{"args": []string{ending}})
		h.wantError(err, approval.CodeUnknown, "may have done some of its work")
	}
}

func TestProgramThatNeverStartedIsFailed(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.must(os.Mkdir(h.path("work"), 0o755))
	plan := h.useRecorder(command.Config{Dir: "work"}).plan(object{})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := h.execute(ended, plan)
	h.wantError(err, approval.CodeFailed, "not started")

	h.must(os.Remove(h.path("work")))
	_, err = h.execute(t.Context(), plan)
	h.wantError(err, approval.CodeFailed, "could not be started")
}

func TestTimeoutIsUnknown(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.equal(time.Minute, h.useRecorder(command.Config{}).plan(object{}).Steps[0].Timeout)
	_, err := h.useProgram(command.Config{Timeout: time.Millisecond}, "echo", "never").run(object{})
	h.wantError(err, approval.CodeUnknown, "did not finish within 1ms")
}

func TestChildrenOutliveOnlyASuccess(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		ending    string
		interrupt error
		code      approval.Code
		want      string
	}{
		"timeout":     {"never", context.DeadlineExceeded, approval.CodeUnknown, "did not finish within"},
		"shutdown":    {"never", context.Canceled, approval.CodeUnknown, "had to stop"},
		"failure":     {"1", nil, approval.CodeUnknown, "code 1"},
		"did nothing": {"2", nil, approval.CodeFailed, "code 2"},
		"success":     {ending: "0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t)
			listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
			h.must(err)
			defer listener.Close()
			plan := h.useProgram(command.Config{DidNothing: []int{2}}, "parent", listener.Addr().String(), c.ending).plan(object{})
			ctx := interruptible{context.Background(), make(chan struct{}), c.interrupt}
			outcome := make(chan error, 1)
			go func() {
				_, err := h.execute(ctx, plan)
				outcome <- err
			}()

			h.must(listener.SetDeadline(time.Now().Add(signalTimeout)))
			child, err := listener.Accept()
			h.must(err)
			defer child.Close()
			h.must(child.SetDeadline(time.Now().Add(signalTimeout)))
			if c.interrupt != nil {
				close(ctx.done)
			}

			if c.code == "" {
				h.must(<-outcome)
				_, _ = io.WriteString(child, "?")
				_, err = child.Read(make([]byte, 1))
				h.must(err)
				return
			}
			h.wantError(<-outcome, c.code, c.want)
			if _, err := io.ReadAll(child); errors.Is(err, os.ErrDeadlineExceeded) {
				t.Error("the child is still running")
			}
		})
	}
}

// interruptible is a context whose deadline can pass at a signal.
type interruptible struct {
	context.Context
	done chan struct{}
	err  error
}

func (c interruptible) Done() <-chan struct{} { return c.done }

func (c interruptible) Err() error {
	select {
	case <-c.done:
		return c.err
	default:
		return nil
	}
}
