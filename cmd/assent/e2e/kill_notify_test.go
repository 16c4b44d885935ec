package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestWaitingNotificationsSurviveARestartAndAKill(t *testing.T) {
	s, hook := Install(t), NewWebhookServer(t, http.StatusServiceUnavailable)
	r := AddWebhook(s, "audit", hook, "timeout: 1s").Start().Agent(BotKey).Prepare("send_email", AMail)
	hook.Await(1)
	s.Restart()
	hook.Status.Store(0)
	Eventually(t, "a try is under way", func() bool { return slices.ContainsFunc(hook.All(), func(p WebhookCall) bool { return p.Status == 0 }) })
	s.Kill()
	hook.Status.Store(http.StatusOK)
	s.Start()
	Eventually(t, "it has arrived", func() bool { return len(hook.Accepted()) > 0 })

	first, last := hook.All()[0], hook.Accepted()[0]
	Equal(t, "type", last.Verified(t), "request.pending")
	Equal(t, "id", last.Header.Get("Webhook-Id"), first.Header.Get("Webhook-Id"))
	Greater(t, "the later timestamp", last.Header.Get("Webhook-Timestamp"), first.Header.Get("Webhook-Timestamp"))
	approver := s.Person(Ana)
	Eventually(t, "the page no longer shows a failure", func() bool { return !strings.Contains(approver.Open(r.ApprovalURL).Source, "Not everybody") })
}

func TestAStepThatAKillLeftInDoubtIsAnnouncedAtTheNextStart(t *testing.T) {
	s, ntfy := Install(t), NewWebhookServer(t, 200)
	AddChannel(s, "phone", "type: ntfy, url: %s, "+NoDigestDelay, ntfy.URL).Start()
	r := killMidStep(s, s.Person(Ana).Approve)
	Eventually(t, "people are told", func() bool {
		return slices.ContainsFunc(ntfy.All(), func(p WebhookCall) bool {
			return strings.Contains(p.Body, `"title":"Outcome unknown"`) && strings.Contains(p.Body, r.ApprovalURL)
		})
	})
}

func TestWhatARestoreLeavesInDoubtIsAnnounced(t *testing.T) {
	s, hook := InstallTeam(t), NewWebhookServer(t, 200)
	AddWebhook(s, "audit", hook, "").Start()
	r := s.Agent(BotKey).Prepare("refund", RefundOf("A", "4.00"))
	hook.Await(1)
	for i := range 2 { // the second backup has it as unknown already
		backup := fmt.Sprint("backup", i)
		s.Succeeds("backup", backup)
		s.Kill()
		s.Edit(HookSecret, "${UNSET_SECRET}").Succeeds("restore", backup)
		s.Edit("${UNSET_SECRET}", HookSecret).Start()
		Eventually(t, "the webhook is told", func() bool {
			told := map[string]bool{} // a kill can repeat a message
			for _, p := range hook.All() {
				if p.Verified(t) == "request.unknown" && strings.Contains(p.Body, r.RequestID) {
					told[p.Header.Get("Webhook-Id")] = true
				}
			}
			return len(told) == i+1
		})
	}
}
