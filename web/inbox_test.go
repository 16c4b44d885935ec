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

func TestSeveralRequestsAreDecidedTogetherEachOnItsOwnDigest(t *testing.T) {
	s := InstallTeam(t).Start()
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	plain, edited := bot.Prepare("refund", RefundOf("A", "1.00")), bot.Prepare("refund", RefundOf("B", "2.00"))
	warned := []Reply{bot.Prepare("refund", RefundOf("C\u200b", "3.00")), bot.Prepare("refund", RefundOf("D", "4.00")), bot.Prepare("refund", RefundOf("D", "5.00"))}
	mail := bot.Prepare("send_email", AMail)

	review := approver.Open("/?action=refund").Follow("Review together").Is(http.StatusOK, "Review together", "/orders/A", "U+200B", "may be a duplicate")
	Equal(t, "ticked", len(BoxValues(review, "checked")), 0)
	Equal(t, "routine", len(BoxValues(review, "data-routine")), 2)
	EditRequest(s.Person(Kim), edited, "arg.amount", "20.00")
	PressWithPicks(review, "Approve", false).Is(http.StatusConflict, "recorded for 1 of 2", "Refund 20.00 EUR", "not the one that you were shown")
	Equal(t, "status", (<-ConfirmInBackground(bot, plain)).Status, "succeeded")
	for _, r := range append(warned, edited) {
		Equal(t, "status", bot.Confirm(r).Status, "pending")
	}

	PressWithPicks(review, "Deny", false).Is(http.StatusConflict, "Refund 20.00 EUR", "not the one that you were shown")
	Equal(t, "status after a denial of its earlier plan", bot.Confirm(edited).Status, "pending")

	review = approver.Open("/review?action=refund")
	PressWithPicks(review, "Approve", false).Is(http.StatusBadRequest, "No request was selected")
	PressWithPicks(review, "Deny", true).Is(http.StatusOK, "Nothing like that is waiting")
	Equal(t, "status", bot.Confirm(warned[2]).Status, "denied")
	Equal(t, "status of the one outside the filter", bot.Confirm(mail).Status, "pending")
	Equal(t, "effects", s.Shop.Count(), 1)
}
