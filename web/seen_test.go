package web_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestAnApprovalFromAPageThatLackedADuplicateIsAskedAgain(t *testing.T) {
	s := Running(t)
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	mail := func(subject string) string { return strings.Replace(AMail, "Your refund", subject, 1) }
	open := func(subject string) (Reply, Page) {
		r := bot.Prepare("send_email", mail(subject))
		return r, approver.Open(r.ApprovalURL)
	}
	r, page := open("First")
	_, toDeny := open("Second")
	_, withoutField := open("Third")
	version := approver.Open(r.ApprovalURL + "/version").Source
	Perform(bot, s.Person(Ana), "send_email", mail("Reworded"))
	Differs(t, "the version that an open page asks for", approver.Open(r.ApprovalURL+"/version").Source, version)

	page.Press("Approve", "seen", "damaged").Is(http.StatusConflict)
	again := page.Press("Approve", "reason", "Ada asked twice.").Is(http.StatusConflict, "not recorded", "may be a duplicate has run", "Reworded")
	Equal(t, "the reason", again.Texts("textarea"), "Ada asked twice.")
	Equal(t, "status", bot.Confirm(r).Status, "pending")
	again.Press("Approve").Is(http.StatusOK, "Approved by")

	toDeny.Press("Deny").Is(http.StatusOK, "denied it")

	action, values := withoutField.Form("Approve")
	values.Del("seen")
	approver.Send(http.MethodPost, action, values).Is(http.StatusOK, "Approved by")
}
