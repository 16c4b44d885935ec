//go:build outside

package e2e

import (
	"fmt"
	"syscall"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestAnOpenPageSaysWhenItCannotUpdateAndRecovers(t *testing.T) {
	s := Running(t)
	b, admin := newBrowser(t), s.PersonWithPassword(Root)
	b.accept(s.Invite(Lee))
	const empty, unreachable, ended = "Nothing is waiting", "The server cannot be reached", "Your session has ended"
	says := func(notice, title string) {
		t.Helper()
		b.sees(notice)
		Lacks(t, b.shown(), empty)
		Contains(t, b.script(`document.title`), title)
	}
	b.sees(empty)

	Check(t, s.Process.Process.Signal(syscall.SIGSTOP))
	says(unreachable, "Not connected · Inbox")
	b.look("inbox-unreachable")
	Check(t, s.Process.Process.Signal(syscall.SIGCONT))
	b.sees(empty)
	Equal(t, "title", b.script(`document.title`), "Inbox · Assent")

	// The focus is in the filter, which must not hold up the rest.
	b.open(s.URL + "/?agent=support-bot")
	b.script(`document.querySelector("select").focus(), ""`)
	admin.Open("/admin").Press("End sessions of " + Lee)
	says(ended, "Signed out · Inbox")
	Lacks(t, b.shown(), "Nothing like that")
	r := s.Agent(BotKey).Prepare("send_email", AMail)
	b.script(fmt.Sprintf(`fetch("/login", {method: "POST", body: new URLSearchParams({email: %q, password: %q})}), ""`, Lee, Password)) // as in another tab
	b.sees("Your refund")
	Lacks(t, b.shown(), ended)
	Equal(t, "focus", b.script(`document.activeElement.name`), "action")

	b.open(r.ApprovalURL)
	s.Kill()
	says(unreachable, "Not connected · ")
	s.Start()
	admin.Open("/admin").Press("End sessions of " + Lee)
	says(ended, "Signed out · ")
	b.look("request-signed-out")
	b.click("Sign in again")
	b.sees("You will return to the page that you opened")
}
