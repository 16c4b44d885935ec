//go:build outside

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"
)

// device is one of Chromium's virtual authenticators.
type device struct {
	browser
	id webauthn.AuthenticatorID
}

func (b browser) plugIn() device {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, webauthn.Enable, webauthn.EnableParams{})
	check(b.t, err)
	added, err := chromedp.Call(b.ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
		Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
		HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
	}})
	check(b.t, err)
	return device{b, added.AuthenticatorID}
}

func (d device) unplug() {
	d.t.Helper()
	_, err := chromedp.Call(d.ctx, webauthn.RemoveVirtualAuthenticator, webauthn.RemoveVirtualAuthenticatorParams{AuthenticatorID: d.id})
	check(d.t, err)
}

// recognises says whether the right finger is on the sensor.
func (d device) recognises(owner bool) {
	d.t.Helper()
	_, err := chromedp.Call(d.ctx, webauthn.SetUserVerified, webauthn.SetUserVerifiedParams{AuthenticatorID: d.id, IsUserVerified: owner})
	check(d.t, err)
}

func (b browser) script(source string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](source))
	check(b.t, err)
	return result
}

// click is press for what loads no page, or several.
func (b browser) click(label string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.Search(fmt.Sprintf(`//*[self::button or self::a or self::summary][normalize-space()=%q]`, label))))
}

func (b browser) acceptWithPasskey(invitation string) device {
	b.t.Helper()
	d := b.plugIn()
	b.open(invitation)
	b.press("Create a passkey")
	b.sees("Inbox")
	return d
}

// signOnly presses Approve on a request, and returns the passkey's answer in place of sending it.
func (b browser) signOnly(r reply) (answer string) {
	b.t.Helper()
	b.open(r.URL)
	b.script(`addEventListener("submit", (event) => event.preventDefault()), ""`)
	b.click("Approve")
	eventually(b.t, "the passkey has answered", func() bool {
		answer = b.script(`document.querySelector("[name=answer]").value`)
		return answer != ""
	})
	return answer
}

// sendAnswer approves today's plan of a request with that answer, whatever buttons its page has.
func (b browser) sendAnswer(r reply, answer string) {
	b.t.Helper()
	b.open(r.URL)
	value, _ := json.Marshal(answer)
	b.script(fmt.Sprintf(`{
		const form = document.querySelector("form.decide");
		form.elements.answer?.remove();
		form.append(Object.assign(document.createElement("input"), {type: "hidden", name: "answer", value: %s}));
		form.append(Object.assign(document.createElement("button"), {textContent: "Send", formAction: %q}));
	} ""`, value, r.URL+"/passkey"))
	b.press("Send")
}

// withPasskeyRule makes a refund of over 500 need two signatures.
func (s *server) withPasskeyRule() *server {
	return s.edit("approvals: 2,", "approvals: 2, passkey: true,")
}

func TestApprovalsSignedWithPasskeysRunOnceAndVerifyOffline(t *testing.T) {
	s := installTeam(t).withPasskeyRule().start()
	b, bot := newBrowser(t), s.agent(botKey)
	r := bot.prepare("refund", refundOf("A", "600.00"))

	// Kim has a password, and adds a passkey on the way to the request.
	b.accept(s.invite(kim))
	kims := b.plugIn()
	b.open(r.URL)
	b.click("Add a passkey")
	b.fill("password", password)
	b.press("Add a passkey")
	b.press("Create the passkey")
	b.sees("0 of 2 from finance")
	b.press("Approve")
	b.sees("Approved by kim@example.com with a passkey")

	// Her vote outlives the passkey.
	b.open(s.url + "/account")
	b.click("Rename or remove")
	b.press("Remove")
	b.sees("To add one, sign in again")
	kims.unplug()

	// Lee has nothing but a passkey.
	lees := b.acceptWithPasskey(s.invite(lee))
	b.open(s.url + "/account")
	b.press("Sign out")
	b.open(r.URL)
	b.press("Use a passkey")
	b.sees("1 of 2 from finance")
	lees.recognises(false) // as when an agent drives the browser
	b.click("Approve")
	b.sees("No passkey was used, so nothing was done")
	equal(t, "status", bot.confirm(r).Status, "pending")
	lees.recognises(true)
	b.fill("reason", "The parcel was broken.")
	b.press("Approve")
	b.sees("The parcel was broken.")
	s.confirmTwentyTimes(r)
	equal(t, "effects", s.shop.count(), 1)

	export, err := s.command("export").Output()
	check(t, err)
	s.write("export", string(export))
	s.write("receipt", s.person(raj).open(r.URL+"/receipt").is(http.StatusOK).source)
	s.write("key", s.stranger().open("/checkpoint/key").source)
	s.kill()
	for _, file := range []string{"export", "receipt"} {
		out, err := s.run("verify", file, "--key", "key")
		contains(t, out, "Passkey signatures  2\n")
		check(t, err)
	}
}

func TestAnAssertionCountsOnceAndOnlyForItsOwnRequestAndPlan(t *testing.T) {
	s := installTeam(t).withPasskeyRule().start()
	b, bot := newBrowser(t), s.agent(botKey)
	b.acceptWithPasskey(s.invite(lee))
	meant, other := bot.prepare("refund", refundOf("A", "600.00")), bot.prepare("refund", refundOf("B", "700.00"))

	answer := b.signOnly(meant)
	b.sendAnswer(other, answer)
	b.sees("made for something else")
	b.sees("0 of 2 from finance")
	b.sendAnswer(meant, answer)
	b.sees("1 of 2 from finance") // so the answer was a good one
	b.sendAnswer(meant, answer)
	b.sees("has already been used")
	s.restart()
	b.sendAnswer(meant, answer)
	b.sees("has already been used")

	answer = b.signOnly(other)
	b.open(other.URL + "/edit")
	b.do(chromedp.SetValue(chromedp.CSS(`[name="arg.amount"]`), "900.00"))
	b.press("Save")
	b.sendAnswer(other, answer)
	b.sees("an earlier version of it")
	b.sees("0 of 2 from finance")
	equal(t, "effects", s.shop.count(), 0)
}

func TestASignatureDoesNotMakeItsSignerEligible(t *testing.T) {
	s := installTeam(t).withPasskeyRule().start()
	b, bot := newBrowser(t), s.agent(botKey)
	b.acceptWithPasskey(s.invite(ana)) // the requester, who may see it but not approve it
	r := bot.prepare("refund", refundOf("A", "600.00"))
	b.open(r.URL)
	b.script(fmt.Sprintf(`{
		const form = document.querySelector("form.decide"), button = Object.assign(document.createElement("button"), {textContent: "Sign", formAction: %q});
		button.dataset.passkey = %q;
		form.append(button, Object.assign(document.createElement("input"), {type: "hidden", name: "answer"}));
		import("/static/passkey.js").then(() => button.click());
	} ""`, r.URL+"/passkey", "/r/"+r.ID+"/passkey/options"))
	b.sees("Your decision was not recorded. The agent acts for you")
	lacks(t, bot.confirm(r).text, "decisions")
}

func TestEveryPageWaitsForWhatAnApproverIsDoing(t *testing.T) {
	s := installTeam(t).withPasskeyRule().start()
	b, bot, colleague := newBrowser(t), s.agent(botKey), s.person(kim)
	phone := b.acceptWithPasskey(s.invite(lee))
	const changed = "This request has changed"

	r := bot.prepare("refund", refundOf("A", "600.00"))
	b.open(r.URL)
	b.fill("reason", "This order is a fraud.")
	colleague.edit(r, "arg.amount", "700.00")
	b.sees(changed)
	b.look("changed-meanwhile")
	b.press("Deny")
	b.sees("not the one that you were shown")
	b.press("Deny")
	contains(t, bot.confirm(r).text, "This order is a fraud.")

	r = bot.prepare("refund", refundOf("B", "600.00"))
	b.open(r.URL)
	_, err := chromedp.Call(b.ctx, webauthn.SetAutomaticPresenceSimulation, webauthn.SetAutomaticPresenceSimulationParams{AuthenticatorID: phone.id})
	check(t, err)
	b.click("Approve") // and the prompt stays open
	colleague.edit(r, "arg.amount", "700.00")
	b.sees(changed)
}

// The provider is on 127.0.0.1 and Assent on localhost, so cookies and policies are those of two sites.
func TestEveryPageOfSigningInFitsItsScreen(t *testing.T) {
	c := installCompany(t)
	c.withPasskeyRule().start()
	b, r := newBrowser(t), c.agent(botKey).prepare("refund", refundOf("A-1042", "1240.00"))
	phone := b.plugIn()
	throughProvider := func(e employee, arrival string) {
		c.provider.QueueUser(e)
		b.click("Continue with Acme")
		b.sees(arrival)
	}
	b.open(c.invite(lee))
	b.look("invitation-ways")
	b.open(r.URL)
	b.look("login-ways")
	throughProvider(staff(eva, "cooks"), "none of your groups")
	b.look("login-refused")
	throughProvider(staff(eva, "payments"), "Approving this takes a passkey")
	b.look("passkey-missing")

	b.click("Add a passkey")
	b.sees("To add one, sign in again")
	b.look("account-provider")
	throughProvider(staff(eva, "payments").with("auth_time", time.Now().Add(5*time.Minute).Unix()), "Create the passkey")
	b.look("passkey-new")
	b.press("Create the passkey")
	phone.recognises(false)
	b.click("Approve")
	b.sees("No passkey was used")
	b.look("passkey-declined")
	phone.recognises(true)
	b.press("Approve")
	b.sees("Approved by eva@example.com with a passkey")
	b.look("passkey-approved")

	b.open(c.url + "/account")
	b.press("Add another passkey")
	b.click("Create the passkey")
	b.sees("This device already has a passkey")
	phone.unplug()
	b.plugIn()
	b.do(chromedp.SetValue(chromedp.CSS("[name=name]"), "Security key"))
	b.press("Create the passkey")
	b.click("Rename or remove")
	b.do(chromedp.SetValue(chromedp.CSS("[name=name]"), "Phone"))
	b.press("Rename")
	b.sees("Phone")
	b.sees("Security key")
	b.click("Rename or remove")
	b.look("account-passkeys")
	b.open(c.invite(eva))
	b.look("invitation-again")
}

func TestEveryPageOnTheWayToTheProviderFitsItsScreenAndNeedsNoScript(t *testing.T) {
	c := installCompany(t)
	c.edit("  oidc:", "  passwords: false\n  oidc:").start()
	b := newBrowser(t)
	scripts := func(on bool) {
		_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !on})
		check(t, err)
	}
	b.open(c.url)
	b.look("login-no-passwords")

	// A browser stays on this page only if it ignores Refresh, which a copy does not have.
	departure, _ := json.Marshal(c.stranger().open("/login").press("Continue with Acme").source)
	b.script(fmt.Sprintf(`document.documentElement.innerHTML = %s`, departure))
	b.sees("Continue to Acme")
	b.look("departure")

	scripts(false)
	b.open(c.url)
	c.provider.QueueUser(staff(eva, "payments"))
	b.click("Continue with Acme")
	b.sees("Signing in")
	scripts(true) // for axe; those of the page stay unloaded
	b.look("arrival")
	b.press("Continue")
	b.sees("Inbox")
}
