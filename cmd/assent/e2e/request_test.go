package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// mailRequest is assent request for send_email, running.
type mailRequest struct {
	*exec.Cmd
	t         *testing.T
	out, said Buffer
}

func requestMail(s *Server, flags ...string) *mailRequest {
	return startRequest(s, append([]string{AMail}, flags...)...)
}

func startRequest(s *Server, args ...string) *mailRequest {
	r := &mailRequest{Cmd: s.Command(append([]string{"request", "send_email"}, args...)...), t: s.T}
	r.Stdout, r.Stderr = &r.out, &r.said
	Check(s.T, r.Start())
	return r
}

func (r *mailRequest) says(text string) *mailRequest {
	r.t.Helper()
	Eventually(r.t, "it says "+text, func() bool { return strings.Contains(r.said.String(), text) })
	return r
}

func (r *mailRequest) link() string {
	return firstMatch(r.t, `http://\S+`, r.says("/r/").said.String())
}

// exits waits for the command's end, and expects that status, and each text once on standard error.
func (r *mailRequest) exits(status int, texts ...string) *mailRequest {
	r.t.Helper()
	_ = r.Wait()
	r.t.Log(r.Args[4:], r.said.String())
	Equal(r.t, "exit status", r.ProcessState.ExitCode(), status)
	for _, text := range texts {
		Equal(r.t, "times that it says "+text, strings.Count(r.said.String(), text), 1)
	}
	return r
}

func TestRequestLeavesARunBehindOnlyWithWhenApproved(t *testing.T) {
	s := Running(t)
	const nothingRuns, stands = "nothing runs without another confirm", "To stop that, have it denied"
	requestMail(s, "--no-wait", "--timeout", "1s").exits(1, "not both")
	requestMail(s, "--timeout", "0").exits(1, "above zero")
	requestMail(s, "--comment", " ").exits(1, "nothing was prepared")

	left := requestMail(s, "--no-wait").exits(75, nothingRuns)
	Contains(t, left.out.String(), `"approval_pending"`)
	requestMail(s, "--timeout", "200ms").exits(75, nothingRuns)
	interrupted := requestMail(s).says("/r/")
	Check(t, interrupted.Process.Signal(os.Interrupt))
	interrupted.exits(1, "Run the same command again to take it up")

	interrupted = requestMail(s, "--when-approved").says("has stored the confirm")
	Check(t, interrupted.Process.Signal(os.Interrupt))
	interrupted.exits(1, stands)
	requestMail(s, "--when-approved", "--no-wait").exits(75, stands)

	s.Person(Ana).Open(left.link()).Press("Approve")
	Eventually(t, "the mail arrives", func() bool { return len(s.Mails()) == 1 })
	Contains(t, requestMail(s, "--no-wait", "--comment", "Late").exits(0, "too late for a comment").out.String(), `"replayed":true`)
	Equal(t, "mails", len(s.Mails()), 1)
}

func TestRequestSaysWhyItsConfirmCannotStand(t *testing.T) {
	s := Install(t).Edit("{uses: mail.send}", "{uses: mail.send, when_approved: never}").Start()
	const why = "The operator has set when_approved: never"
	left := requestMail(s, "--when-approved", "--no-wait").exits(1, why, "nothing runs without another confirm")
	waiting := requestMail(s, "--when-approved").says(why)
	s.Person(Ana).Open(left.link()).Press("Approve")
	waiting.exits(0, why)
}

func TestRequestWaitsThroughAQuestionADelayAndAStop(t *testing.T) {
	s := Install(t).Edit("{uses: mail.send}", "{uses: mail.send, rules: [{delay: 1s}]}").Start()
	approver, waiting := s.Person(Ana), requestMail(s)
	link := waiting.link()
	approver.Open(link).Press("Ask", "reason", "Which ticket?\x1b[2J")
	const question = "ana@example.com asks: Which ticket?[U+001B][2J"
	waiting.says(question)
	requestMail(s, "--timeout", "200ms").exits(75, question, "--comment 'YOUR ANSWER'")
	requestMail(s, "--no-wait", "--comment", strings.Repeat("x", 2001)).exits(1, "did not confirm")
	Lacks(t, requestMail(s, "--no-wait", "--comment", "Ticket 7").exits(75, "can read your comment").said.String(), question)

	s.Succeeds("stop-switch", "on")
	approver.Open(link).Press("Approve")
	const held = "The stop switch is on for all agents"
	waiting.says(held)
	requestMail(s, "--no-wait").exits(75, held)
	Equal(t, "mails", len(s.Mails()), 0)
	s.Succeeds("stop-switch", "off")
	waiting.exits(0, question, held)
	Equal(t, "mails", len(s.Mails()), 1)
	s.Verified()
}

func TestRequestSaysWhenADelayEnds(t *testing.T) {
	s := Install(t).Edit("{uses: mail.send}", "{uses: mail.send, rules: [{delay: 1h}]}").Start()
	s.Env["TZ"] = "UTC"
	approver, waiting := s.Person(Ana), requestMail(s)
	approver.Open(waiting.link()).Press("Approve")
	const delayed = "Until then an approver can undo it."
	waiting.says(delayed)
	reply := requestMail(s, "--no-wait").exits(75, delayed).out.String()
	runsAt := strings.Replace(firstMatch(t, `\d[\d:T-]+`, firstMatch(t, `"runs_at":"[^"]+`, reply)), "T", " ", 1)
	approver.Open(waiting.link()).Press("Undo")
	waiting.exits(1, "can run at "+runsAt+" UTC", "denied it")
	Equal(t, "mails", len(s.Mails()), 0)
}

func TestRequestTakesABatchFromASpreadsheet(t *testing.T) {
	s := Running(t)
	const rows = "\ufeffTo;Subject;Text\r\nada@example.com;007;\"Dear Ada,\r\nhello\"\r\n;;\r\nlee@example.com;Hi;Hello\r\n"
	s.Write("bad.csv", rows+"nobody;Hi;Hello\r\n")
	startRequest(s, "--batch", "bad.csv").exits(1, "\nLine 6: ", "Nothing was prepared")
	requestMail(s, "--batch", "bad.csv").exits(1, "not both")

	s.Write("mails.csv", rows+"lee@example.com;Hi;Hello\r\n")
	left := startRequest(s, "--batch", "mails.csv", "--when-approved", "--no-wait", "--comment", "For ticket 7").
		exits(75, "left out: line 6.", "can read your comment", "The confirm stands")
	waiting := startRequest(s, "--batch", "mails.csv").says("Checking 3 items.").says("has stored the confirm")
	approveBatch(s.Person(Ana), firstMatch(t, `http://\S+`, left.said.String()), 1)
	waiting.exits(1, "Line 5: denied.", "1 succeeded")
	startRequest(s, "--batch", "mails.csv", "--timeout", "5s", "--comment", "Late").exits(1, "too late for a comment", "Line 5: denied.")
	Equal(t, "mails", len(s.Mails()), 1)
}
