package email_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/emersion/go-message/mail"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/email"
	"github.com/assent/assent/approval"
)

const (
	from      = "support@example.com"
	key       = "request-1"
	messageID = "<request-1@example.com>"
)

// args are changes to a small, valid message. A nil value removes the argument.
type args map[string]any

type mailer struct {
	*actions.Catalog
	dir string
}

func newCatalog(dir string, cfg email.Config) (*actions.Catalog, error) {
	return actions.NewCatalog(actions.Site{Dir: dir},
		map[string]actions.ConnectorConfig{"mail": {Type: "email", Settings: &cfg}},
		map[string]actions.ActionConfig{"send_email": {Uses: "mail.send"}})
}

func open(t *testing.T, cfg email.Config) mailer {
	t.Helper()
	dir := t.TempDir()
	catalog, err := newCatalog(dir, cfg)
	must(t, err)
	return mailer{catalog, dir}
}

func openFolder(t *testing.T) mailer {
	t.Helper()
	return open(t, email.Config{From: from, Folder: "outbox"})
}

func (m mailer) prepare(changes args) (*approval.Plan, error) {
	all := args{"to": []string{"ada@example.com"}, "subject": "Your refund", "text": "Hello\n"}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, v any) bool { return v == nil })
	data, err := json.Marshal(all)
	if err != nil {
		return nil, err
	}
	intent, err := m.Parse("send_email", data)
	if err != nil {
		return nil, err
	}
	return m.Plan(context.Background(), intent)
}

func (m mailer) plan(t rapid.TB, changes args) *approval.Plan {
	t.Helper()
	plan, err := m.prepare(changes)
	must(t, err)
	return plan
}

type result struct {
	MessageID   string `json:"message_id"`
	Recipients  int    `json:"recipients"`
	ServerReply string `json:"server_reply"`
	File        string `json:"file"`
}

func (m mailer) execute(ctx context.Context, plan *approval.Plan) (r result, err error) {
	data, err := m.Execute(ctx, plan.Steps[0], key)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err
}

// parsedMail is a message as a mail program reads it.
type parsedMail struct {
	From, To, Cc, Bcc, ReplyTo []string
	ID, Subject, Text, HTML    string
	Files                      []approval.File
}

func parseMail(t rapid.TB, data []byte) parsedMail {
	t.Helper()
	for line := range strings.SplitSeq(string(data), "\r\n") {
		if len(line) > 998 || strings.ContainsAny(line, "\r\n\x00") {
			t.Fatalf("a line of %d bytes is not valid in mail: %.200q", len(line), line)
		}
	}
	r, err := mail.CreateReader(bytes.NewReader(data))
	must(t, err)
	_, err = r.Header.Date()
	must(t, err)
	l := parsedMail{ID: r.Header.Get("Message-ID")}
	l.Subject, err = r.Header.Subject()
	must(t, err)
	for header, list := range map[string]*[]string{"From": &l.From, "To": &l.To, "Cc": &l.Cc, "Bcc": &l.Bcc, "Reply-To": &l.ReplyTo} {
		addresses, err := r.Header.AddressList(header)
		must(t, err)
		for _, a := range addresses {
			if a.Name == "" {
				*list = append(*list, a.Address)
			} else {
				*list = append(*list, a.Name+" <"+a.Address+">")
			}
		}
	}
	for {
		part, err := r.NextPart()
		if errors.Is(err, io.EOF) {
			return l
		}
		must(t, err)
		body, err := io.ReadAll(part.Body)
		must(t, err)
		contentType, text := part.Header.Get("Content-Type"), strings.ReplaceAll(string(body), "\r\n", "\n")
		attachment, ok := part.Header.(*mail.AttachmentHeader)
		switch {
		case ok:
			name, err := attachment.Filename()
			must(t, err)
			l.Files = append(l.Files, approval.File{Name: name, ContentType: contentType, Data: body})
		case strings.HasPrefix(contentType, "text/html"):
			l.HTML += text
		default:
			l.Text += text
		}
	}
}

// shownMail returns the message that the approver of plan expects.
func shownMail(plan *approval.Plan) parsedMail {
	l := parsedMail{From: []string{from}, ID: messageID, Files: append([]approval.File(nil), plan.Steps[0].Files...)}
	lists := map[string]*[]string{"To": &l.To, "Cc": &l.Cc, "Bcc": &l.Bcc, "Reply-To": &l.ReplyTo}
	for _, block := range plan.Steps[0].Blocks {
		switch block.Kind {
		case approval.TextBlock:
			l.Text = block.Text
		case approval.HTMLBlock:
			l.HTML = block.Text
		}
		for _, item := range block.Items {
			if item.Label == "Subject" {
				l.Subject = item.Value
			} else {
				*lists[item.Label] = append(*lists[item.Label], item.Value)
			}
		}
	}
	return l
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t rapid.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, code approval.Code, text string) {
	t.Helper()
	if approval.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %q error %v, want %q with %q", approval.CodeOf(err), err, code, text)
	}
}
