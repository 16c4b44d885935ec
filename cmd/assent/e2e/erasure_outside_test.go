//go:build outside

package e2e

import (
	"net/url"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestACustomerWhoIsErasedAtOneReplicaIsGoneAtAnother(t *testing.T) {
	a, _, _ := installReplica(t)
	admin := AddCustomerActions(a).Start().Person(Ana)
	eraseCustomer(a, admin, atReplica(admin, newReplica(a).Start()))
}

func TestEveryPageOfAnErasureFitsItsScreen(t *testing.T) {
	s := AddCustomerActions(Install(t)).Start()
	b, bot, admin := newBrowser(t), s.Agent(BotKey), s.Person(Ana)
	admin.Open(Perform(bot, admin, "call_shop", ARefund).ApprovalURL).Press("Erase for good", "reason", Customer+" <b>asked</b>")
	WorkForCustomer(bot, admin)
	bot.Prepare("credit", `{"to": "Annika <`+Customer+`>"}`)
	Perform(bot, admin, "send_email", MailWithFile(strings.Repeat("scan", 20)+".pdf", "%PDF-1.7\n\x00\x9c"))

	b.accept(s.Invite(Root))
	b.open(s.URL + "/log/erasure?q=" + url.QueryEscape(Customer))
	Lacks(t, b.shown(), "Read 0 of")
	b.look("erasure")
	b.enter("#why")
	b.secondClick(".guarded button")
	Equal(t, "erased, after Enter and the end of a double click", s.VerifyLog().Erased, 1)

	b.allowScripts(false)
	b.press("Erase all that match")
	b.allowScripts(true)
	b.sees("Erased 14 items")
	b.look("erasure-done")
	b.back()
	b.sees("Nothing that matches can be erased now")
}
