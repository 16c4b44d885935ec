//go:build outside

package main

import (
	"fmt"
	"testing"
)

func TestMailpitGetsANotificationWhoseLinkLeadsToTheDecision(t *testing.T) {
	s := installTeam(t)
	smtp := s.useMailpit()
	s.notify("mail", "type: email, connector: mail, groups: [legal], "+quickly).start()
	r := s.agent(botKey).prepare("refund", refundOf("Größe-7", "12.50"))
	eventually(t, "the mail has arrived", func() bool { return smtp.count() == 1 })
	var mail struct {
		To            []struct{ Address string }
		Subject, Text string
	}
	check(t, smtp.get("message/latest", &mail))
	contains(t, fmt.Sprint(mail), "[{joe@example.com}] Approval needed: Refund 12.50 EUR for order Größe-7", "\n"+r.URL+"\r\n")
	s.person(joe).approve(r)
}

func TestEveryPageWithFailedDeliveriesFitsItsScreen(t *testing.T) {
	s := install(t)
	r, b := s.withFailures(), newBrowser(t)
	b.accept(s.invite(ana))
	b.open(r.URL)
	b.sees("Not everybody was told")
	b.look("undelivered")
}
