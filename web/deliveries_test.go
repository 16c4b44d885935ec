package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestFailedNotificationsAreListedUntilErasedAndCountAgainstTheirConnector(t *testing.T) {
	s := Install(t)
	r := WithFailedDeliveries(s)
	admin := s.Person(Root)
	Eventually(t, "the connector's last call is the refused mail", func() bool {
		return strings.Contains(admin.Open("/admin").Text(), "post email Last call failed")
	})
	list := admin.Open("/admin").Follow("Failed notifications").
		Is(http.StatusOK, "Still being tried (1)", "Through approvers", "No such mailbox", "Given up", "Through chat", "status 404")
	Equal(t, "rows with the summary", strings.Count(list.Text(), "Your refund"), 2)
	s.Person(Lee).Open(list.URL.Path).Is(http.StatusForbidden)

	s.Person(Ana).Open(r.ApprovalURL).Press("Deny").Press("Erase for good")
	erased := admin.Open(list.URL.Path).Is(http.StatusOK, "send_email (erased)", "The cause is not kept")
	Lacks(t, erased.Text()+admin.Open("/admin").Text(), "Your refund", "ada@example.com", "No such mailbox", "status 404")
}

func TestMailThatArrivesCountsForItsConnector(t *testing.T) {
	s := Install(t)
	UseMailServer(s, "")
	admin := AddChannel(s, "approvers", "type: email, connector: post, "+NoDigestDelay).Start().Person(Root)
	admin.Open("/admin").Is(http.StatusOK, "post email Not called yet")
	s.Agent(BotKey).Prepare("send_email", AMail)
	Eventually(t, "the connector is working", func() bool { return strings.Contains(admin.Open("/admin").Text(), "post email Working") })
	admin.Open("/log/notifications").Is(http.StatusOK, "No notification has failed")
}

func TestNotificationsThatWereGivenUpComeInPages(t *testing.T) {
	const requests = 30
	s := Install(t)
	AddWebhook(s, "gone", NewWebhookServer(t, http.StatusGone), "").Start()
	bot, auditor := s.Agent(BotKey), s.Person(Raj)
	for i := range requests {
		bot.Prepare("call_shop", PostTo(fmt.Sprintf("/orders/%02d", i)))
	}
	Eventually(t, "all are given up", func() bool { return strings.Count(s.Export(), `"type":"undelivered"`) == requests })
	first := auditor.Open("/log/notifications")
	second := first.Follow("Older")
	Lacks(t, second.Texts("a"), "Older")
	for i := range requests {
		order := fmt.Sprintf("/orders/%02d", i)
		Equal(t, "rows for "+order, strings.Count(first.Texts("a")+second.Texts("a"), order), 1)
	}
}
