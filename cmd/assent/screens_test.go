//go:build outside

package main

import (
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/assent/assent/actions/connector/stripe/stripetest"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of each page")

// look fails if the page scrolls sideways, where text could be missed, or has a fault of accessibility.
func (b browser) look(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		name, scheme         string
		width, height, scale int64
	}{{"phone", "light", 360, 740, 2}, {"dark", "dark", 390, 800, 1}, {"desktop", "light", 1100, 700, 1}} {
		b.do(chromedp.EmulateViewport(screen.width, screen.height, chromedp.EmulateScale(float64(screen.scale))))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		check(b.t, err)
		excess, err := chromedp.Run(b.ctx, chromedp.Evaluate[int](`Math.max(...[...document.querySelectorAll("html, main *")].map(e => e.clientWidth && e.scrollWidth - e.clientWidth))`))
		check(b.t, err)
		if excess > 1 {
			b.t.Errorf("%s is %d px too wide on a %s screen", name, excess, screen.name)
		}
		if violations := b.axe(); violations != "" {
			b.t.Errorf("axe-core finds, in %s on a %s screen:\n%s", name, screen.name, violations)
		}
		if *screenshots != "" {
			// A frame is painted only while it is on the screen.
			height, err := chromedp.Run(b.ctx, chromedp.Evaluate[int64](`document.documentElement.scrollHeight`))
			check(b.t, err)
			b.do(chromedp.EmulateViewport(screen.width, height, chromedp.EmulateScale(float64(screen.scale))), chromedp.Sleep(200*time.Millisecond))
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			check(b.t, err)
			check(b.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+screen.name+".png"), picture, 0o644))
		}
	}
}

// axe returns the page's violations, a line for each. It leaves out a mail's preview, which is the sender's HTML.
func (b browser) axe() string {
	b.t.Helper()
	source, err := os.ReadFile("testdata/peers/node_modules/axe-core/axe.min.js")
	if err != nil {
		b.t.Fatal("this test needs npm ci to have run in testdata/peers: ", err)
	}
	_, err = chromedp.Run(b.ctx, chromedp.Evaluate[bool](`if (!window.axe) {`+string(source)+"\n}"+`
		window.violations = null;
		axe.run({iframes: false, preload: false}).then(
			r => window.violations = r.violations.map(v => v.id + ": " + v.nodes.map(n => n.html + n.failureSummary).join(" ")).join("\n"),
			e => window.violations = "" + e);
		true`))
	check(b.t, err)
	var violations *string
	eventually(b.t, "axe-core has finished", func() bool {
		violations, _ = chromedp.Run(b.ctx, chromedp.Evaluate[*string](`window.violations`))
		return violations != nil
	})
	return *violations
}

func TestEveryPageFitsItsScreen(t *testing.T) {
	s := install(t)
	s.useMailpit()
	s.start()
	b, bot := newBrowser(t), s.agent(botKey)
	visit := func(name, address string) {
		b.open(address)
		b.look(name)
	}
	visit("login", s.url)
	visit("invitation", s.invite(ana))
	b.accept(s.invite(ana))
	b.look("inbox-empty")

	mail := bot.prepare("send_email", fmt.Sprintf(`{"to": ["Ada Lovelace <ada@example.com>"], "bcc": ["finance@example.com"], "subject": "Your refund for order A-1042",
		"text": "Dear Ada,\n\nWe are sorry about the broken parcel, and have refunded 124.00 EUR.",
		"attachments": [{"filename": "credit-note.pdf", "content_base64": %q}],
		"agent_note": "Ada asked for written confirmation."}`, base64.StdEncoding.EncodeToString(make([]byte, 48_000))))
	visit("request", mail.URL)
	b.press("Approve")
	b.look("approved")
	<-bot.confirmInBackground(mail)
	b.sees("It has happened")
	b.look("succeeded")

	long := strings.Repeat("w", 60)
	visit("awkward", bot.prepare("send_email", fmt.Sprintf(`{"to": ["%[1]s@example.com", "\"ceo@example.com\" <ceo@exämple.com>"], "subject": "Invoice \u202efdp.exe %[1]s",
		"text": "%[1]s%[1]s", "html": "<h1 style='color:teal'>Pay now</h1><p><a href='https://example.com/%[1]s'>Your bank</a></p><img src='https://example.com/pixel.gif' alt='Logo'>"}`, long)).URL)

	for i := range 30 {
		s.write(fmt.Sprintf("workspace/exports/2026/customers-%02d.csv", i), strings.Repeat("x", 4000*i))
	}
	visit("files", bot.prepare("delete_files", `{"paths": ["exports"], "recursive": true}`).URL)
	b.fill("reason", "Finance still needs these.")
	b.press("Deny")
	b.look("denied")

	refund := bot.prepare("call_shop", `{"method": "POST", "path": "/break", "json": {"amount": "1240.00", "currency": "EUR", "items": [{"sku": "LAMP-7", "count": 2}]}}`)
	visit("http", refund.URL)
	b.press("Approve")
	<-bot.confirmInBackground(refund)
	b.sees("Did it happen?")
	b.look("unknown")

	for name, path := range map[string]string{"inbox": "/", "log": "/log", "account": "/account", "missing": "/r/none"} {
		visit(name, s.url+path)
	}
}

func TestEveryPageOfALongActionFitsItsScreen(t *testing.T) {
	s, sales := installQuotes(t)
	sales.refuses = "/quotes/N-1/send"
	b, bot := newBrowser(t), s.start().agent(botKey)
	b.accept(s.invite(ana))
	run := func(before, arguments, outcome, after string) {
		r := bot.prepare("send_quote", arguments)
		b.open(r.URL)
		b.look(before)
		b.press("Approve")
		<-bot.confirmInBackground(r)
		b.sees(outcome)
		b.look(after)
	}
	run("quote", aQuote, "Partly done", "partial")
	b.open(bot.prepare("send_quote", aQuote).URL)
	b.look("follow-up")

	reworded := strings.Replace(aQuote, "40", "41", 1)
	bot.prepare("send_quote", reworded)
	sales.change(func() {
		sales.records["/customers/C-7"] = `{"email": "accounts.payable@lovelace.example.com", "max_discount": 5}`
	})
	run("duplicate", reworded, "did not run", "stale")
}

func TestEveryPageWithMoneyFitsItsScreen(t *testing.T) {
	s, stripe, _ := installRefunds(t)
	b, bot := newBrowser(t), s.start().agent(botKey)
	b.accept(s.invite(ana))
	r := bot.prepare("refund_payment", aPaymentRefund)
	b.open(r.URL)
	b.look("refund")
	stripe.Next(stripetest.Unfinished)
	b.press("Approve")
	<-bot.confirmInBackground(r)
	b.sees("Accepted, and waiting for the bank")
	b.look("accepted")
	b.open(s.url)
	b.sees("Under way")
	b.look("inbox-accepted")
}

func TestEveryPageOfATeamFitsItsScreen(t *testing.T) {
	s := installTeam(t).start()
	b, bot := newBrowser(t), s.agent(botKey)
	b.accept(s.invite(lee))
	large := bot.prepare("refund", refundOf("A-1042", "1240.00"))
	b.sees("Refund 1240.00 EUR for order A-1042") // with no reload

	bot.prepare("refund", refundOf("A-7", "12.00"))
	bot.prepare("refund", refundOf("A-8\u200b", "19.90"))
	s.agent(otherKey).prepare("send_email", aMail)
	b.sees("Your refund")
	b.look("inbox-team")

	b.open(large.URL + "/edit")
	b.look("edit")
	b.do(chromedp.SetValue(chromedp.CSS(`[name="arg.amount"]`), "940.00"))
	b.press("Save")
	b.sees("Refund 940.00 EUR")
	lacks(t, bot.confirm(large).text, "note was", "notify was") // as a browser sends them back
	b.look("edited")
	b.open(large.URL + "?plan=1")
	b.sees("Refund 1240.00 EUR")
	b.look("earlier-plan")
	b.open(large.URL)
	b.press("Approve")
	b.sees("1 of 2 from finance")
	b.look("half-approved")

	b.open(s.url + "/review?agent=support-bot")
	b.click("Select 1 of 2")
	b.sees("1 of 2 selected")
	b.look("review")
	s.person(kim).open("/review?agent=support-bot").pressFor("Deny", true)
	b.press("Approve")
	b.sees("was not recorded")
	b.look("review-missed")
}

func TestEveryPageOfAnActionAsTheUserFitsItsScreen(t *testing.T) {
	d := installDelegated(t)
	d.start()
	b := newBrowser(t)
	b.accept(d.invite(lee))
	b.open(d.user(ana).prepare("announce", "{}").URL)
	b.sees("Runs as")
	b.look("as-user")
}
