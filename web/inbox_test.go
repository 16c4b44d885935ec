package web_test

import (
	"net/http"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestTheInboxShowsWhatAPersonMayDecideAndFiltersIt(t *testing.T) {
	s := InstallTeam(t).Start()
	bot, member := s.Agent(BotKey), s.Person(Lee)
	large := bot.Prepare("refund", RefundOf("A", "600.00"))
	small := bot.Prepare("refund", RefundOf("A", "6.00"))
	s.Agent(OtherKey).Prepare("send_email", AMail)

	member.Open("/").Is(http.StatusOK, "Inbox 3", "600.00", "6.00", "Your refund")
	s.Person(Ana).Open("/").Is(http.StatusOK, "Inbox 2", "for somebody else to approve")
	outsider := s.Person(Joe)
	Lacks(t, outsider.Open("/").Is(http.StatusOK, "Inbox 2").Source, "600.00")
	Lacks(t, outsider.Open(small.ApprovalURL).Is(http.StatusOK, "may be a duplicate", "for other approvers").Source, "600.00")
	member.Approve(large)
	member.Open("/").Is(http.StatusOK, "Inbox 2", "you have approved")

	Lacks(t, member.Open("/?agent=other-bot").Is(http.StatusOK, "Your refund").Source, "EUR")
	Lacks(t, member.Open("/?action=refund").Is(http.StatusOK, "600.00", "6.00").Source, "Your refund")
	member.Open("/?action=refund&agent=other-bot").Is(http.StatusOK, "Nothing like that")
}
