package main

import (
	"net/http"
	"slices"
	"testing"

	"golang.org/x/net/html"
)

// picks returns the boxes of a review that have an attribute, such as checked.
func (pg page) picks(attribute string) (values []string) {
	for _, box := range find(pg.root, "input") {
		if attr(box, "name") == "pick" && slices.ContainsFunc(box.Attr, func(a html.Attribute) bool { return a.Key == attribute }) {
			values = append(values, attr(box, "value"))
		}
	}
	return values
}

// pressFor presses a review's button for all of its requests, or for those that the Select button ticks.
func (pg page) pressFor(button string, all bool) page {
	pg.t.Helper()
	action, values := pg.form(button)
	values["pick"] = pg.picks("data-routine")
	if all {
		values["pick"] = pg.picks("value")
	}
	return pg.send(http.MethodPost, action, values)
}

func TestTheInboxShowsWhatAPersonMayDecideAndFiltersIt(t *testing.T) {
	s := installTeam(t).start()
	bot, member := s.agent(botKey), s.person(lee)
	large := bot.prepare("refund", refundOf("A", "600.00"))
	small := bot.prepare("refund", refundOf("A", "6.00"))
	s.agent(otherKey).prepare("send_email", aMail)

	member.open("/").is(http.StatusOK, "Inbox 3", "600.00", "6.00", "Your refund")
	s.person(ana).open("/").is(http.StatusOK, "Inbox 2", "for somebody else to approve")
	outsider := s.person(joe)
	lacks(t, outsider.open("/").is(http.StatusOK, "Inbox 2").source, "600.00")
	lacks(t, outsider.open(small.URL).is(http.StatusOK, "may be a duplicate", "for other approvers").source, "600.00")
	member.approve(large)
	member.open("/").is(http.StatusOK, "Inbox 2", "you have approved")

	lacks(t, member.open("/?agent=other-bot").is(http.StatusOK, "Your refund").source, "EUR")
	lacks(t, member.open("/?action=refund").is(http.StatusOK, "600.00", "6.00").source, "Your refund")
	member.open("/?action=refund&agent=other-bot").is(http.StatusOK, "Nothing like that")
}

func TestSeveralRequestsAreDecidedTogetherEachOnItsOwnDigest(t *testing.T) {
	s := installTeam(t).start()
	bot, approver := s.agent(botKey), s.person(lee)
	plain, edited := bot.prepare("refund", refundOf("A", "1.00")), bot.prepare("refund", refundOf("B", "2.00"))
	warned := []reply{bot.prepare("refund", refundOf("C\u200b", "3.00")), bot.prepare("refund", refundOf("D", "4.00")), bot.prepare("refund", refundOf("D", "5.00"))}
	mail := bot.prepare("send_email", aMail)

	review := approver.open("/?action=refund").follow("Review together").is(http.StatusOK, "Review together", "/orders/A", "U+200B", "may be a duplicate")
	equal(t, "ticked", len(review.picks("checked")), 0)
	equal(t, "routine", len(review.picks("data-routine")), 2)
	s.person(kim).edit(edited, "arg.amount", "20.00")
	review.pressFor("Approve", false).is(http.StatusConflict, "recorded for 1 of 2", "Refund 20.00 EUR", "not the one that you were shown")
	equal(t, "status", (<-bot.confirmInBackground(plain)).Status, "succeeded")
	for _, r := range append(warned, edited) {
		equal(t, "status", bot.confirm(r).Status, "pending")
	}

	review.pressFor("Deny", false).is(http.StatusConflict, "Refund 20.00 EUR", "not the one that you were shown")
	equal(t, "status after a denial of its earlier plan", bot.confirm(edited).Status, "pending")

	review = approver.open("/review?action=refund")
	review.pressFor("Approve", false).is(http.StatusBadRequest, "No request was selected")
	review.pressFor("Deny", true).is(http.StatusOK, "Nothing like that is waiting")
	equal(t, "status", bot.confirm(warned[2]).Status, "denied")
	equal(t, "status of the one outside the filter", bot.confirm(mail).Status, "pending")
	equal(t, "effects", s.shop.count(), 1)
}
