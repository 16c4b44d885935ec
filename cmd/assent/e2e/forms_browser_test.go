//go:build outside

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// valueOf returns what a form's field holds.
func (b browser) valueOf(name string) string {
	b.t.Helper()
	return b.script(fmt.Sprintf(`document.getElementsByName(%q)[0].value`, name))
}

// retype replaces the first old in a field by typing over it.
func (b browser) retype(name, old, text string) {
	b.t.Helper()
	b.script(fmt.Sprintf(`{
		const field = document.getElementsByName(%q)[0], start = field.value.indexOf(%[2]q);
		field.focus();
		field.setSelectionRange(start, start + %[2]q.length);
	} ""`, name, old))
	b.do(chromedp.KeyEvent(text))
}

func (b browser) signInAs(email string) {
	b.t.Helper()
	b.fill("email", email)
	b.fill("password", Password)
	b.press("Sign in")
}

func TestTheEditFormChangesWhatWasTypedAndNothingElse(t *testing.T) {
	s := InstallTeam(t).Edit("description: In EUR.", "title: Amount to refund, description: In EUR.").
		Edit("{uses: mail.send}", "{uses: mail.send, editable: [to, subject, text]}").Start()
	b, bot, colleague := newBrowser(t), s.Agent(BotKey), s.Person(Kim)
	b.useSession(s.Person(Lee))
	inFull := func(r Reply) string {
		return bot.Call("get_request", fmt.Sprintf(`{"request_id": %q, "detail": "full"}`, r.RequestID)).Text
	}

	// A short body takes a line break.
	mail := bot.Prepare("send_email", AMail)
	b.open(mail.ApprovalURL + "/edit")
	b.retype("arg.text", " 12.50", kb.Enter+"12.50")
	b.press("Save")
	Contains(t, inFull(mail), `"edited_arguments":{"text":"We have refunded\n12.50 EUR."}`)

	// A long one is changed at both ends.
	middle := strings.Repeat(" and so on", 74)
	mail = bot.Prepare("send_email", `{"to": ["ada@example.com"], "subject": "Long", "text": "First`+middle+` last"}`)
	b.open(mail.ApprovalURL + "/edit")
	b.retype("arg.text", "First", "Opening")
	b.retype("arg.text", "last", "closing")
	b.look("edit-mail")
	b.press("Save")
	Contains(t, inFull(mail), `"text":"Opening`+middle+` closing"`)

	// Fields that nobody touched are no change.
	r := bot.Prepare("refund", `{"order": "A", "amount": "400.00", "note": "\nOne\r\ntwo\nthree\r\u0000 ", "speed": "instant", "count": 2, "notify": ["a@example.com", "b@example.com"]}`)
	b.open(r.ApprovalURL + "/edit")
	b.press("Save")
	Lacks(t, inFull(r), "edited")

	// Each error is beside its field, and the summary leads there.
	b.open(r.ApprovalURL + "/edit")
	b.retype("arg.amount", "400.00", "12,50")
	b.retype("arg.count", "2", "two")
	b.retype("arg.note", "One", "1")
	b.fill(`"arg.speed"`, kb.Home)
	b.press("Save")
	Eventually(t, "the summary has the focus", func() bool { return b.script(`document.activeElement.role ?? ""`) == "alert" })
	Lacks(t, b.shown(), `\d`)
	b.look("edit-refused")
	b.click("Amount to refund: Enter it in an accepted form, such as 12.34.")
	Equal(t, "the focused field", b.script(`{
		const field = document.activeElement, texts = field.getAttribute("aria-describedby").split(" ").map((id) => document.getElementById(id).textContent.trim());
		[field.labels[0].innerText, field.value, field.ariaInvalid, ...texts].join("|").replace(/\s+/g, " ");
	}`), "Amount to refund|12,50|true|In EUR.|Error: Enter it in an accepted form, such as 12.34.|The request has: 400.00")
	b.sees("Count: Enter a whole number")

	// Somebody else saves first. Both people's changes stand.
	b.retype("arg.amount", ",", ".")
	b.retype("arg.count", "two", "2")
	EditRequest(colleague, r, "arg.amount", "300.00", "arg.count", "5")
	b.press("Save")
	Contains(t, b.shown(), "kim@example.com saved an edit first", "Saving replaces: 300.00")
	b.look("edit-overtaken")
	b.press("Save")
	Contains(t, inFull(r), `"edited_arguments":{"amount":"12.50","count":5,"note":"\n1\r\ntwo\nthree\r\u0000 "}`, `speed was \"instant\", and is now \"(not there)\"`)

	// Somebody else decides first.
	b.open(r.ApprovalURL + "/edit")
	b.retype("arg.note", "two", "my own words")
	colleague.Approve(r)
	b.press("Save")
	Contains(t, b.shown(), "can no longer be edited", "my own words")
	b.look("edit-too-late")
	<-ConfirmInBackground(bot, r)
	b.sees("This request has changed")
	Contains(t, b.shown(), "my own words")
}

func TestTypedTextOutlastsTheSessionAndOtherPeoplesDecisions(t *testing.T) {
	s := InstallTeam(t).Edit(Lee+": {roles: [approver]", Lee+": {roles: [approver, admin]").Start()
	b, bot, admin, colleague := newBrowser(t), s.Agent(BotKey), s.Person(Root), s.Person(Kim)
	b.accept(s.Invite(Lee))
	r, unknown := bot.Prepare("refund", RefundOf("A", "1.00")), Complete(bot, colleague, "call_shop", PostTo("/break"))
	endSession := func() { admin.Open("/admin").Press("End sessions of " + Lee) }
	const typed = "Asked Zoë."
	forms := []struct {
		page, field, button string
		overtake            func()
	}{
		{r.ApprovalURL + "/edit", `"arg.note"`, "Save", nil},
		{s.URL + "/review", "reason", "Deny", nil},
		{r.ApprovalURL, "reason", "Deny", func() { colleague.Open(r.ApprovalURL).Press("Deny") }},
		{s.URL + "/r/" + unknown.RequestID, "reason", "It happened", func() { colleague.Open("/r/"+unknown.RequestID).Press("It did not happen", "reason", "I looked.") }},
		{s.URL + "/admin", "reason", "Stop", func() { admin.Open("/admin").Press("Stop") }},
	}

	// With the script, the page's own links take the reason along.
	b.open(r.ApprovalURL)
	b.fill("reason", typed)
	EditRequest(colleague, r, "arg.amount", "2.00")
	b.sees("This request has changed")
	b.click("Load it again")
	b.sees("Refund 2.00 EUR")
	endSession()
	b.click("Sign in again")
	b.sees("What you typed is kept")
	b.look("login-with-draft")
	b.signInAs(Lee)
	Equal(t, "reason", b.valueOf("reason"), typed)
	Equal(t, "address", b.script(`location.href`), r.ApprovalURL)
	b.look("resumed")

	b.allowScripts(false)
	for _, form := range forms {
		b.open(form.page)
		b.fill(form.field, typed)
		endSession()
		b.press(form.button)
		b.signInAs(Lee)
		Contains(t, b.valueOf(strings.Trim(form.field, `"`)), typed)
		Lacks(t, b.shown(), "(not saved)")
		if form.overtake != nil {
			form.overtake()
			b.script(`document.getAnimations().forEach((animation) => animation.finish()), ""`)
			b.press(form.button)
			Contains(t, b.shown()+b.script(`document.getElementById("reason")?.value ?? ""`), "not recorded", typed)
		}
	}
	Contains(t, bot.Confirm(r).Text, "kim@example.com denied it")
	Lacks(t, bot.Confirm(r).Text+bot.Confirm(unknown).Text, typed)
}

func TestTypedTextOutlastsASignInAtTheProviderOrWithAPasskey(t *testing.T) {
	c := InstallWithSignIn(t)
	withPasskeyRule(c.Server).Start()
	b, admin := newBrowser(t), c.PersonWithPassword(Root)
	r := c.Agent(BotKey).Prepare("refund", RefundOf("A", "600.00"))
	b.acceptWithPasskey(c.Invite(Lee))
	b.open(r.ApprovalURL)
	b.fill("reason", "Asked Zoë.")

	for _, way := range []string{"Use a passkey", "Continue with Acme"} {
		admin.Open("/admin").Press("End sessions of " + Lee)
		b.click("Approve")
		b.sees("What you typed is kept")
		c.Provider.QueueUser(Staff(Lee))
		b.click(way)
		b.sees("has been kept, and not sent")
		Equal(t, "reason", b.valueOf("reason"), "Asked Zoë.")
		Contains(t, b.shown(), "0 of 2")
		Equal(t, "drafts in the tab", b.script(`"" + sessionStorage.length`), "0")
	}
}

// slowLink is a proxy whose replies to forms take 300 ms, and longer while held is locked.
type slowLink struct {
	*httptest.Server
	held     sync.RWMutex
	answered atomic.Int32
}

func newSlowLink(t *testing.T, to string) *slowLink {
	target, err := url.Parse(to)
	Check(t, err)
	link, proxy := &slowLink{}, httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // the browser has given that request up
	proxy.ModifyResponse = func(reply *http.Response) error {
		if reply.Request.Method == http.MethodPost {
			link.answered.Add(1)
			link.held.RLock()
			defer link.held.RUnlock()
			time.Sleep(300 * time.Millisecond)
		}
		return nil
	}
	link.Server = httptest.NewServer(proxy)
	t.Cleanup(link.Close)
	return link
}

// doubleClick clicks a button again once the server has answered the first click, and before that answer arrives.
func (b browser) doubleClick(link *slowLink, selector string) {
	b.t.Helper()
	x, y := b.centreOf(selector)
	link.answered.Store(0)
	link.held.Lock()
	defer link.held.Unlock()
	b.do(chromedp.MouseClickXY(x, y))
	Eventually(b.t, "the server has answered", func() bool { return link.answered.Load() == 1 })
	b.do(chromedp.MouseClickXY(x, y, chromedp.ButtonType(input.MouseButtonLeft), chromedp.ClickCount(2)))
}

func TestADoubleClickOnASlowLinkIsOneClick(t *testing.T) {
	s := InstallTeam(t).Start()
	b, bot, colleague, link := newBrowser(t), s.Agent(BotKey), s.PersonWithPassword(Kim), newSlowLink(t, s.URL)
	for _, c := range []struct {
		scripts bool
		person  string
		forms   int32
	}{{true, Lee, 1}, {false, Joe, 2}} {
		b.allowScripts(c.scripts)
		twice := func(selector, outcome string) {
			t.Helper()
			b.doubleClick(link, selector)
			b.sees(outcome)
			Lacks(t, b.shown(), "Nothing was changed", "not recorded")
			Equal(t, "forms sent", link.answered.Load(), c.forms)
		}
		invitation := s.Invite(c.person)
		b.open(strings.Replace(invitation, s.URL, link.URL, 1))
		b.fill("password", Password)
		twice("form:has(#password) button", "Inbox")
		s.Stranger().Open(invitation).Is(http.StatusNotFound)

		r := bot.Prepare("refund", RefundOf(c.person, "400.00"))
		b.open(link.URL + "/r/" + r.RequestID + "/edit")
		b.retype("arg.amount", "400", "40")
		twice("button.primary", "Refund 40.00 EUR")
		Equal(t, "edits", strings.Count(bot.Confirm(r).Text, "edited the request"), 1)

		unknown := Complete(bot, colleague, "call_shop", fmt.Sprintf(`{"method": "POST", "path": "/break", "json": {"for": %q}}`, c.person))
		b.open(link.URL + "/r/" + unknown.RequestID)
		b.fill("reason", "It is in their log.")
		twice("[value=happened]", "It has happened")
	}
	s.Verified()
}
