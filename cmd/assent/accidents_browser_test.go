//go:build outside

package main

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/animation"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// settleTime is how long a form that should not be sent is given to be sent all the same.
const settleTime = 200 * time.Millisecond

func (b browser) freezeAnimations() {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, animation.Enable, struct{}{})
	check(b.t, err)
	_, err = chromedp.Call(b.ctx, animation.SetPlaybackRate, animation.SetPlaybackRateParams{PlaybackRate: 0})
	check(b.t, err)
}

func (b browser) allowScripts(on bool) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !on})
	check(b.t, err)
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
	equal(b.t, "the page after Enter", b.script(`window.opened ? location.href : "a new one"`), address)
}

// secondClick sends the second half of a double click to a button, as if the first had been on the page before.
func (b browser) secondClick(selector string) {
	b.t.Helper()
	var x, y float64
	_, err := fmt.Sscan(b.script(fmt.Sprintf(`{
		const button = document.querySelector(%q);
		button.scrollIntoView();
		const box = button.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2].join(" ");
	}`, selector)), &x, &y)
	check(b.t, err)
	b.do(chromedp.MouseClickXY(x, y, chromedp.ButtonType(input.MouseButtonLeft), chromedp.ClickCount(2)), chromedp.Sleep(settleTime))
}

func (b browser) confirmLift() {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS("[name=confirmed]")))
	b.press("Lift the stop")
}

func (b browser) shown() string { return b.script(`document.body.innerText`) }

func TestEnterInAFieldDecidesNothing(t *testing.T) {
	s := installTeam(t).withPasskeyRule().edit(root+": {roles: [admin]}", root+": {roles: [approver, admin], groups: [finance]}").start()
	b, bot, colleague := newBrowser(t), s.agent(botKey), s.person(lee)
	small, signed := bot.prepare("refund", refundOf("A", "1.00")), bot.prepare("refund", refundOf("B", "600.00"))
	unknown, done := bot.approved(colleague, "call_shop", post("/break")), bot.approved(colleague, "send_email", aMail)
	s.person(root)
	b.allowScripts(false)

	b.open(s.url + "/review")
	b.fill("email", root)
	b.fill("password", password+kb.Enter)
	b.sees("Review together")
	b.do(chromedp.Click(chromedp.CSS("[name=pick]")))
	b.enterSendsNothing()

	for _, address := range []string{small.URL, signed.URL, small.URL + "/edit", s.url + "/r/" + unknown.ID, s.url + "/admin"} {
		b.open(address)
		b.enterSendsNothing()
	}
	b.open(s.url + "/r/" + done.ID)
	b.click("Erase")
	b.enterSendsNothing()

	s.succeeds("stop-switch", "on")
	b.open(s.url + "/admin")
	b.press("Lift the stop for all agents")
	b.do(chromedp.Click(chromedp.CSS("[name=confirmed]")))
	b.enterSendsNothing()
	b.enter(".decide button")
	b.sees("The stop for all agents was lifted")

	b.open(s.url + "/log")
	b.fill("q", "no such words"+kb.Enter)
	eventually(t, "Enter has sent the search", func() bool {
		address, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.search`))
		return strings.Contains(address, "q=no+such+words")
	})
	for _, r := range []reply{small, signed} {
		equal(t, "status", bot.confirm(r).Status, "pending")
	}
}

func TestReviewTogetherDecidesOnlyWhatIsTicked(t *testing.T) {
	s := installTeam(t).start()
	b, bot := newBrowser(t), s.agent(botKey)
	b.accept(s.invite(lee))
	var requests []reply
	for i := range 4 {
		requests = append(requests, bot.prepare("refund", refundOf(fmt.Sprint("A-", i), "1.00")))
	}
	warned := bot.prepare("refund", refundOf("B\u200b", "1.00"))
	box := func(r reply) string { return fmt.Sprintf(`[value^="%s:"]`, r.ID) }

	b.open(s.url + "/review")
	b.sees("0 of 5 selected")
	b.click("Select 4 of 5")
	b.sees("4 of 5 selected")
	b.enterSendsNothing()
	b.do(chromedp.Reload())
	b.sees("0 of 5 selected")

	b.click("Select 4 of 5")
	b.open(warned.URL)
	b.script(`history.back(), ""`)
	b.sees("0 of 5 selected")

	b.open(s.url + "/review") // chromedp finds no elements in a page from the browser's cache
	b.fill("reason", "Checked with the warehouse.")
	b.press("Approve")
	b.sees("No request was selected, so nothing was decided")
	equal(t, "reason", b.script(`document.getElementById("reason").value`), "Checked with the warehouse.")

	b.click("Select 4 of 5")
	b.click("Select none")
	b.sees("0 of 5 selected")
	b.click("Select 4 of 5")
	b.do(chromedp.Click(chromedp.CSS(box(requests[0]))))
	b.sees("3 of 5 selected")
	b.enter("[value=approve]")
	b.sees("Recent")
	for _, r := range []reply{requests[0], warned} {
		equal(t, "status without a tick", bot.confirm(r).Status, "pending")
	}
	for _, r := range requests[1:] {
		equal(t, "status with a tick", (<-bot.confirmInBackground(r)).Status, "succeeded")
	}
	equal(t, "effects", s.shop.count(), 3)
}

func TestAStopIsNarrowedWithNoGapAndLiftedOnlyAsShown(t *testing.T) {
	s := running(t)
	b, bot, other, approver := newBrowser(t), s.agent(botKey), s.agent(otherKey), s.person(lee)
	b.accept(s.invite(root))
	held, released := bot.prepare("call_shop", aRefund), other.prepare("send_email", aMail)
	approver.approve(held)
	approver.approve(released)

	b.open(s.url + "/admin")
	b.press("Stop")
	b.click("Stop") // again, with no agent chosen
	b.do(chromedp.SetValue(chromedp.CSS("#agent"), "support-bot"))
	b.press("Stop")
	lacks(t, s.succeeds("stop-switch"), "other-bot")

	b.press("Lift the stop for all agents")
	contains(t, strings.Join(strings.Fields(b.shown()), " "), "Will run again other-bot 1 approved request can run at once Stays held support-bot")
	b.click("Lift the stop") // without the tick

	s.succeeds("stop-switch", "off")
	s.succeeds("stop-switch", "on", "--reason", "A second incident")
	b.confirmLift()
	contains(t, b.shown(), "Nothing was changed", "A newer stop holds all agents", "A second incident")
	equal(t, "code under the newer stop", other.confirm(released).Error.Code, "unavailable")

	b.open(s.url + "/admin")
	b.press("Lift the stop for all agents")
	s.succeeds("stop-switch", "off", "--agent", "support-bot")
	b.confirmLift()
	contains(t, b.shown(), "Nothing was changed", "more may run than you were shown")
	equal(t, "code of the agent that was to stay held", bot.confirm(held).Error.Code, "unavailable")

	s.succeeds("stop-switch", "on", "--agent", "support-bot")
	b.open(s.url + "/admin")
	b.press("Lift the stop for all agents")
	b.confirmLift()
	contains(t, b.shown(), "The stop for all agents was lifted", "The stop switch is on for support-bot")
	equal(t, "forms for a second click to land on", b.script(`"" + document.forms.length`), "0")
	b.script(`window.opened = true, history.back(), ""`)
	eventually(t, "Back shows that the stop is off", func() bool {
		heading, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`window.opened ? "" : document.querySelector("h1").textContent`))
		return heading == "The stop for all agents was lifted"
	})

	equal(t, "status of the released agent's request", (<-other.confirmInBackground(released)).Status, "succeeded")
	equal(t, "code of the held agent's request", bot.confirm(held).Error.Code, "unavailable")
	equal(t, "effects", s.shop.count(), 0)
	s.verified()
}

func TestAClickMeantForTheLastPageDecidesNothing(t *testing.T) {
	s := installTeam(t).start()
	b, bot, colleague := newBrowser(t), s.agent(botKey), s.person(kim)
	b.accept(s.invite(lee))
	r := bot.prepare("refund", refundOf("A", "1.00"))

	b.open(r.URL)
	colleague.edit(r, "arg.amount", "400.00")
	b.sees("This request has changed")
	b.press("Approve")
	b.sees("not the one that you were shown")

	b.press("Approve")
	b.sees("Changed your mind?")
	b.secondClick("[value=deny]")
	colleague.open(r.URL).is(http.StatusOK, "when support-bot confirms it")

	// Without the script it is a matter of time, so the page's animations stand still.
	b.allowScripts(false)
	b.open(s.url)
	b.freezeAnimations()
	b.do(chromedp.Click(chromedp.CSS(".links a")))
	b.sees("Changed your mind?")
	b.secondClick("[value=deny]")
	colleague.open(r.URL).is(http.StatusOK, "when support-bot confirms it")
	b.script(`document.getAnimations().forEach((animation) => animation.finish()), ""`)
	b.press("Deny")
	equal(t, "status", bot.confirm(r).Status, "denied")
}

func TestAnOpenPageSaysWhenItCannotUpdateAndRecovers(t *testing.T) {
	s := running(t)
	b, admin := newBrowser(t), s.person(root)
	b.accept(s.invite(lee))
	const empty, unreachable, ended = "Nothing is waiting", "The server cannot be reached", "Your session has ended"
	says := func(notice, title string) {
		t.Helper()
		b.sees(notice)
		lacks(t, b.shown(), empty)
		contains(t, b.script(`document.title`), title)
	}
	b.sees(empty)

	check(t, s.process.Process.Signal(syscall.SIGSTOP))
	says(unreachable, "Not connected · Inbox")
	b.look("inbox-unreachable")
	check(t, s.process.Process.Signal(syscall.SIGCONT))
	b.sees(empty)
	equal(t, "title", b.script(`document.title`), "Inbox · Assent")

	// The focus is in the filter, which must not hold up the rest.
	b.open(s.url + "/?agent=support-bot")
	b.script(`document.querySelector("select").focus(), ""`)
	admin.open("/admin").press("End sessions of " + lee)
	says(ended, "Signed out · Inbox")
	lacks(t, b.shown(), "Nothing like that")
	r := s.agent(botKey).prepare("send_email", aMail)
	b.script(fmt.Sprintf(`fetch("/login", {method: "POST", body: new URLSearchParams({email: %q, password: %q})}), ""`, lee, password)) // as in another tab
	b.sees("Your refund")
	lacks(t, b.shown(), ended)
	equal(t, "focus", b.script(`document.activeElement.name`), "action")

	b.open(r.URL)
	s.kill()
	says(unreachable, "Not connected · ")
	s.start()
	admin.open("/admin").press("End sessions of " + lee)
	says(ended, "Signed out · ")
	b.look("request-signed-out")
	b.click("Sign in again")
	b.sees("You will return to the page that you opened")
}
