//go:build outside

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestARequestApprovedAfterItsAgentLeftAndAKillRunsOnce(t *testing.T) {
	s := Running(t)
	b, bot := newBrowser(t), s.Agent(BotKey)
	b.useSession(s.Person(Lee))
	unconfirmed := bot.Prepare("send_email", strings.Replace(AMail, "ada@", "bob@", 1))
	r := bot.Prepare("send_email", AMail)

	b.open(r.ApprovalURL)
	b.sees("it runs only if support-bot confirms it")
	b.fill("reason", "Which ticket is this for?")
	b.press("Ask")
	b.sees("Not answered yet")
	const reason = "Checked the ticket."
	b.fill("reason", reason)
	Contains(t, bot.Confirm(r).Text, "Which ticket is this for?")
	AddComment(bot, r, "Ticket 4711.\nAda wrote twice.")
	ConfirmInAdvance(bot, r)
	b.sees("Ticket 4711.\nAda wrote twice.")
	b.sees("It runs at once when you approve.")
	Lacks(t, b.shown(), "Not answered yet", "has changed since")
	Equal(t, "reason under the answer", b.valueOf("reason"), reason)
	b.look("request-answered")

	Check(t, bot.Session.Close())
	s.Kill()
	s.Start()

	// A comment that has not been on the screen does not count as seen.
	b.do(chromedp.EmulateViewport(360, 200))
	b.script(`scrollTo(0, document.body.scrollHeight), ""`)
	bot = s.Agent(BotKey)
	AddComment(bot, r, "She wrote a third time.")
	Check(t, bot.Session.Close())
	b.sees("She wrote a third time.")
	b.press("Approve")
	b.sees("Since you opened the page, the agent has added a comment.")
	Equal(t, "mails before the approval", len(s.Mails()), 0)

	s.Person(Ana).Approve(unconfirmed)
	b.press("Approve")
	b.sees("It has happened")
	Equal(t, "mails with no agent connected", len(s.Mails()), 1)
	Contains(t, s.Mails()[0], r.RequestID)

	replay := s.Agent(BotKey).Confirm(r)
	Equal(t, "status", replay.Status, "succeeded")
	Equal(t, "replayed", replay.Replayed, true)
	b.open(unconfirmed.ApprovalURL)
	b.sees("It has not run yet")
	Equal(t, "mails", len(s.Mails()), 1)
}
