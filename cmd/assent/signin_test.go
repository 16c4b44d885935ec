package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

const eva, tom = "eva@example.com", "tom@example.com" // only the provider knows them

func TestPeopleFromTheProviderApproveWithTheRolesOfTheirGroups(t *testing.T) {
	c := installCompany(t)
	c.edit("approvals: 2", "approvals: 3").start() // more than the config lists, the requester aside
	bot := c.agent(botKey)
	r := bot.prepare("refund", refundOf("A", "600.00"))

	login := c.stranger().open(r.URL)
	asked := login.leave().Query()
	equal(t, "PKCE", asked.Get("code_challenge_method"), "S256")
	equal(t, "scope", asked.Get("scope"), "openid email profile groups")
	request := c.through(login, staff("Eva@Example.com", "payments", "cooks"))
	equal(t, "page after signing in", request.url.String(), r.URL)
	request.press("Approve").is(http.StatusOK, "1 of 3 from finance", "signed in by single sign-on")

	auditor := c.signIn(staff(tom, "audit").inUserInfo("email", "email_verified", "groups"))
	auditor.submit(request, "Approve").is(http.StatusForbidden)
	auditor.open("/log").is(http.StatusOK, "eva@example.com signed in by single sign-on", "linked to the account id-tom@example.com", "at the provider: cooks, payments")
	export, err := c.run("export")
	check(t, err)
	contains(t, export, "payments: {groups: [finance], roles: [approver]}", "client_secret: #")

	both := c.signIn(staff(joe).with("groups", "payments").with("email_verified", "true"))
	both.open("/account").is(http.StatusOK, "Groups: finance, legal")
	both.approve(r)
	c.person(lee).approve(r)
	equal(t, "status", (<-bot.confirmInBackground(r)).Status, "succeeded")
	equal(t, "effects", c.shop.count(), 1)
}

// Unlike mockoidc, zitadel's provider has a sign-in form, and writes its ID token's claims itself.
func TestSigningInAtAProviderWithItsOwnForm(t *testing.T) {
	s := installTeam(t).edit("  kim@example.com: {roles: [approver], groups: [finance]}\n", "")
	s.edit("\npeople:\n", fmt.Sprintf(signInConfig, newIDP(t, s.url+"/mcp").url)).edit("  oidc:", "  passwords: false\n  oidc:").start()
	through := func(pg page, email string) page {
		arrival := pg.open(pg.leave().String()).press("Login", "username", email, "password", password)
		return arrival.press("Continue")
	}
	r := s.agent(botKey).prepare("refund", refundOf("A", "600.00"))
	login := s.stranger().open(r.URL)
	equal(t, "ways to sign in", login.texts("button"), "Continue with Acme|Use a passkey")
	through(login, eve).refused(http.StatusForbidden, "none of your groups")
	voted := through(login, kim).press("Approve").is(http.StatusOK, "1 of 2 from finance")
	through(voted.open("/account"), kim).is(http.StatusOK, "Create the passkey")
}

func TestASignInThatTheProviderDoesNotVouchForIsRefused(t *testing.T) {
	c := installCompany(t)
	c.start()
	good := staff(eva, "payments")
	c.signIn(good, "state", "other").refused(http.StatusForbidden, "not the last one started in this browser")

	another := staff(eva, "payments").inUserInfo("groups")
	another.info["sub"] = "somebody else"
	for cause, pg := range map[string]page{
		"nonce of another sign-in": c.signIn(good, "nonce", "other"),
		"401 invalid_grant":        c.signIn(good, "code_challenge", "other"),
		"expected audience":        c.signIn(good.with("aud", "other")),
		"issued to another client": c.signIn(good.with("azp", "other")),
		"a different provider":     c.signIn(good.with("iss", "https://other.example.com")),
		"token is expired":         c.signIn(good.with("exp", 1)),
		"about somebody else":      c.signIn(another),
		"neither a name nor":       c.signIn(good.with("groups", 7)),
	} {
		pg.refused(http.StatusServiceUnavailable, "could not be verified")
		eventually(t, "the log has "+cause, func() bool { return strings.Contains(c.log.String(), cause) })
	}
	c.signIn(staff(eva, "cooks", "lawyers")).refused(http.StatusForbidden, "none of your groups there has a role")
	c.signIn(staff("\u212aim@example.com")).refused(http.StatusForbidden, "no plain email address")

	// A reply works only in the browser that asked for it, and opening it does nothing yet.
	login := c.stranger().open("/login")
	c.provider.QueueUser(good)
	arrival := login.open(login.leave().String())
	arrival.refused(http.StatusOK)
	c.stranger().submit(arrival, "Continue").refused(http.StatusForbidden)
	arrival.press("Continue").is(http.StatusOK, "Inbox")

	login = c.stranger().open("/login")
	declined := url.Values{"state": {login.leave().Query().Get("state")}, "error": {"access_denied"}}
	login.open("/login/oidc/callback?"+declined.Encode()).press("Continue").refused(http.StatusForbidden, "access_denied")

	c.edit("client_secret: ${SHOP_TOKEN}", "client_secret: wrong-${SHOP_TOKEN}").restart() // which the provider echoes
	c.signIn(good).refused(http.StatusServiceUnavailable)
}

func TestAnAddressCannotBeTakenOverAtTheProvider(t *testing.T) {
	c := installCompany(t)
	c.start()
	silent, unverified := staff(lee).with("email_verified", nil), staff(lee).with("email_verified", false)
	ofAnother := staff(lee).inUserInfo("email_verified")
	ofAnother.info["email"] = eva
	for _, e := range []employee{silent, unverified, ofAnother} {
		c.signIn(e).refused(http.StatusForbidden, "did not say that lee@example.com is verified")
	}
	c.edit("name: Acme", "name: Acme\n    trust_email: true").restart()
	c.signIn(unverified).refused(http.StatusForbidden, "is verified")
	first := c.signIn(silent).is(http.StatusOK, "Inbox")

	successor := staff(lee).with("sub", "a new hire")
	c.signIn(successor).refused(http.StatusForbidden, "belongs to another of its accounts")
	c.signIn(staff(lee, "payments").with("email", eva)).refused(http.StatusForbidden, "not the address that you had")

	invitation := c.invite(lee)
	c.through(c.stranger().open(invitation), staff(eva, "payments")).refused(http.StatusForbidden, "the invitation is for lee@example.com")
	c.through(c.stranger().open(invitation), successor).is(http.StatusOK, "Inbox")
	c.stranger().open(invitation).is(http.StatusNotFound)
	first.refused(http.StatusOK)
	c.signIn(staff(lee)).refused(http.StatusForbidden, "belongs to another of its accounts")

	// An invitation also follows a change of address, and by itself grants nothing.
	old := c.signIn(staff(eva, "payments"))
	invited := c.stranger().open(c.invite(tom))
	equal(t, "buttons", invited.texts("button"), "Continue with Acme")
	invited.send(http.MethodPost, invited.url.Path, url.Values{"password": {password}}).refused(http.StatusForbidden)
	c.through(invited, staff(tom)).refused(http.StatusForbidden, "none of your groups")
	c.through(invited, staff(eva, "payments").with("email", tom)).open("/account").is(http.StatusOK, tom)
	old.refused(http.StatusOK)
}

func TestLosingAGroupTakesAwaySessionsAndVotes(t *testing.T) {
	for name, lose := range map[string]func(*company){
		"at the provider": func(c *company) { c.signIn(staff(eva)).refused(http.StatusForbidden, "none of your groups") },
		"in the config":   func(c *company) { c.edit("payments:", "treasury:").restart() },
	} {
		t.Run(name, func(t *testing.T) {
			c := installCompany(t)
			r := c.start().agent(botKey).prepare("refund", refundOf("A", "600.00"))
			inbox := c.signIn(staff(eva, "payments"))
			inbox.approve(r)
			c.person(lee).approve(r)
			lose(c)
			inbox.refused(http.StatusOK)
			equal(t, "status", c.agent(botKey).confirm(r).Status, "stale")
			equal(t, "effects", c.shop.count(), 0)
		})
	}
}

func TestAFirstPasskeyNeedsTheProviderToHaveAskedJustNow(t *testing.T) {
	c := installCompany(t)
	c.start()
	e, now := staff(eva, "payments"), time.Now()
	account := c.signIn(e).open("/account")
	asked := account.leave().Query()
	equal(t, "prompt and max_age", asked.Get("prompt")+" "+asked.Get("max_age"), "login 0")

	c.through(account, e).is(http.StatusForbidden, "did not confirm that you signed in just now")
	c.through(account, e.with("auth_time", now.Add(-time.Minute).Unix())).is(http.StatusForbidden, "did not confirm")
	later := now.Add(5 * time.Minute).Unix() // however slow the test
	c.through(account, staff(tom, "payments").with("auth_time", later)).is(http.StatusForbidden, "as somebody other")
	c.through(account, e.with("auth_time", later).with("sub", "other")).is(http.StatusForbidden, "another of its accounts")
	c.through(account, e.with("auth_time", later)).is(http.StatusOK, "Create the passkey")
}

func TestAProviderThatIsDownStopsNothingElse(t *testing.T) {
	c := installCompany(t)
	c.down.Store(true)
	bot := c.start().agent(botKey)
	c.stranger().open("/login").press("Continue with Acme").is(http.StatusServiceUnavailable, "Acme could not be reached")
	r := bot.prepare("send_email", aMail)
	c.person(lee).approve(r)
	equal(t, "status", (<-bot.confirmInBackground(r)).Status, "succeeded")
	c.down.Store(false)
	c.signIn(staff(eva, "payments")).is(http.StatusOK, "Inbox")
}

func TestAPasswordEndsWithItsOwnersEntryUnderPeople(t *testing.T) {
	c := installCompany(t)
	c.start()
	signedIn := c.person(kim).open("/")
	c.signIn(staff(kim, "payments")) // which still gives her a role
	c.edit("kim@example.com", "new@example.com").restart()
	signedIn.refused(http.StatusOK)
	c.stranger().open("/login").press("Sign in", "email", kim, "password", password).refused(http.StatusUnauthorized, "do not match")
}

func TestTurningPasswordsOffEndsThemAndTheirSessions(t *testing.T) {
	s := running(t)
	signedIn, login, invitation := s.person(lee).open("/"), s.stranger().open("/login"), s.stranger().open(s.invite(ana))
	s.edit("\npeople:\n", "\nsign_in: {passwords: false}\npeople:\n").restart()
	signedIn.refused(http.StatusOK)
	login.press("Sign in", "email", lee, "password", password).refused(http.StatusForbidden, "Passwords are turned off")
	invitation.press("Set password and sign in", "password", password).refused(http.StatusForbidden)
	equal(t, "ways to sign in", login.open("/login").texts("button"), "Use a passkey")
	equal(t, "ways to accept", login.open(invitation.url.Path).texts("button"), "Create a passkey")
}

func TestOnlyServeAndCheckNeedTheProvidersSecretAndNobodyNeedBeListed(t *testing.T) {
	c := installCompany(t)
	c.down.Store(true)
	config := c.read("assent.yaml")
	c.edit(config[strings.Index(config, "people:"):strings.Index(config, "agents:")], "")
	out, err := c.run("check")
	check(t, err)
	contains(t, out, "Approvers: the provider's group payments")
	c.start().kill()

	out, _ = c.edit("client_secret: ${SHOP_TOKEN}", "client_secret: ${UNSET}").run("check")
	contains(t, out, "sign_in.oidc.client_secret", "UNSET is empty or not set")
	contains(t, c.invite(eva), "/invite/")
	out, _ = c.run("invite", "eva")
	contains(t, out, "not a plain email address")
	out, _ = c.edit("payments: {roles: [approver]", "payments: {roles: [admin]").run("invite", eva)
	contains(t, out, "nobody could approve anything")
}

func TestMistakesInSignInAreNamed(t *testing.T) {
	c := installCompany(t)
	original := c.read("assent.yaml")
	for _, m := range [][3]string{
		{c.provider.Issuer(), "http://login.example.com", "plain http works only on this machine"},
		{c.provider.Issuer(), c.provider.DiscoveryEndpoint(), "keep only what comes before"},
		{"client_id: assent", "", c.url + "/login/oidc/callback"},
		{"audit: {roles: [auditor]}", "audit: {roles: [boss]}", `sign_in.oidc.groups.audit.roles.1: there is no role "boss"`},
		{"{groups: [legal]}", "{}", "say what this group grants"},
		{"name: Acme", "scopes: [email groups]", "one scope in each item"},
		{"name: Acme", "forget_after: 1h", "at least recheck_after"},
		{"  oidc:", "  password: false\n  oidc:", "the keys here are oidc, passwords"},
	} {
		c.write("assent.yaml", original)
		out, err := c.edit(m[0], m[1]).run("check")
		equal(t, "check fails", err != nil, true)
		contains(t, out, m[2])
	}
	c.write("assent.yaml", "url: http://127.0.0.1:8470\nsign_in: {passwords: false}\npeople: {ana@example.com: {roles: [approver]}}")
	out, _ := c.run("check")
	contains(t, out, "nobody could sign in")
}
