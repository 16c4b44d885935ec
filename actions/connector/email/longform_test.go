package email_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/mail"
	"slices"
	"testing"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/email"
	"github.com/assent/assent/approval"
)

// The operator's schema checks nothing here, so that the connector alone has to hold.
var notify = actions.ActionConfig{
	Input: json.RawMessage(`{"properties": {"to": {}, "name": {"default": "Lee"}, "subject": {}, "text": {}}}`),
	Steps: []actions.StepConfig{{Uses: "mail.send", With: json.RawMessage(`{
		"to": ["${{ args.to }}"], "cc": ["\"${{ args.name }}\" <lee@example.com>"], "bcc": ["${{ args.name }} <kim@example.com>"],
		"subject": "Re: ${{ args.subject }}", "text": "${{ args.text }}"
	}`)}},
}

func TestNoExpressionAddsAHeaderOrARecipient(t *testing.T) {
	t.Parallel()
	s := (&smtpServer{tls: "none"}).start(t)
	catalog, err := actions.NewCatalog(actions.Site{Dir: t.TempDir()},
		map[string]actions.ConnectorConfig{"mail": {Type: "email", Settings: &email.Config{From: from, SMTP: &s.settings}}},
		map[string]actions.ActionConfig{"send_email": notify})
	must(t, err)
	m := mailer{Catalog: catalog}

	// send returns the envelope's recipients and the headers' names, or nil if the values are refused.
	send := func(changes args) []string {
		all := args{"to": "ada@example.com"}
		maps.Copy(all, changes)
		plan, err := m.prepare(all)
		if code := approval.CodeOf(err); code == approval.CodeInvalidInput || code == approval.CodeRefused {
			return nil
		}
		must(t, err)
		_, err = m.execute(t.Context(), plan)
		must(t, err)
		d := s.take(t, 1)
		message, err := mail.ReadMessage(bytes.NewReader(d.data))
		must(t, err)
		return append(d.To, slices.Sorted(maps.Keys(message.Header))...)
	}
	honest := send(nil)
	equal(t, honest[:4], []string{"ada@example.com", "lee@example.com", "kim@example.com", "Cc"})

	for _, value := range []any{
		"ada@example.com\r\nBcc: eve@example.net", "x\nX-Added: 1", "x\rX-Added: 1", "x\u2028X-Added: 1",
		"x\r\n.\r\nRCPT TO:<eve@example.net>", "=?utf-8?q?=0D=0AX-Added:_1?=",
		"ada@example.com, eve@example.net", "ada@example.com; eve@example.net", "all: ada@example.com, eve@example.net;",
		`x" <eve@example.net>, "y`, "<eve@example.net>,", "eve@example.net (", `x" <eve@example.net> (`, "all: eve@example.net,",
		`ada@example.com", "eve@example.net`,
		[]string{"ada@example.com", "eve@example.net"},
		args{"bcc": "eve@example.net"},
	} {
		for _, name := range []string{"to", "name", "subject", "text"} {
			if got := send(args{name: value}); got != nil && !slices.Equal(got, honest) {
				t.Errorf("%s = %q gives %q, want %q", name, value, got, honest)
			}
		}
	}
}
