package requester_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/assent/assent/actions/tools"
	"github.com/assent/assent/cmd/assent/internal/client"
	"github.com/assent/assent/cmd/assent/internal/requester"
	"github.com/assent/assent/cmd/assent/server/servertest"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// These tests set the environment and os.Stderr, so they do not run in parallel.

func startServer(t *testing.T) *servertest.Server {
	s := servertest.New(t, fmt.Sprintf(`
people: {ana@example.com: {roles: [approver]}}
agents: {bot: {key_sha256: %q, actions: ["*"]}}
connectors: {mail: {type: email, from: bot@example.com, folder: outbox}}
actions: {send_email: {uses: mail.send}}
`, tools.KeyHash(BotKey)))
	s.Start()
	t.Setenv("ASSENT_URL", s.URL)
	t.Setenv("ASSENT_KEY", BotKey)
	return s
}

func mailWithNote(note string) string {
	return fmt.Sprintf(`{"to": ["ada@example.com"], "subject": "Hi", "text": "Hi", "agent_note": %q}`, note)
}

// leave does what --when-approved --no-wait does with an open request, and returns what the command says.
func leave(t *testing.T, arguments string) string {
	t.Helper()
	agent, err := client.New("test")
	Check(t, err)
	defer agent.Close()
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	Check(t, err)
	defer file.Close()
	stderr := os.Stderr
	os.Stderr = file
	left := requester.Options{WhenApproved: true, NoWait: true}.Request(t.Context(), agent, "send_email", []byte(arguments))
	os.Stderr = stderr
	if !errors.Is(left, requester.ErrNotYet) {
		t.Fatal("the request is not open:", left)
	}
	said, err := os.ReadFile(file.Name())
	Check(t, err)
	return string(said) + left.Error()
}

func TestANoteThatNobodyWillSeeIsReported(t *testing.T) {
	bot := startServer(t).Agent(BotKey)
	for i := range 20 {
		bot.Prepare("send_email", mailWithNote(fmt.Sprint("Note ", i)))
	}
	const dropped = "Nobody will see your new agent_note."
	Lacks(t, leave(t, mailWithNote("The last that fits")), dropped)
	Contains(t, leave(t, mailWithNote("STOP, the customer withdrew")), dropped)
}

func TestLeavingSaysWhenTheSameCommandAsksAnew(t *testing.T) {
	bot := startServer(t).Agent(BotKey)
	mail := mailWithNote("Ticket 7")
	first := bot.Prepare("send_email", mail)
	Contains(t, leave(t, mail), first.ApprovalURL, "failed, expired, gone stale or been cancelled, it asks anew")
	bot.Call("cancel_request", fmt.Sprintf(`{"token": %q}`, first.Token))
	Lacks(t, leave(t, mail), first.ApprovalURL)
}
