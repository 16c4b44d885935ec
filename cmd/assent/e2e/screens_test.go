//go:build outside

package e2e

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
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of each page")

type screen struct {
	name, scheme         string
	width, height, scale int64
}

// screens returns those on which pages are checked. A person also gets a sharper phone and a fourth screen,
// which show nothing new to a check.
func screens() []screen {
	phone, dark, desktop := screen{"phone", "light", 360, 740, 1}, screen{"dark", "dark", 360, 740, 1}, screen{"desktop", "light", 1280, 800, 1}
	if *screenshots == "" {
		return []screen{phone, dark, desktop}
	}
	phone.scale = 2
	return []screen{phone, dark, desktop, {"desktop-dark", "dark", 1280, 800, 1}}
}

// brokenWords is a script that lists the words that are broken over two lines, in the elements that a selector matches.
const brokenWords = `[...document.querySelectorAll(%q)].flatMap((element) => [...element.childNodes])
	.filter((node) => node.nodeType === Node.TEXT_NODE)
	.flatMap((node) => [...node.data.matchAll(/\w+/g)].filter((word) => {
		const range = new Range();
		range.setStart(node, word.index);
		range.setEnd(node, word.index + word[0].length);
		return word[0].length < 30 && range.getClientRects().length > 1;
	})).join(" ")`

// look fails if the page scrolls sideways, where text could be missed, breaks a label inside a word, or has a
// fault of accessibility.
func (b browser) look(name string) {
	b.t.Helper()
	for _, screen := range screens() {
		b.do(chromedp.EmulateViewport(screen.width, screen.height, chromedp.EmulateScale(float64(screen.scale))))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		Check(b.t, err)
		excess, err := chromedp.Run(b.ctx, chromedp.Evaluate[int](`Math.max(...[...document.querySelectorAll("html, main *")].map(e => e.clientWidth && e.scrollWidth - e.clientWidth))`))
		Check(b.t, err)
		if excess > 1 {
			b.t.Errorf("%s is %d px too wide on a %s screen", name, excess, screen.name)
		}
		if broken := b.script(fmt.Sprintf(brokenWords, "dt, th, .buttons > *")); broken != "" {
			b.t.Errorf("%s breaks these labels on a %s screen: %s", name, screen.name, broken)
		}
		if violations := b.axe(screen.scheme); violations != "" {
			b.t.Errorf("axe-core finds, in %s on a %s screen:\n%s", name, screen.name, violations)
		}
		if *screenshots != "" {
			// A frame is painted only while it is on the screen.
			height, err := chromedp.Run(b.ctx, chromedp.Evaluate[int64](`document.documentElement.scrollHeight`))
			Check(b.t, err)
			b.do(chromedp.EmulateViewport(screen.width, height, chromedp.EmulateScale(float64(screen.scale))), chromedp.Sleep(200*time.Millisecond))
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			Check(b.t, err)
			Check(b.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+screen.name+".png"), picture, 0o644))
		}
	}
}

func TestEveryPageFitsItsScreen(t *testing.T) {
	s := Install(t)
	useMailpit(s)
	s.Start()
	b, bot := newBrowser(t), s.Agent(BotKey)
	visit := func(name, address string) {
		b.open(address)
		b.look(name)
	}
	visit("login", s.URL)
	visit("invitation", s.Invite(Ana))
	b.accept(s.Invite(Ana))
	b.look("inbox-empty")

	mail := bot.Prepare("send_email", fmt.Sprintf(`{"to": ["Ada Lovelace <ada@example.com>"], "bcc": ["finance@example.com"], "subject": "Your refund for order A-1042",
		"text": "Dear Ada,\n\nWe are sorry about the broken parcel, and have refunded 124.00 EUR.",
		"attachments": [{"filename": "credit-note.pdf", "content_base64": %q}],
		"agent_note": "Ada asked for written confirmation."}`, base64.StdEncoding.EncodeToString(make([]byte, 48_000))))
	visit("request", mail.ApprovalURL)
	b.press("Approve")
	b.look("approved")
	<-ConfirmInBackground(bot, mail)
	b.sees("It has happened")
	b.look("succeeded")

	long := strings.Repeat("w", 60)
	visit("awkward", bot.Prepare("send_email", fmt.Sprintf(`{"to": ["%[1]s@example.com", "\"ceo@example.com\" <ceo@exämple.com>"], "subject": "Invoice \u202efdp.exe %[1]s",
		"text": "%[1]s%[1]s", "html": "<h1 style='color:teal'>Pay now</h1><p><a href='https://example.com/%[1]s'>Your bank</a></p><img src='https://example.com/pixel.gif' alt='Logo'>"}`, long)).ApprovalURL)

	for i := range 30 {
		s.Write(fmt.Sprintf("workspace/exports/2026/customers-%02d.csv", i), strings.Repeat("x", 4000*i))
	}
	visit("files", bot.Prepare("delete_files", `{"paths": ["exports"], "recursive": true}`).ApprovalURL)
	b.fill("reason", "Finance still needs these.")
	b.press("Deny")
	b.look("denied")

	refund := bot.Prepare("call_shop", `{"method": "POST", "path": "/break", "json": {"amount": "1240.00", "currency": "EUR", "items": [{"sku": "LAMP-7", "count": 2}]}}`)
	visit("http", refund.ApprovalURL)
	b.press("Approve")
	<-ConfirmInBackground(bot, refund)
	b.sees("Did it happen?")
	b.look("unknown")

	for name, path := range map[string]string{"inbox": "/", "log": "/log", "account": "/account", "missing": "/r/none"} {
		visit(name, s.URL+path)
	}
}

func TestEveryPageOfALongActionFitsItsScreen(t *testing.T) {
	s, sales := InstallQuotes(t)
	sales.Refuses = "/quotes/N-1/send"
	b, bot := newBrowser(t), s.Start().Agent(BotKey)
	b.useSession(s.Person(Ana))
	run := func(before, arguments, outcome, after string) {
		r := bot.Prepare("send_quote", arguments)
		b.open(r.ApprovalURL)
		b.look(before)
		b.press("Approve")
		<-ConfirmInBackground(bot, r)
		b.sees(outcome)
		b.look(after)
	}
	run("quote", AQuote, "Partly done", "partial")
	b.open(bot.Prepare("send_quote", AQuote).ApprovalURL)
	b.look("follow-up")

	reworded := strings.Replace(AQuote, "40", "41", 1)
	bot.Prepare("send_quote", reworded)
	sales.Change(func() {
		sales.Records["/customers/C-7"] = `{"email": "accounts.payable@lovelace.example.com", "max_discount": 5}`
	})
	run("duplicate", reworded, "did not run", "stale")
}

func TestEveryPageWithMoneyFitsItsScreen(t *testing.T) {
	s, stripe, _ := InstallRefunds(t)
	b, bot := newBrowser(t), s.Start().Agent(BotKey)
	b.useSession(s.Person(Ana))
	r := bot.Prepare("refund_payment", APaymentRefund)
	b.open(r.ApprovalURL)
	b.look("refund")
	stripe.Next(stripetest.Unfinished)
	b.press("Approve")
	<-ConfirmInBackground(bot, r)
	b.sees("Accepted, and waiting for the bank")
	b.look("accepted")
	b.open(s.URL)
	b.sees("Under way")
	b.look("inbox-accepted")
}

func TestEveryPageOfATeamFitsItsScreen(t *testing.T) {
	s := InstallTeam(t).Start()
	b, bot := newBrowser(t), s.Agent(BotKey)
	b.useSession(s.Person(Lee))
	b.open(s.URL)
	large := bot.Prepare("refund", RefundOf("A-1042", "1240.00"))
	b.sees("Refund 1240.00 EUR for order A-1042") // with no reload

	bot.Prepare("refund", RefundOf("A-7", "12.00"))
	bot.Prepare("refund", RefundOf("A-8\u200b", "19.90"))
	s.Agent(OtherKey).Prepare("send_email", AMail)
	b.sees("Your refund")
	b.look("inbox-team")

	b.open(large.ApprovalURL + "/edit")
	b.look("edit")
	b.do(chromedp.SetValue(chromedp.CSS(`[name="arg.amount"]`), "940.00"))
	b.press("Save")
	b.sees("Refund 940.00 EUR")
	Lacks(t, bot.Confirm(large).Text, "note was", "notify was") // as a browser sends them back
	b.look("edited")
	b.open(large.ApprovalURL + "?plan=1")
	b.sees("Refund 1240.00 EUR")
	b.look("earlier-plan")
	b.open(large.ApprovalURL)
	b.press("Approve")
	b.sees("1 of 2 from finance")
	b.look("half-approved")

	b.open(s.URL + "/review?agent=support-bot")
	b.click("Select all")
	b.sees("1 of 2 selected")
	b.look("review")
	PressWithPicks(s.Person(Kim).Open("/review?agent=support-bot"), "Deny", true)
	b.press("Approve 1")
	b.sees("was not recorded")
	b.look("review-missed")
}

func TestEveryPageOfAnActionAsTheUserFitsItsScreen(t *testing.T) {
	d := InstallWithExchange(t)
	d.Start()
	b := newBrowser(t)
	b.useSession(d.Person(Lee))
	b.open(d.User(Ana).Prepare("announce", "{}").ApprovalURL)
	b.sees("Runs as")
	b.look("as-user")
}
