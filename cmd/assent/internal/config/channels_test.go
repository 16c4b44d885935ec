package config_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/cmd/assent/internal/config"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// assembled returns the channels that are on, and the remarks or the mistakes. It contacts nothing.
func assembled(t *testing.T, text string) (on int, said string) {
	path := filepath.Join(t.TempDir(), "assent.yaml")
	Check(t, os.WriteFile(path, []byte(text), 0o600))
	_, err := config.Read(path, os.Getenv)
	Check(t, err) // so commands such as invite need none of a channel's secrets
	c, err := config.Load(path, config.Options{Getenv: os.Getenv, Log: io.Discard})
	if err != nil {
		return 0, fmt.Sprint("mistake: ", err)
	}
	return len(c.Channels), strings.Join(c.Remarks(), "\n")
}

func TestAChannelsMistakesNameTheKeyAndKeepTheSecret(t *testing.T) {
	const slack = "type: slack, url: http://localhost/hunter2, "
	for settings, want := range map[string]string{
		"type: teams":               "type: give the channel one of these types: email, ntfy, slack, webhook",
		"type: slack":               "url: give the URL of an incoming webhook",
		"type: slack, url: hunter2": "url: give the URL",
		`type: slack, url: "${NO_SUCH}", egress: true`:          "url: the environment variable NO_SUCH",
		"type: ntfy, url: http://localhost":                     "url: give the topic's URL",
		"type: ntfy, url: http://localhost/t, token: hunter2 x": "token: it has a space",
		"type: webhook, url: ftp://localhost/hunter2":           "url: give an http or https URL",
		"type: webhook, url: http://localhost, secret: hunter2": "secret: give at least 24 random bytes",
		"type: webhook, url: http://localhost, secret: YWJj":    "secret: give at least 24 random bytes",
		"type: webhook, digest_every: 1m":                       "digest_every: a webhook gets one message for each event",
		"type: email":                                           "connector: name the connector",
		"type: email, connector: post":                          "connector: name the connector",
		slack + "secret: hunter2":                               "secret: unknown key",
		slack + "as_user: {audience: a}":                        "as_user: unknown key",
		slack + "concurrency: 1":                                "concurrency: unknown key",
		slack + "actions: [sned]":                               `actions.1: there is no action "sned"`,
		slack + "groups: []":                                    "groups: the list is empty",
		slack + "remind_after: 60":                              "remind_after: expected a length of time",
	} {
		_, said := assembled(t, cleanConfig+"notify:\n  a: {"+settings+"}\n")
		Contains(t, said, "assent.yaml:19: notify.a."+want)
		Lacks(t, said, "hunter2")
	}
}

func TestAChannelThatLeavesTheMachineIsOffWithoutConsent(t *testing.T) {
	const channels = `notify:
  a: {type: slack, url: "https://hunter2.invalid/a"CONSENT}
  b: {type: ntfy, url: "https://hunter2.invalid/b"CONSENT}
  c: {type: webhook, url: "https://hunter2.invalid/c", secret: "${HOOK_SECRET}"CONSENT}
  d: {type: email, connector: mail}
`
	text := configWith("host: localhost", "host: smtp.invalid") + channels
	on, said := assembled(t, strings.ReplaceAll(text, "CONSENT", ""))
	Equal(t, "channels that are on", on, 0)
	Contains(t, said, "Channel c is off: it can send data to another machine; add egress: true", "Channel d is off: so is its connector mail")
	Lacks(t, said, "hunter2")

	t.Setenv("HOOK_SECRET", HookSecret)
	on, said = assembled(t, strings.NewReplacer("CONSENT", ", egress: true", "    smtp:", "    egress: true\n    smtp:").Replace(text))
	Equal(t, "channels that are on, and remarks", fmt.Sprint(on, said), "4")
}

func TestCheckRemarksOnAnEscalationThatCannotHelp(t *testing.T) {
	s := InstallTeam(t).Edit("[auditor]}", "[auditor], groups: [audit]}")
	for name, settings := range map[string]string{
		"a": "groups: [legal], escalate_after: 1h", "b": "groups: [audit], escalate_after: 1h, actions: [send_email]",
		"c": "escalate_after: 24h", "d": "remind_after: 24h", "e": "groups: [fiance]",
		"fine": "groups: [legal], escalate_after: 4h, actions: [send_email]",
	} {
		AddChannel(s, name, "type: email, connector: mail, %s", settings)
	}
	out := s.Remarks()
	Contains(t, out,
		"Channel a escalates to legal, but rule 2 of the action refund takes approvals only from finance. Escalation lets nobody more approve",
		"Channel b escalates to audit, where nobody under people is an approver",
		"Channel c escalates only after a request has expired", "Channel c escalates only after rule 3 of the action refund",
		"Channel d reminds only after", `Nobody is in the group "fiance", which the channel e is for`)
	Lacks(t, out, "fine", "legal, but rule 3")
}
