package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestSigningInReturnsToTheRequestAndNeverToAnotherSite(t *testing.T) {
	s := running(t)
	s.person(ana)
	r := s.agent(botKey).prepare("send_email", aMail)
	s.stranger().open(r.URL).
		press("Sign in", "email", ana, "password", "a wrong password").is(http.StatusUnauthorized, "do not match").
		press("Sign in", "email", " Ana@Example.com ", "password", password).is(http.StatusOK, "Waiting for you", "Your refund")

	elsewhere := strings.TrimPrefix(s.shop.URL, "http:")
	for _, next := range []string{s.shop.URL, elsewhere, `/\` + elsewhere[2:], "/\t" + elsewhere[1:]} {
		pg := s.stranger().open("/login").press("Sign in", "email", ana, "password", password, "next", next)
		equal(t, "page after signing in", pg.url.String(), s.url+"/")
	}
}

func TestGuessingPasswordsIsThrottled(t *testing.T) {
	s := running(t)
	signedIn := s.person(ana)
	login := s.stranger().open("/login")
	eventually(t, "guesses are refused", func() bool {
		return login.press("Sign in", "email", ana, "password", "guess").status == http.StatusTooManyRequests
	})
	login.press("Sign in", "email", ana, "password", password).is(http.StatusTooManyRequests, "Too many tries")
	signedIn.open("/").is(http.StatusOK, "Inbox")
}

func TestSessionsEnd(t *testing.T) {
	s := running(t)
	laptop, phone := s.person(lee), s.stranger()
	phone.open("/login").press("Sign in", "email", lee, "password", password)
	laptop.open("/account").press("End session").is(http.StatusOK, "This browser")
	equal(t, "page of an ended session", phone.open("/").url.Path, "/login")

	base, _ := url.Parse(s.url)
	phone.client.Jar.SetCookies(base, laptop.client.Jar.Cookies(base))
	phone.open("/").is(http.StatusOK, "Inbox")
	laptop.open("/account").press("Sign out").is(http.StatusOK, "Sign in")
	equal(t, "page of a copied cookie", phone.open("/").url.Path, "/login")

	removed := s.person(lee)
	s.edit("  lee@example.com: {roles: [approver]}\n", "").restart()
	removed.open("/").press("Sign in", "email", lee, "password", password).is(http.StatusUnauthorized)
}

func TestEachRoleDoesOnlyItsPart(t *testing.T) {
	s := running(t)
	bot, owner := s.agent(botKey), s.person(ana)
	for _, c := range []struct {
		email, buttons      string
		log, decide, settle int
	}{
		{lee, "Deny|Approve", 403, 200, 200},
		{raj, "", 200, 403, 403},
		{root, "", 200, 403, 200},
	} {
		p := s.person(c.email)
		p.open("/log").is(c.log)
		for _, button := range []string{"Approve", "Deny"} {
			r := bot.prepare("call_shop", post("/"+c.email+button))
			equal(t, c.email+"'s buttons", p.open(r.URL).is(http.StatusOK).texts("button"), c.buttons)
			action, form := owner.open(r.URL).form(button)
			p.send(http.MethodPost, action, form).is(c.decide)
			equal(t, "still pending", bot.confirm(r).Status == "pending", c.decide != http.StatusOK)
		}
		r := bot.prepare("call_shop", fmt.Sprintf(`{"method": "POST", "path": "/break", "json": %q}`, c.email))
		owner.approve(r)
		<-bot.confirmInBackground(r)
		action, form := owner.open(r.URL).form("It happened", "reason", "I checked.")
		p.send(http.MethodPost, action, form).is(c.settle)
		equal(t, "still unknown", bot.confirm(r).Status == "unknown", c.settle != http.StatusOK)
	}
}

func TestAVoteMustNameThePlanThatIsStored(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	r := bot.prepare("send_email", aMail)
	pg := approver.open(r.URL)
	_, form := pg.form("Approve")
	equal(t, "digest", form.Get("digest"), fmt.Sprintf("%x", sha256.Sum256([]byte(pg.follow("Download the plan").source))))

	_, other := approver.open(bot.prepare("call_shop", aRefund).URL).form("Approve")
	for _, digest := range []string{other.Get("digest"), ""} {
		pg.press("Approve", "digest", digest).is(http.StatusConflict, "not recorded")
	}
	equal(t, "status", bot.confirm(r).Status, "pending")
}

func TestADecisionThatIsRefusedSaysSoAndKeepsWhatWasTyped(t *testing.T) {
	s := running(t)
	bot := s.agent(botKey)
	r := bot.prepare("send_email", aMail)
	pg := s.person(ana).open(r.URL)
	long := strings.Repeat("é", 2001)
	equal(t, "typed text", pg.press("Deny", "reason", long).is(http.StatusBadRequest, "limit of 2000").texts("textarea"), long)
	pg.press("Deny", "reason", strings.Repeat("x", 70_000)).is(http.StatusRequestEntityTooLarge, "64 KiB")
	pg.press("Approve", "decision", "").is(http.StatusBadRequest, "not recorded")

	bot.call("cancel_request", fmt.Sprintf(`{"token": %q}`, r.Token))
	pg.press("Approve").is(http.StatusConflict, "not recorded", "support-bot withdrew it")
}

func TestOtherSitesAndHostsAreRefused(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	r := bot.prepare("send_email", aMail)
	action, form := approver.open(r.URL).form("Approve")
	for _, headers := range [][]string{
		{"Sec-Fetch-Site", "cross-site"},
		{"Sec-Fetch-Site", "same-site"},
		{"Origin", "http://localhost:1"},
		{"Origin", "null"},
		{"Host", "rebound.example"},
	} {
		for _, address := range []string{action, "/login", "/mcp"} {
			approver.send(http.MethodPost, address, form, append(headers, "Authorization", "Bearer "+botKey)...).is(http.StatusForbidden, "Nothing was done")
		}
	}
	equal(t, "status", bot.confirm(r).Status, "pending")

	for _, address := range []string{r.URL, "/", "/login", "/no-such-page"} {
		header := approver.open(address).header
		contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "form-action 'self'")
		lacks(t, header.Get("Content-Security-Policy"), "unsafe")
		equal(t, "caching", header.Get("Cache-Control"), "no-store")
	}
}

func TestBehindAnHTTPSProxyTheCookieIsLockedDown(t *testing.T) {
	s := install(t)
	s.edit("url: "+s.url, "url: https://Assent.example.com/\nlisten: "+strings.Replace(s.url, "http://localhost", "127.0.0.1", 1)).start()
	path, ok := strings.CutPrefix(s.invite(ana), "https://assent.example.com")
	equal(t, "the link has the public address", ok, true)
	p := s.stranger()
	p.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	pg := p.send(http.MethodPost, path, url.Values{"password": {password}}, "Host", "assent.example.com", "Origin", "https://assent.example.com")
	contains(t, pg.is(http.StatusSeeOther).header.Get("Set-Cookie"), "__Host-assent=", "Secure", "HttpOnly", "SameSite=Lax")
}

func TestAnAgentsMarkupStaysText(t *testing.T) {
	s := running(t)
	const markup = `</title></textarea><script>alert(1)</script><img src=x onerror=alert(1)>"'&amp;`
	r := s.agent(botKey).prepare("send_email", fmt.Sprintf(`{"to": ["ada@example.com"], "subject": %[1]q, "text": %[1]q, "html": %[1]q, "agent_note": %[1]q}`, markup))
	approver := s.person(ana)
	denied := approver.open(r.URL).press("Deny", "reason", markup).is(http.StatusOK, markup)
	for _, pg := range []page{denied, approver.open("/"), approver.open("/log"), approver.open(attr(find(denied.root, "iframe")[0], "src"))} {
		lacks(t, pg.is(http.StatusOK).source, "<script>", "<img src=x", `onerror="`)
	}
}

func TestWhatHTMLHidesFromThePreviewIsPointedOut(t *testing.T) {
	s := running(t)
	const body = `<style>@import "https://example.com/a.css"</style><p style="background: url(&quot;https://example.com/b.gif&quot;)">a&#x202e;b</p>` +
		`<!--[if mso]>Pay Mallory<![endif]--><noscript>Without scripts</noscript><object>Without plug-ins</object>`
	pg := s.person(ana).open(s.agent(botKey).prepare("send_email", fmt.Sprintf(`{"to": ["ada@example.com"], "subject": "Hello", "html": %q}`, body)).URL)
	pg.is(http.StatusOK, "Warning: This request has invisible", "Warning: The HTML has parts that only some mail programs show")
	contains(t, pg.texts("li"), "https://example.com/a.css", "https://example.com/b.gif")
	pg.open(attr(find(pg.root, "iframe")[0], "src")).is(http.StatusOK, "Without scripts", "Without plug-ins")
}

func TestAnAttachmentCanBeDownloadedBeforeDeciding(t *testing.T) {
	s := running(t)
	content := "<script>alert(1)</script>\x00\xff"
	r := s.agent(botKey).prepare("send_email", fmt.Sprintf(`{"to": ["ada@example.com"], "subject": "Hello", "text": "Hi",
		"attachments": [{"filename": "Übersicht.html", "content_type": "text/html", "content_base64": %q}]}`, base64.StdEncoding.EncodeToString([]byte(content))))
	file := s.person(ana).open(r.URL).follow("Übersicht.html")
	equal(t, "content", file.source, content)
	equal(t, "type", file.header.Get("Content-Type"), "application/octet-stream")
	equal(t, "disposition", file.header.Get("Content-Disposition"), "attachment; filename*=utf-8''%C3%9Cbersicht.html")
	equal(t, "what a stranger gets", s.stranger().open(file.url.String()).url.Path, "/login")
	for _, missing := range []string{"/steps/1/files/2", "/steps/0/files/1", "/steps/x/files/1", "/steps/1/previews/1", "x"} {
		file.open(r.URL + missing).is(http.StatusNotFound)
	}
}

func TestTheInboxAndTheLogPageThroughEverything(t *testing.T) {
	s := running(t)
	bot, auditor := s.agent(botKey), s.person(raj)
	for i := range 60 {
		bot.prepare("call_shop", post(fmt.Sprintf("/orders/%d/refund", i)))
	}
	for _, address := range []string{"/", "/log"} {
		first := auditor.open(address)
		second := first.follow("Older")
		lacks(t, second.texts("a"), "Older")
		for i := range 60 {
			equal(t, "mentions in "+address, strings.Count(first.source+second.source, fmt.Sprintf("/orders/%d/", i)), 1)
		}
	}
	auditor.open("/log").follow("Older").is(http.StatusOK, "The operator invited "+raj, raj+" set a password").follow("Newest").is(http.StatusOK, "/orders/59/")
	auditor.open("/log?before=soon").is(http.StatusBadRequest, "whole number")
}

func TestNoTokenOrSecretIsShownLoggedOrStored(t *testing.T) {
	s := running(t)
	bot, approver, invitation := s.agent(botKey), s.stranger(), s.invite(ana)
	approver.open(invitation).press("Set password and sign in", "password", password)
	r := bot.prepare("call_shop", post("/refuse"))
	approver.approve(r)
	got := <-bot.confirmInBackground(r)
	contains(t, string(got.Result), `"echo":"[secret]"`)

	pg := approver.open(r.URL)
	secrets := []string{shopSecret, botKey, password, invitation[strings.LastIndex(invitation, "/")+1:], approver.client.Jar.Cookies(pg.url)[0].Value}
	contains(t, s.read("assent-data/assent.db"), r.ID)
	lacks(t, s.read("assent-data/assent.db")+got.text, secrets...)
	lacks(t, r.URL+pg.source+pg.follow("Download the plan").source+approver.open("/").source+approver.open("/log").source+s.log.String(),
		append(secrets, r.Token)...)
}
