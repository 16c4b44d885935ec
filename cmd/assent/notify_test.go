package main

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const quickly = "digest_every: 10ms"

func TestEveryChannelCarriesALinkAndNoAuthority(t *testing.T) {
	s := installTeam(t)
	office, slack, ntfy, hook := s.mailThrough(""), newListener(t, 200), newListener(t, 200), newListener(t, 200)
	s.notify("mail", "type: email, connector: post, "+quickly).webhook("audit", hook, "").
		notify("chat", "type: slack, url: %s, "+quickly, slack.url).notify("phone", "type: ntfy, url: %s, "+quickly, ntfy.url).start()
	bot := s.agent(botKey)
	r := bot.prepare("refund", refundOf("Ä-1", "600.00"))

	texts, to := []string{slack.await(1)[0].body, ntfy.await(1)[0].body, hook.await(1)[0].body}, []string{}
	for _, m := range office.await(2) {
		equal(t, "subject", m.subject, "Approval needed: Refund 600.00 EUR for order Ä-1")
		equal(t, "Auto-Submitted", m.header.Get("Auto-Submitted"), "auto-generated")
		texts, to = append(texts, m.text), append(to, m.to)
	}
	slices.Sort(to)
	equal(t, "recipients", fmt.Sprint(to), fmt.Sprint([]string{kim, lee}))
	for _, text := range texts {
		contains(t, text, "Refund 600.00 EUR for order Ä-1", "2 approvals from finance")
		equal(t, "links", fmt.Sprint(regexp.MustCompile(`http[^\s"|]+`).FindAllString(text, -1)), "["+r.URL+"]")
		lacks(t, text, r.Token)
	}
	lacks(t, s.stranger().open(r.URL).is(http.StatusOK, "Sign in").source, "600.00")

	s.person(lee).approve(r)
	s.person(kim).approve(r)
	s.confirmTwentyTimes(r)
	var types []string
	for _, p := range hook.await(4) {
		types = append(types, p.verified(t))
		lacks(t, p.body, r.Token)
	}
	equal(t, "events", fmt.Sprint(types), "[request.pending request.voted request.approved request.succeeded]")
	contains(t, hook.all()[2].body, `"actor":"person:kim@example.com"`, `"request_id":"`+r.ID)
	contains(t, hook.all()[3].body, `"status":"succeeded"}]`)
	equal(t, "messages to people", len(office.all())+len(slack.all())+len(ntfy.all()), 4)
}

func TestAnAgentCannotWriteANotificationsHeaders(t *testing.T) {
	s := installTeam(t).edit("for order ${{ args.order }}", "as ${{ args.note }}")
	office := s.mailThrough("")
	s.notify("mail", "type: email, connector: post, groups: [legal], "+quickly).start()
	s.agent(botKey).prepare("refund", `{"order": "A", "note": "=?utf-8?q?x?=\r\nBcc: eve@example.com\u202e", "amount": "1.00"}`)
	m := office.await(1)[0]
	equal(t, "recipients", m.to+m.header.Get("Bcc"), joe)
	contains(t, m.subject, "= ?utf-8?q?x?=", "Bcc: eve@example.com[U+202E]")
}

func TestRemindersAndEscalationsFollowByThemselves(t *testing.T) {
	s := installTeam(t)
	office, slack := s.mailThrough(""), newListener(t, 200)
	s.notify("chat", "type: slack, url: %s, remind_after: 500ms, "+quickly, slack.url).
		notify("legal", "type: email, connector: post, groups: [legal], escalate_after: 500ms, "+quickly).start()
	s.agent(botKey).prepare("refund", refundOf("A", "1.00"))
	m := office.await(1)[0]
	equal(t, "escalation", m.to+": "+m.subject, joe+": Still waiting (escalated): Refund 1.00 EUR for order A")
	eventually(t, "the reminder has come", func() bool {
		return slices.ContainsFunc(slack.all(), func(p posted) bool { return strings.Contains(p.body, "Still waiting: Refund") })
	})
}

func TestWaitingNotificationsSurviveARestartAndAKill(t *testing.T) {
	s, hook := install(t), newListener(t, http.StatusServiceUnavailable)
	r := s.webhook("audit", hook, "timeout: 1s").start().agent(botKey).prepare("send_email", aMail)
	hook.await(1)
	s.restart()
	hook.status.Store(0)
	eventually(t, "a try is under way", func() bool { return slices.ContainsFunc(hook.all(), func(p posted) bool { return p.status == 0 }) })
	s.kill()
	hook.status.Store(http.StatusOK)
	s.start()
	eventually(t, "it has arrived", func() bool { return len(hook.accepted()) > 0 })

	first, last := hook.all()[0], hook.accepted()[0]
	equal(t, "type", last.verified(t), "request.pending")
	equal(t, "id", last.header.Get("Webhook-Id"), first.header.Get("Webhook-Id"))
	equal(t, "the timestamp is renewed", last.header.Get("Webhook-Timestamp") > first.header.Get("Webhook-Timestamp"), true)
	approver := s.person(ana)
	eventually(t, "the page no longer shows a failure", func() bool { return !strings.Contains(approver.open(r.URL).source, "Not everybody") })
}

func TestAStepThatAKillLeftInDoubtIsAnnouncedAtTheNextStart(t *testing.T) {
	s, ntfy := install(t), newListener(t, 200)
	s.notify("phone", "type: ntfy, url: %s, "+quickly, ntfy.url).start()
	r := s.killMidStep(s.person(ana).approve)
	eventually(t, "people are told", func() bool {
		return slices.ContainsFunc(ntfy.all(), func(p posted) bool {
			return strings.Contains(p.body, `"title":"Outcome unknown"`) && strings.Contains(p.body, r.URL)
		})
	})
}

func TestWhatARestoreLeavesInDoubtIsAnnounced(t *testing.T) {
	s, hook := installTeam(t), newListener(t, 200)
	s.webhook("audit", hook, "").start()
	r := s.agent(botKey).prepare("refund", refundOf("A", "4.00"))
	hook.await(1)
	for i := range 2 { // the second backup has it as unknown already
		backup := fmt.Sprint("backup", i)
		s.succeeds("backup", backup)
		s.kill()
		s.edit(hookSecret, "${UNSET_SECRET}").succeeds("restore", backup)
		s.edit("${UNSET_SECRET}", hookSecret).start()
		eventually(t, "the webhook is told", func() bool {
			told := map[string]bool{} // a kill can repeat a message
			for _, p := range hook.all() {
				if p.verified(t) == "request.unknown" && strings.Contains(p.body, r.ID) {
					told[p.header.Get("Webhook-Id")] = true
				}
			}
			return len(told) == i+1
		})
	}
}

// withFailures returns a request about which one channel has given up, and another still tries.
func (s *server) withFailures() reply {
	s.mailThrough(lee)
	s.notify("approvers", "type: email, connector: post, "+quickly).
		notify("chat", "type: slack, url: %s, "+quickly, newListener(s.t, http.StatusNotFound).url).start()
	r := s.agent(botKey).prepare("send_email", aMail)
	auditor := s.person(raj)
	eventually(s.t, "both have failed", func() bool { return strings.Count(auditor.open(r.URL).source, "A notification through") == 2 })
	return r
}

func TestFailedDeliveriesShowOnTheRequestAndKeepTheirSecret(t *testing.T) {
	s := install(t)
	r, approver := s.withFailures(), s.person(ana)
	pg := approver.open(r.URL).is(http.StatusOK,
		"through approvers failed", "Assent is still trying. It did not reach lee@example.com.", "No such mailbox",
		"through chat failed", "Assent has given up. The receiver answered with HTTP status 404. The operator should give the channel a url that exists")
	log := pg.is(http.StatusOK, "gave up notifying through chat").open("/log").press("JSON Lines").is(http.StatusOK, `"type":"undelivered"`)
	contains(t, s.log.String(), "a notification did not arrive")
	lacks(t, pg.source+log.source+s.log.String()+s.read("assent-data/assent.db"), hookPath)
	lacks(t, s.agent(botKey).call("get_request", fmt.Sprintf(`{"request_id": %q, "detail": "full"}`, r.ID)).text, "chat")

	s.edit("  approvers: {", "  approvers: {enabled: false, ").restart()
	contains(t, s.log.String(), "dropped the notifications")
	lacks(t, approver.open(r.URL).source, "still trying")
}

func TestADeadChannelHoldsUpNeitherRequestsNorOtherChannels(t *testing.T) {
	s, dead, alive := install(t), newListener(t, 0), newListener(t, 200)
	s.webhook("a-dead", dead, "timeout: 1h").webhook("alive", alive, "").start()
	bot, approver := s.agent(botKey), s.person(ana)
	bot.prepare("send_email", aMail)
	dead.await(1)
	r := bot.prepare("call_shop", aRefund)
	approver.approve(r)
	equal(t, "status", (<-bot.confirmInBackground(r)).Status, "succeeded")
	equal(t, "last event", alive.await(4)[3].verified(t), "request.succeeded")
	equal(t, "tries at the dead one", len(dead.all()), 1)

	dead.status.Store(http.StatusOK)
	s.restart()
	dead.await(5)
	equal(t, "events at the other", len(alive.all()), 4)
}

func TestABurstReachesPeopleAsADigest(t *testing.T) {
	const burst = 60
	s, slack, hook := install(t), newListener(t, 200), newListener(t, 200)
	bot := s.notify("chat", "type: slack, url: %s, digest_every: 2s", slack.url).webhook("audit", hook, "").start().agent(botKey)
	for i := range burst {
		bot.prepare("call_shop", post(fmt.Sprint("/refunds/", i)))
	}
	eventually(t, "Slack has heard of them all", func() bool {
		told := 0
		for _, p := range slack.all() {
			n, _ := strconv.Atoi(strings.Fields(strings.TrimPrefix(p.body, `{"text":"`))[0])
			told += max(n, 1)
		}
		return told == burst
	})
	equal(t, "it is a flood", len(slack.all()) > burst/4, false)
	equal(t, "webhooks", len(hook.await(burst)), burst)
}
