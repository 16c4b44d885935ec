//go:build outside

package e2e

import (
	"fmt"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestMailpitGetsANotificationWhoseLinkLeadsToTheDecision(t *testing.T) {
	s := InstallTeam(t)
	smtp := useMailpit(s)
	AddChannel(s, "mail", "type: email, connector: mail, groups: [legal], "+NoDigestDelay).Start()
	r := s.Agent(BotKey).Prepare("refund", RefundOf("Größe-7", "12.50"))
	Eventually(t, "the mail has arrived", func() bool { return smtp.count() == 1 })
	var mail struct {
		To            []struct{ Address string }
		Subject, Text string
	}
	Check(t, smtp.get("message/latest", &mail))
	Contains(t, fmt.Sprint(mail), "[{joe@example.com}] Approval needed: Refund 12.50 EUR for order Größe-7", "\n"+r.ApprovalURL+"\r\n")
	s.Person(Joe).Approve(r)
}

func TestEveryPageWithFailedDeliveriesFitsItsScreen(t *testing.T) {
	s := Install(t)
	r, b := WithFailedDeliveries(s), newBrowser(t)
	b.useSession(s.Person(Ana))
	b.open(r.ApprovalURL)
	b.sees("Not everybody was told")
	b.look("undelivered")
	b.open(s.URL + "/log/notifications")
	b.sees("Still being tried")
	b.look("failed-notifications")
}
