//go:build outside

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/animation"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// settleTime is how long a form that should not be sent is given to be sent all the same.
const settleTime = 200 * time.Millisecond

func (b browser) freezeAnimations() {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, animation.Enable, struct{}{})
	Check(b.t, err)
	_, err = chromedp.Call(b.ctx, animation.SetPlaybackRate, animation.SetPlaybackRateParams{PlaybackRate: 0})
	Check(b.t, err)
}

func (b browser) allowScripts(on bool) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !on})
	Check(b.t, err)
}

// enter presses Enter on the first element that matches a selector.
func (b browser) enter(selector string) {
	b.t.Helper()
	b.script(fmt.Sprintf(`document.querySelector(%q).focus(), ""`, selector))
	b.do(chromedp.KeyEvent(kb.Enter))
}

// enterSendsNothing presses Enter in each field of the page's forms. It fails if the browser leaves the page.
func (b browser) enterSendsNothing() {
	b.t.Helper()
	address := b.script(`window.opened = true, location.href`)
	fields := strings.Fields(b.script(`[...document.querySelectorAll("form :is(input:not([type=hidden], [type=submit]), select, textarea)")]
		.map((field, i) => field.dataset.field = i).join(" ")`))
	if len(fields) == 0 {
		b.t.Fatal("no fields in", address)
	}
	for _, field := range fields {
		b.enter(fmt.Sprintf(`[data-field="%s"]`, field))
		b.do(chromedp.KeyEvent(kb.Escape)) // Enter opens a select
	}
	b.do(chromedp.Sleep(settleTime))
	Equal(b.t, "the page after Enter", b.script(`window.opened ? location.href : "a new one"`), address)
}

// secondClick sends the second half of a double click to a button, as if the first had been on the page before.
func (b browser) secondClick(selector string) {
	b.t.Helper()
	x, y := b.centreOf(selector)
	b.do(chromedp.MouseClickXY(x, y, chromedp.ButtonType(input.MouseButtonLeft), chromedp.ClickCount(2)), chromedp.Sleep(settleTime))
}

// centreOf scrolls to an element, and returns where to click it.
func (b browser) centreOf(selector string) (x, y float64) {
	b.t.Helper()
	_, err := fmt.Sscan(b.script(fmt.Sprintf(`{
		const button = document.querySelector(%q);
		button.scrollIntoView();
		const box = button.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2].join(" ");
	}`, selector)), &x, &y)
	Check(b.t, err)
	return x, y
}

func (b browser) confirmLift() {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS("[name=confirmed]")))
	b.press("Lift the stop")
}

func (b browser) shown() string { return b.script(`document.body.innerText`) }

func TestEnterInAFieldDecidesNothing(t *testing.T) {
	s := withPasskeyRule(InstallTeam(t)).Edit(Root+": {roles: [admin]}", Root+": {roles: [approver, admin], groups: [finance]}").Start()
	b, bot, colleague := newBrowser(t), s.Agent(BotKey), s.PersonWithPassword(Lee)
	small, signed := bot.Prepare("refund", RefundOf("A", "1.00")), bot.Prepare("refund", RefundOf("B", "600.00"))
	unknown, done := Complete(bot, colleague, "call_shop", PostTo("/break")), Complete(bot, colleague, "send_email", AMail)
	s.PersonWithPassword(Root)
	b.allowScripts(false)

	b.open(s.URL + "/review")
	b.fill("email", Root)
	b.fill("password", Password+kb.Enter)
	b.sees("Review together")
	b.do(chromedp.Click(chromedp.CSS("[name=pick]")))
	b.enterSendsNothing()

	for _, address := range []string{small.ApprovalURL, signed.ApprovalURL, small.ApprovalURL + "/edit", s.URL + "/r/" + unknown.RequestID, s.URL + "/admin"} {
		b.open(address)
		b.enterSendsNothing()
	}
	b.open(s.URL + "/r/" + done.RequestID)
	b.click("Erase")
	b.enterSendsNothing()

	s.Succeeds("stop-switch", "on")
	b.open(s.URL + "/admin")
	b.press("Lift the stop for all agents")
	b.do(chromedp.Click(chromedp.CSS("[name=confirmed]")))
	b.enterSendsNothing()
	b.enter(".decide button")
	b.sees("The stop for all agents was lifted")

	b.open(s.URL + "/log")
	b.fill("q", "no such words"+kb.Enter)
	Eventually(t, "Enter has sent the search", func() bool {
		address, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.search`))
		return strings.Contains(address, "q=no+such+words")
	})
	for _, r := range []Reply{small, signed} {
		Equal(t, "status", bot.Confirm(r).Status, "pending")
	}
}

func TestReviewTogetherDecidesOnlyWhatIsTicked(t *testing.T) {
	s := InstallTeam(t).Start()
	b, bot := newBrowser(t), s.Agent(BotKey)
	b.useSession(s.Person(Lee))
	var requests []Reply
	for i := range 4 {
		requests = append(requests, bot.Prepare("refund", RefundOf(fmt.Sprint("A-", i), "1.00")))
	}
	warned := bot.Prepare("refund", RefundOf("B\u200b", "1.00"))
	box := func(r Reply) string { return fmt.Sprintf(`[value^="%s:"]`, r.RequestID) }

	b.open(s.URL + "/review")
	b.sees("0 of 5 selected")
	b.click("Select all")
	b.sees("4 of 5 selected")
	b.enterSendsNothing()
	b.do(chromedp.Reload())
	b.sees("0 of 5 selected")

	b.click("Select all")
	b.open(warned.ApprovalURL)
	b.back()
	b.sees("0 of 5 selected")

	b.open(s.URL + "/review") // chromedp finds no elements in a page from the browser's cache
	b.fill("reason", "Checked with the warehouse.")
	b.press("Approve")
	b.sees("No request was selected, so nothing was decided")
	Equal(t, "reason", b.script(`document.getElementById("reason").value`), "Checked with the warehouse.")

	b.click("Select all")
	b.click("Select none")
	b.sees("0 of 5 selected")
	b.click("Select all")
	b.do(chromedp.Click(chromedp.CSS(box(requests[0]))))
	b.sees("3 of 5 selected")
	b.enter("[value=approve]")
	b.sees("You approved 3 requests")
	for _, r := range []Reply{requests[0], warned} {
		Equal(t, "status without a tick", bot.Confirm(r).Status, "pending")
	}
	for _, r := range requests[1:] {
		Equal(t, "status with a tick", (<-ConfirmInBackground(bot, r)).Status, "succeeded")
	}
	Equal(t, "effects", s.Shop.Count(), 3)
}

func TestAStopIsNarrowedWithNoGapAndLiftedOnlyAsShown(t *testing.T) {
	s := Running(t)
	b, bot, other, approver := newBrowser(t), s.Agent(BotKey), s.Agent(OtherKey), s.Person(Lee)
	b.useSession(s.Person(Root))
	held, released := bot.Prepare("call_shop", ARefund), other.Prepare("send_email", AMail)
	approver.Approve(held)
	approver.Approve(released)

	b.open(s.URL + "/admin")
	b.press("Stop")
	b.click("Stop") // again, with no agent chosen
	b.do(chromedp.SetValue(chromedp.CSS("#agent"), "support-bot"))
	b.press("Stop")
	Lacks(t, s.Succeeds("stop-switch"), "other-bot")

	b.press("Lift the stop for all agents")
	Contains(t, strings.Join(strings.Fields(b.shown()), " "), "Will run again other-bot 1 approved request can run if the agent confirms Stays held support-bot")
	b.click("Lift the stop") // without the tick

	s.Succeeds("stop-switch", "off")
	s.Succeeds("stop-switch", "on", "--reason", "A second incident")
	b.confirmLift()
	Contains(t, b.shown(), "Nothing was changed", "A newer stop holds all agents", "A second incident")
	Equal(t, "code under the newer stop", other.Confirm(released).Error.Code, "unavailable")

	b.open(s.URL + "/admin")
	b.press("Lift the stop for all agents")
	s.Succeeds("stop-switch", "off", "--agent", "support-bot")
	b.confirmLift()
	Contains(t, b.shown(), "Nothing was changed", "more may run than you were shown")
	Equal(t, "code of the agent that was to stay held", bot.Confirm(held).Error.Code, "unavailable")

	s.Succeeds("stop-switch", "on", "--agent", "support-bot")
	b.open(s.URL + "/admin")
	b.press("Lift the stop for all agents")
	b.confirmLift()
	Contains(t, b.shown(), "The stop for all agents was lifted", "The stop switch is on for support-bot")
	Equal(t, "forms for a second click to land on", b.script(`"" + document.forms.length`), "0")
	b.script(`window.opened = true, ""`)
	b.back()
	Eventually(t, "Back shows that the stop is off", func() bool {
		heading, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`window.opened ? "" : document.querySelector("h1").textContent`))
		return heading == "The stop for all agents was lifted"
	})

	Equal(t, "status of the released agent's request", (<-ConfirmInBackground(other, released)).Status, "succeeded")
	Equal(t, "code of the held agent's request", bot.Confirm(held).Error.Code, "unavailable")
	Equal(t, "effects", s.Shop.Count(), 0)
	s.Verified()
}

func TestAClickMeantForTheLastPageDecidesNothing(t *testing.T) {
	s := InstallTeam(t).Start()
	b, bot, colleague := newBrowser(t), s.Agent(BotKey), s.Person(Kim)
	b.useSession(s.Person(Lee))
	r := bot.Prepare("refund", RefundOf("A", "1.00"))

	b.open(r.ApprovalURL)
	EditRequest(colleague, r, "arg.amount", "400.00")
	b.sees("This request has changed")
	b.press("Approve")
	b.sees("not the one that you were shown")

	b.press("Approve")
	b.sees("Changed your mind?")
	b.secondClick("[value=deny]")
	colleague.Open(r.ApprovalURL).Is(http.StatusOK, "when support-bot confirms it")

	// Without the script it is a matter of time, so the page's animations stand still.
	b.allowScripts(false)
	b.open(s.URL)
	b.freezeAnimations()
	b.do(chromedp.Click(chromedp.CSS(".links a")))
	b.sees("Changed your mind?")
	b.secondClick("[value=deny]")
	colleague.Open(r.ApprovalURL).Is(http.StatusOK, "when support-bot confirms it")
	b.script(`document.getAnimations().forEach((animation) => animation.finish()), ""`)
	b.press("Deny")
	Equal(t, "status", bot.Confirm(r).Status, "denied")
}
