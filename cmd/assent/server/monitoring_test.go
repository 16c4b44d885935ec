package server_test

import (
	"net/http"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestMetricsFollowWhatHappens(t *testing.T) {
	s, _ := InstallSDKUpstream(t)
	key := WithMetricsKey(s)
	AddWebhook(s, "audit", NewWebhookServer(t, http.StatusServiceUnavailable), "").Start()
	expect := func(want map[string]float64) map[string]float64 {
		t.Helper()
		got := Scrape(s, key)
		for name, value := range want {
			if sample, there := got[name]; !there || sample != value {
				t.Errorf("%s: got %v (present: %v), want %v", name, sample, there, value)
			}
		}
		return got
	}
	expect(map[string]float64{
		"store_up": 1, `requests{state="pending"}`: 0, "oldest_pending_seconds": 0, "outbox_depth": 0, `requests_ended_total{state="unknown"}`: 0,
		`connector_down{connector="up"}`: 1, `connector_down{connector="shop"}`: 0,
	})

	bot, approver := s.Agent(BotKey), s.Person(Ana)
	oldest := bot.Prepare("call_shop", PostTo("/first"))
	bot.Confirm(Complete(bot, approver, "call_shop", ARefund))
	doubtful := Complete(bot, approver, "call_shop", PostTo("/break"))
	approver.Open(bot.Prepare("send_email", AMail).ApprovalURL).Press("Deny")
	approver.Approve(bot.Prepare("call_shop", PostTo("/approved")))
	Check(t, s.StopSwitch("on", "other-bot"))
	age := Scrape(s, key)["oldest_pending_seconds"]
	bot.Prepare("call_shop", PostTo("/last"))
	got := expect(map[string]float64{
		`requests{state="pending"}`: 2, `requests{state="approved"}`: 1, `requests{state="running"}`: 0, `requests{state="unknown"}`: 1,
		`requests_ended_total{state="succeeded"}`: 1, `requests_ended_total{state="unknown"}`: 1, `requests_ended_total{state="denied"}`: 1,
		`decision_seconds_count{decision="approved"}`: 3, `decision_seconds_bucket{decision="denied", le="3600"}`: 1,
		`step_seconds_count{action="call_shop", outcome="succeeded"}`: 1, `step_seconds_bucket{action="call_shop", le="+Inf", outcome="unknown"}`: 1,
		`log_entries_total{type="prepared"}`: 6, `stop_switch{agent="other-bot"}`: 1, `stop_switch{agent="support-bot"}`: 0,
	})
	Greater(t, "the earlier age of the oldest pending", age, 0)
	Greater(t, "its age now", got["oldest_pending_seconds"], age)
	Greater(t, "notices in the outbox", got["outbox_depth"], 5)
	Greater(t, "the sum of times", got[`step_seconds_sum{action="call_shop", outcome="succeeded"}`], 0)

	approver.Open(doubtful.ApprovalURL).Press("It happened", "reason", "The shop shows it.")
	approver.Open(oldest.ApprovalURL).Press("Deny")
	expect(map[string]float64{`requests{state="unknown"}`: 0, `requests_ended_total{state="succeeded"}`: 1})
	s.Restart()
	expect(map[string]float64{`requests{state="pending"}`: 1, `requests_ended_total{state="denied"}`: 0, `stop_switch{agent="other-bot"}`: 1})
}
