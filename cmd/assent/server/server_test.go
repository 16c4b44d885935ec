package server_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/cmd/assent/server"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// recorder is a connector type that writes a line for all that happens to it.
type recorder struct {
	Token   string         `yaml:"token"`
	Retries uint8          `yaml:"retries"`
	ByPort  map[int]string `yaml:"by_port"`

	events *Buffer
	// finish ends a running step.
	finish chan struct{}
}

func (r *recorder) Egress() string { return "" }

func (r *recorder) Open(site actions.Site) (*actions.Connector, error) {
	if r.Token == "" {
		return nil, actions.Mistakef("token", "give the token")
	}
	fmt.Fprintln(r.events, "open")
	op := actions.Op[struct{}, struct{}]{
		Description: "Acts.",
		Schema:      `{"type": "object", "additionalProperties": false}`,
		Plan: func(context.Context, struct{}) (actions.Draft[struct{}], error) {
			return actions.Draft[struct{}]{Summary: "Act", Title: "Act"}, nil
		},
		Execute: func(context.Context, actions.Call[struct{}]) (any, error) {
			fmt.Fprintln(r.events, "begin")
			<-r.finish
			fmt.Fprintln(r.events, "end")
			return map[string]string{"echo": r.Token}, nil
		},
	}
	closeIt := func() error {
		_, err := fmt.Fprintln(r.events, "close")
		return err
	}
	return &actions.Connector{
		Destination: "here", Timeout: time.Minute, Secrets: site.Secrets,
		Operations: map[string]actions.Operation{"act": op}, Close: closeIt,
	}, nil
}

// installRecorder adds the connector own, with settings in YAML's flow style, and the action act.
func installRecorder(t *testing.T, settings string) (*Server, recorder) {
	s, r := Install(t), recorder{events: new(Buffer), finish: make(chan struct{})}
	s.ConnectorTypes = map[string]func() actions.Config{"recorder": func() actions.Config { return new(r) }}
	s.Edit("connectors:\n", "connectors:\n  own: {type: recorder, "+settings+"}\n")
	return s.Edit("\nactions:\n", "\nactions:\n  act: {uses: own.act}\n"), r
}

func TestAnAddedConnectorIsClosedAfterItsRunningStep(t *testing.T) {
	s, r := installRecorder(t, `token: "${SHOP_TOKEN}"`)
	ctx, stop := context.WithCancel(t.Context())
	running, err := server.Start(ctx, s.Options())
	Check(t, err)
	link, err := running.Invite(ctx, Ana)
	Check(t, err)
	bot := s.Agent(BotKey)
	request := bot.Prepare("act", `{}`)
	s.Stranger().Accept(link).Approve(request)
	ConfirmInBackground(bot, request)
	Eventually(t, "the step runs", func() bool { return strings.Contains(r.events.String(), "begin") })

	stop()
	Eventually(t, "the server is stopping", func() bool { return s.Stranger().Open("/readyz").Status != http.StatusOK })
	close(r.finish)
	Check(t, running.Wait())
	Equal(t, "events", r.events.String(), "open\nbegin\nend\nclose\n")

	got := s.Start().Agent(BotKey).Confirm(request)
	Equal(t, "status after a restart", got.Status, "succeeded")
	Equal(t, "result", string(got.Result), `{"echo":"[secret]"}`)
}

func TestAStartThatFailsLeavesNothingOpen(t *testing.T) {
	s, r := installRecorder(t, "token: t")
	taken, err := net.Listen("tcp", strings.Replace(s.URL, "http://localhost", "127.0.0.1", 1))
	Check(t, err)
	_, err = server.Start(t.Context(), s.Options())
	Contains(t, fmt.Sprint(err), "stop what is using that address")
	Equal(t, "events", r.events.String(), "open\nclose\n")

	Check(t, taken.Close())
	s.Start().Agent(BotKey).Prepare("act", `{}`)
}

func TestMistakesInAnAddedConnectorNameTheirLine(t *testing.T) {
	for settings, want := range map[string]string{
		"retries: 1":             "connectors.own.token: give the token",
		"token: t, retries: 256": "connectors.own.retries: expected a whole number",
		"token: t, tokn: t":      "connectors.own.tokn",
		"by_port: {1: a}":        "connectors.own.by_port: this setting has the Go type map[int]string",
		`token: "${UNSET}"`:      "UNSET is empty or not set",
	} {
		t.Run(settings, func(t *testing.T) {
			s, _ := installRecorder(t, settings)
			Contains(t, s.Mistakes(), "assent.yaml:11", want)
		})
	}
}

func TestAMisspelledActionOfAnAddedConnectorIsAMistake(t *testing.T) {
	s, r := installRecorder(t, "token: t")
	Contains(t, s.Edit("[send_email]", "[own_typo]").Mistakes(), `agents.other-bot.actions.1: there is no action "own_typo"`)
	Equal(t, "events", r.events.String(), "open\nclose\n")

	s.Edit("[own_typo]", "[act]").Edit("people:", "notify:\n  a: {type: email, connector: mail, actions: [own_typo]}\npeople:")
	Contains(t, s.Mistakes(), `notify.a.actions.1: there is no action "own_typo"`)
	Contains(t, s.Edit("connector: mail, actions: [own_typo]", "connector: own").Mistakes(), "notify.a.connector: name the connector")
}

func TestAServerInAFolderTooLongForASocketKeepsTheWorkingFolder(t *testing.T) {
	s := Install(t)
	before, err := os.Getwd()
	Check(t, err)
	s.Edit("people:", fmt.Sprintf("data: %s\npeople:", filepath.Join(s.Dir, strings.Repeat("long", 30)))).Start()
	s.Person(Ana) // whose invitation goes through the socket
	after, err := os.Getwd()
	Check(t, err)
	Equal(t, "working folder", after, before)
}
