//go:build outside

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// These tests keep a request's page open while things change around it.

func TestADuplicateThatRunsAppearsOnTheOpenPageAndAsksAgain(t *testing.T) {
	s := InstallTeam(t).Edit("from: [legal]", "passkey: true").Start()
	b, bot, colleague := newBrowser(t), s.Agent(BotKey), s.PersonWithPassword(Kim)
	b.acceptWithPasskey(s.Invite(Lee))
	const reason = "Checked with the warehouse."
	typed := func() string { return b.script(`document.getElementById("reason").value`) }
	seen := func() string { return b.script(`document.querySelector("[name=seen]").value`) }
	// openUnpolled opens a page that learns of no change, as if its next poll were yet to come.
	openUnpolled := func(r Reply) {
		b.open(r.ApprovalURL)
		b.script(`{
			const send = fetch;
			window.fetch = (address, options) => address.endsWith("/version") ? new Promise(() => {}) : send(address, options);
		} ""`)
	}

	r := bot.Prepare("refund", RefundOf("A", "1.00"))
	b.open(r.ApprovalURL)
	b.fill("reason", reason)
	b.do(chromedp.EmulateViewport(360, 300))
	b.script(`scrollTo(0, document.body.scrollHeight), ""`)
	before := seen()
	Perform(bot, colleague, "refund", RefundOf("A", "2.00"))
	Eventually(t, "the page warns of the run", func() bool {
		return strings.Contains(b.script(`document.querySelector(".warnings").innerText`), "Succeeded")
	})
	Equal(t, "reason under the new warning", typed(), reason)
	b.script(`{
		const send = fetch;
		window.polls = 0;
		window.fetch = (...call) => (polls++, send(...call));
	} ""`)
	Eventually(t, "the page has polled twice more", func() bool { return b.script(`"" + (polls >= 2)`) == "true" })
	Equal(t, "what counts as seen while the warning is off the screen", seen(), before)
	b.look("request-new-duplicate")
	b.script(`scrollTo(0, 0), ""`)
	Eventually(t, "the warning counts as seen", func() bool { return seen() != before })
	b.press("Approve")
	b.sees("Approved by")

	for order, amount := range map[string]string{"plain": "1.00", "signed": "2500.00"} {
		r = bot.Prepare("refund", RefundOf(order, amount))
		openUnpolled(r)
		b.fill("reason", reason)
		Perform(bot, colleague, "refund", RefundOf(order, "2.00"))
		b.press("Approve")
		b.sees("may be a duplicate has run")
		Equal(t, "reason when asked again", typed(), reason)
		Lacks(t, bot.Confirm(r).Text, "decisions")
		b.press("Approve")
		b.sees("Approved by " + Lee)
	}

	r = bot.Prepare("refund", RefundOf("B", "1.00"))
	openUnpolled(r)
	Perform(bot, colleague, "refund", RefundOf("B", "2.00"))
	b.press("Deny")
	Equal(t, "status", bot.Confirm(r).Status, "denied")
}

func TestAnOpenPageFollowsAVoteThatLapses(t *testing.T) {
	s := InstallTeam(t).Start()
	b, r := newBrowser(t), s.Agent(BotKey).Prepare("refund", RefundOf("A", "600.00"))
	b.useSession(s.Person(Lee))
	s.Person(Kim).Approve(r)
	b.open(r.ApprovalURL)
	b.press("Approve")
	b.sees("It runs once")

	s.Edit("  "+Kim+": {roles: [approver], groups: [finance]}\n", "").Restart()
	b.sees("The approval by kim@example.com no longer counts")
	Contains(t, b.shown(), "1 of 2 from finance", "nobody can complete its approval")
	Lacks(t, b.shown(), "It runs once")
	b.look("request-vote-lapsed")

	s.Edit("groups: [legal]", "groups: [finance]").Restart()
	Eventually(t, "the page no longer says that nobody can approve", func() bool {
		text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.body.innerText`))
		return err == nil && strings.Contains(text, "1 of 2") && !strings.Contains(text, "nobody can")
	})
	s.Person(Joe).Approve(r)
	Equal(t, "status", (<-ConfirmInBackground(s.Agent(BotKey), r)).Status, "succeeded")
	b.sees("It has happened")
	s.Verified()
}

func TestTheRequesterOutsideTheGroupFollowsAndDeniesARequest(t *testing.T) {
	s := InstallTeam(t).Edit("[approver], groups: [finance]}", "[approver]}").Start()
	b, bot := newBrowser(t), s.Agent(BotKey)
	b.useSession(s.Person(Ana))
	b.open(s.URL)
	r := bot.Prepare("refund", RefundOf("A", "600.00"))
	b.sees("for somebody else to approve")
	b.open(r.ApprovalURL)
	s.Person(Kim).Approve(r)
	b.sees("1 of 2 from finance")
	b.look("request-requester")
	b.open(r.ApprovalURL) // chromedp finds no elements in a page that has replaced itself
	b.press("Deny")
	Equal(t, "status", bot.Confirm(r).Status, "denied")
}

func TestARequestThatExpiresUnderAStopNamesIt(t *testing.T) {
	s := Install(t).Edit("\npeople:\n", "\nexpiry: {confirm: 1s}\npeople:\n").Start()
	b, bot := newBrowser(t), s.Agent(BotKey)
	b.useSession(s.Person(Lee))
	r := bot.Prepare("send_email", AMail)
	s.Succeeds("stop-switch", "on", "--agent", "support-bot", "--reason", "It looks stolen")
	b.open(r.ApprovalURL)
	b.press("Approve")
	const named = "the stop switch for support-bot, set by the operator at"
	b.sees("held it until it expired")

	s.Succeeds("stop-switch", "off", "--agent", "support-bot")
	b.open(r.ApprovalURL)
	b.look("request-expired-under-a-stop")
	reply := bot.Confirm(r).Text
	for _, text := range []string{b.shown(), reply} {
		Contains(t, text, named)
		Lacks(t, text, "did not confirm", "It looks stolen")
	}
}
