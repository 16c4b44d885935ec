package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// scraped gives the server a key for /metrics, as its operator would.
func (s *server) scraped() (key string) {
	printed := s.succeeds("key", "--metrics")
	s.edit("people:", match(s.t, `metrics:\n.*\n`, printed)+"people:")
	return match(s.t, `assent_\w+`, printed)
}

// scrape reads /metrics with Prometheus's own parser. Samples are keyed as they are written in a query.
func (s *server) scrape(key string) map[string]float64 {
	s.t.Helper()
	pg := s.stranger().send(http.MethodGet, "/metrics", nil, "Authorization", "Bearer "+key, "Host", "10.0.4.7:8470").is(http.StatusOK)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(pg.source))
	check(s.t, err)
	all := map[string]float64{}
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		check(s.t, err)
		for _, sample := range samples {
			all[strings.TrimPrefix(sample.Metric.String(), "assent_")] = float64(sample.Value)
		}
	}
	return all
}

func TestMetricsFollowWhatHappens(t *testing.T) {
	s, _ := installSDKUpstream(t)
	key := s.scraped()
	s.webhook("audit", newListener(t, http.StatusServiceUnavailable), "").start()
	expect := func(want map[string]float64) map[string]float64 {
		t.Helper()
		got := s.scrape(key)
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

	bot, approver := s.agent(botKey), s.person(ana)
	oldest := bot.prepare("call_shop", post("/first"))
	bot.confirm(bot.approved(approver, "call_shop", aRefund))
	doubtful := bot.approved(approver, "call_shop", post("/break"))
	approver.open(bot.prepare("send_email", aMail).URL).press("Deny")
	approver.approve(bot.prepare("call_shop", post("/approved")))
	s.succeeds("stop-switch", "on", "--agent", "other-bot")
	age := s.scrape(key)["oldest_pending_seconds"]
	bot.prepare("call_shop", post("/last"))
	got := expect(map[string]float64{
		`requests{state="pending"}`: 2, `requests{state="approved"}`: 1, `requests{state="running"}`: 0, `requests{state="unknown"}`: 1,
		`requests_ended_total{state="succeeded"}`: 1, `requests_ended_total{state="unknown"}`: 1, `requests_ended_total{state="denied"}`: 1,
		`decision_seconds_count{decision="approved"}`: 3, `decision_seconds_bucket{decision="denied", le="3600"}`: 1,
		`step_seconds_count{action="call_shop", outcome="succeeded"}`: 1, `step_seconds_bucket{action="call_shop", le="+Inf", outcome="unknown"}`: 1,
		`log_entries_total{type="prepared"}`: 6, `stop_switch{agent="other-bot"}`: 1, `stop_switch{agent="support-bot"}`: 0,
	})
	equal(t, "the oldest pending is the first", age > 0 && got["oldest_pending_seconds"] > age, true)
	equal(t, "the outbox has notices", got["outbox_depth"] >= 6, true)
	equal(t, "times are summed", got[`step_seconds_sum{action="call_shop", outcome="succeeded"}`] > 0, true)

	approver.open(doubtful.URL).press("It happened", "reason", "The shop shows it.")
	approver.open(oldest.URL).press("Deny")
	expect(map[string]float64{`requests{state="unknown"}`: 0, `requests_ended_total{state="succeeded"}`: 1})
	s.restart()
	expect(map[string]float64{`requests{state="pending"}`: 1, `requests_ended_total{state="denied"}`: 0, `stop_switch{agent="other-bot"}`: 1})
}

func TestMetricsAreForTheirKeyAndForAdmins(t *testing.T) {
	s := running(t)
	with := func(authorization string) page {
		return s.stranger().send(http.MethodGet, "/metrics", nil, "Authorization", authorization)
	}
	with("Bearer ").is(http.StatusUnauthorized, "metrics.key_sha256")
	s.person(root).open("/metrics").is(http.StatusOK, "assent_requests")

	key := s.scraped()
	s.restart()
	for _, wrong := range []string{"", "Bearer " + botKey, "Basic " + key, "Bearer " + key + "x"} {
		with(wrong).is(http.StatusUnauthorized)
	}
	with("bearer "+key).is(http.StatusOK, "assent_requests")
	s.stranger().send(http.MethodGet, "/mcp", nil, "Authorization", "Bearer "+key).is(http.StatusUnauthorized)
}

func TestAStoppingServerIsAliveButNotReady(t *testing.T) {
	s := running(t)
	// A load balancer asks by address, with no Host that the pages would accept.
	probe := func(path string) int {
		return s.stranger().send(http.MethodGet, path, nil, "Host", "10.0.4.7:8470").status
	}
	equal(t, "a page", probe("/login"), http.StatusForbidden)
	r := s.agent(botKey).prepare("call_shop", post("/slow"))
	s.person(ana).approve(r)
	confirmed := s.agent(botKey).confirmInBackground(r)
	eventually(t, "the step arrives", func() bool { return s.shop.count() == 1 })
	s.succeeds("stop-switch", "on")
	equal(t, "ready under the stop switch", probe("/readyz"), http.StatusOK)

	check(t, s.process.Process.Signal(syscall.SIGTERM))
	eventually(t, "it is not ready", func() bool { return probe("/readyz") == http.StatusServiceUnavailable })
	equal(t, "alive", probe("/healthz"), http.StatusOK)
	s.shop.release()
	equal(t, "status", (<-confirmed).Status, "succeeded")
}

func TestJSONLogsHaveAnObjectOnEveryLine(t *testing.T) {
	s, _ := installSDKUpstream(t)
	r := s.edit("people:", "log_format: json\npeople:").start().agent(botKey).approved(s.person(ana), "call_shop", aRefund)
	s.stranger().open("/login").press("Sign in", "email", ana, "password", "wrong\nline")
	s.succeeds("stop-switch", "on", "--agent", "other-bot")
	check(t, s.process.Process.Signal(syscall.SIGTERM))
	check(t, s.process.Wait())

	var told strings.Builder
	for line := range strings.Lines(s.log.String()) {
		var l struct{ Time, Level, Msg, Actor, Request, State, From, Agent string }
		check(t, json.Unmarshal([]byte(line), &l))
		equal(t, "it has a time", l.Time != "", true)
		fmt.Fprintln(&told, strings.Join(strings.Fields(fmt.Sprintln(l.Level, l.Msg, l.Actor, l.Request, l.State, l.From, l.Agent)), " "))
	}
	contains(t, told.String(), "INFO serving\n", "WARN Connector up is down", "INFO step_finished server "+r.ID+" succeeded\n", "WARN sign-in failed 127.0.0.1\n", "INFO stop_set operator other-bot\n")
	lacks(t, s.log.String(), r.Token, "12.50")
}
