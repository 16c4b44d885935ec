package email_test

import (
	"bytes"
	"crypto/rand"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/assent/assent/approval"
)

func TestMessageArrivesWholeAndWithoutBcc(t *testing.T) {
	t.Parallel()
	binary := make([]byte, 100_000)
	rand.Read(binary)
	text := ".\n..two\n.\nMAIL FROM:<x@example.com>\ntrailing space \n" + strings.Repeat("é=", 3000) + "\n."
	s := (&smtpServer{}).start(t)
	m := s.mailer(t)
	got, err := m.execute(t.Context(), m.plan(t, args{
		"to":       []string{`"Lovelace, Ada" <ada@example.com>`, `"Zoë\\李" <zoe@Bücher.example>`},
		"cc":       []string{"lee@example.com", "Again <ada@EXAMPLE.com>"},
		"bcc":      []string{"The Boss <boss@example.net>", "lee@example.com"},
		"reply_to": "help@example.com",
		"subject":  "Rückerstattung für 李 🎉",
		"text":     text,
		"html":     "<p>Grüße</p>",
		"attachments": []args{
			{"filename": "Prüfung; 1.pdf", "content_base64": binary},
			{"filename": "empty", "content_base64": ""},
			{"filename": "old.eml", "content_base64": []byte("Subject: x\n")},
			{"filename": "a.ics", "content_type": "Text/Calendar;method=REQUEST", "content_base64": []byte("a\nb\r\n")},
		},
	}))
	must(t, err)
	equal(t, got.Recipients, 4)
	d := s.take(t, 1)
	equal(t, d.To, []string{"ada@example.com", "zoe@xn--bcher-kva.example", "lee@example.com", "boss@example.net"})
	equal(t, parseMail(t, d.data), parsedMail{
		From: []string{from}, To: []string{"Lovelace, Ada <ada@example.com>", `Zoë\李 <zoe@xn--bcher-kva.example>`},
		Cc: []string{"lee@example.com"}, ReplyTo: []string{"help@example.com"},
		ID: messageID, Subject: "Rückerstattung für 李 🎉", Text: text, HTML: "<p>Grüße</p>",
		Files: []approval.File{
			{Name: "Prüfung; 1.pdf", ContentType: "application/pdf", Data: binary},
			{Name: "empty", ContentType: "application/octet-stream", Data: []byte{}},
			{Name: "old.eml", ContentType: "application/octet-stream", Data: []byte("Subject: x\n")},
			{Name: "a.ics", ContentType: "text/calendar; method=REQUEST", Data: []byte("a\nb\r\n")},
		},
	})
	if bytes.Contains(d.data, []byte("boss@")) {
		t.Error("the message gives away its blind copy")
	}
}

func TestWhatIsShownIsWhatIsSent(t *testing.T) {
	t.Parallel()
	s := (&smtpServer{tls: "none"}).start(t)
	m := s.mailer(t)
	awkward := func(pieces ...string) *rapid.Generator[string] {
		pieces = append(pieces, "a", "Ada", " ", "é", "李", "🎉", "\u202e", "\u200b", "\u00a0", "=", "_", "%41", "'", ",", ";", "(", ")", "@", ".", strings.Repeat("w", 40))
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12), func(p []string) string { return strings.Join(p, "") })
	}
	header := awkward(`"`, `\`, "<", ">", ":", "=?", "?=", "=?utf-8?q?x?=")
	rapid.Check(t, func(t *rapid.T) {
		name := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(header.Draw(t, "name"))
		plan, err := m.prepare(args{
			"to":          []string{`"` + name + `" <ada@example.com>`},
			"subject":     header.Draw(t, "subject"),
			"text":        awkward("\r", "\n", "\t", "\x00", "\n.\n").Draw(t, "text"),
			"attachments": []args{{"filename": awkward().Draw(t, "filename"), "content_base64": "AA=="}},
		})
		if approval.CodeOf(err) != "" {
			t.Skip(err)
		}
		must(t, err)
		_, err = m.execute(t.Context(), plan)
		must(t, err)
		equal(t, parseMail(t, s.take(t, 1).data), shownMail(plan))
	})
}

func TestLargestValuesStillMakeValidMail(t *testing.T) {
	t.Parallel()
	for name, changes := range map[string]args{
		"100 recipients":  {"to": addresses("to", 40), "cc": addresses("cc", 60)},
		"one long word":   {"subject": strings.Repeat("w", 998)},
		"many spaces":     {"subject": strings.Repeat(" ", 997) + "x"},
		"wide subject":    {"subject": strings.Repeat("🎉", 998)},
		"wide name":       {"to": []string{strings.Repeat("🎉", 482) + " <ada@example.com>"}},
		"longest address": {"to": []string{strings.Repeat("a", 242) + "@example.com"}},
		"wide file name":  attach(args{"filename": strings.Repeat("李", 85)}),
		"only HTML":       {"text": nil, "html": "<p>" + strings.Repeat("x", 5000) + "</p>\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := (&smtpServer{tls: "none"}).start(t)
			m := s.mailer(t)
			plan := m.plan(t, changes)
			got, err := m.execute(t.Context(), plan)
			must(t, err)
			d := s.take(t, 1)
			equal(t, parseMail(t, d.data), shownMail(plan))
			equal(t, len(d.To), got.Recipients)
		})
	}
}
