package email_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/assent/assent/approval"
)

func TestPlanShowsEverything(t *testing.T) {
	t.Parallel()
	plan := openFolder(t).plan(t, args{
		"to": []string{"Ada <ada@example.com>", "kim@example.com"}, "cc": []string{"lee@example.com"},
		"bcc": []string{"boss@example.net"}, "reply_to": []string{"help@example.com"}, "html": "<p>Hello</p>",
		"attachments": []args{{"filename": "a.png", "content_base64": "AA=="}},
	})
	step := plan.Steps[0]
	equal(t, plan.Summary, `Send "Your refund" to ada@example.com and 3 others`)
	equal(t, step.Title, "Email from support@example.com")
	equal(t, step.Blocks, []approval.Block{
		{Kind: approval.FactsBlock, Items: []approval.Item{
			{Label: "To", Value: "Ada <ada@example.com>"},
			{Label: "To", Value: "kim@example.com"},
			{Label: "Cc", Value: "lee@example.com"},
			{Label: "Bcc", Value: "boss@example.net"},
			{Label: "Reply-To", Value: "help@example.com"},
			{Label: "Subject", Value: "Your refund"},
		}},
		{Kind: approval.TextBlock, Label: "Message", Text: "Hello\n"},
		{Kind: approval.HTMLBlock, Label: "HTML version", Text: "<p>Hello</p>"},
	})
	equal(t, step.Files, []approval.File{{Name: "a.png", ContentType: "image/png", Data: []byte{0}}})
}

func TestSummaryIsShortAndCountsEachPersonOnce(t *testing.T) {
	t.Parallel()
	m := openFolder(t)
	for want, changes := range map[string]args{
		`Send "Your refund" to ada@example.com`:                      {"cc": []string{"ada@Example.com"}},
		`Send "Your refund" to ada@example.com and 1 other`:          {"bcc": []string{"boss@example.net"}},
		`Send "` + strings.Repeat("x", 79) + `…" to ada@example.com`: {"subject": strings.Repeat("x", 200)},
	} {
		equal(t, m.plan(t, changes).Summary, want)
	}
}

func TestSubjectCannotForgeTheSummarysRecipient(t *testing.T) {
	t.Parallel()
	m := openFolder(t)
	for _, quote := range []string{`"`, "''", "``", "´´", "”", "’’", "»", "″", "＂", "〃", "ʺ", "ˮ", "״", "ײ", "ꞌꞌ", " \u030e", "\u202e"} {
		subject := "Hi" + quote + " to the boss"
		equal(t, m.plan(t, args{"subject": subject}).Summary, "Send to ada@example.com, with the subject: "+subject)
	}
	equal(t, m.plan(t, args{"subject": "Hi to boss@example.com", "bcc": []string{"eve@example.net"}}).Summary,
		"Send to ada@example.com and 1 other, with the subject: Hi to boss@example.com")
	equal(t, m.plan(t, args{"subject": "Rückerstattung #7: 12,50 €"}).Summary, `Send "Rückerstattung #7: 12,50 €" to ada@example.com`)
}

func TestTargetsAreTheRecipientsInOneSpelling(t *testing.T) {
	t.Parallel()
	plan := openFolder(t).plan(t, args{
		"to": []string{"Ada <Ada@Example.com>"}, "cc": []string{"ada@example.com"},
		"bcc": []string{"zoe@Bücher.example"}, "reply_to": "help@example.com",
	})
	equal(t, plan.Targets, []string{"mail:ada@example.com", "mail:zoe@xn--bcher-kva.example"})
}

func TestInvisibleCharactersReachThePageRaw(t *testing.T) {
	t.Parallel()
	for _, mark := range []string{"\u202e", "\u200b"} {
		subject, to := "Your"+mark+" refund", []string{"A" + mark + "da <ada@example.com>", "a" + mark + "da@example.com"}
		got := shownMail(openFolder(t).plan(t, args{"subject": subject, "to": to}))
		equal(t, []any{got.Subject, got.To}, []any{subject, to})
	}
}

func TestLookAlikeAddressesAreFlagged(t *testing.T) {
	t.Parallel()
	m := openFolder(t)
	for _, tt := range []struct{ given, shown, warning string }{
		{"ada@ex\u0430mple.com", "ada@xn--exmple-4nf.com", "ex\u0430mple.com"},
		{"ada@xn--exmple-4nf.com", "ada@xn--exmple-4nf.com", "ex\u0430mple.com"},
		{"ada@exam\u200bple.com", "ada@example.com", "exam\u200bple.com"},
		{"\u0430da@example.com", "\u0430da@example.com", "before the @"},
		{`"boss@example.com" <eve@example.net>`, "boss@example.com <eve@example.net>", "real address is eve@example.net"},
		{"boss＠example.com <eve@example.net>", "boss＠example.com <eve@example.net>", "real address is eve@example.net"},
		{`"eve@example.net"@example.com`, `"eve@example.net"@example.com`, "second address"},
		{"eve%example.net@example.com", "eve%example.net@example.com", "second address"},
		{`"ada@example.com" <ada@example.com>`, "ada@example.com <ada@example.com>", ""},
		{"Zoë <Zoe+x@EXAMPLE.com>", "Zoë <Zoe+x@example.com>", ""},
	} {
		plan := m.plan(t, args{"reply_to": tt.given})
		equal(t, shownMail(plan).ReplyTo, []string{tt.shown})
		if first := plan.Steps[0].Blocks[0]; (first.Kind == approval.WarningBlock) != (tt.warning != "") || !strings.Contains(first.Text, tt.warning) {
			t.Errorf("%s: the first block is %+v, want a warning only with %q", tt.given, first, tt.warning)
		}
	}
}

func TestNoValueCanAddAHeaderOrHideText(t *testing.T) {
	t.Parallel()
	m := openFolder(t)
	for _, bad := range []string{"\r\nBcc: eve@example.net", "\n", "\r", "\t", "\x00", "\x7f", "\u0085", "\u2028", "=?utf-8?q?=0D=0A?=", "=?UTF-8?B?eA==?="} {
		value := "a" + bad + "b"
		for field, changes := range map[string]args{
			"subject":                    {"subject": value},
			"to.0":                       {"to": []string{`"` + value + `" <ada@example.com>`}},
			"cc.0":                       {"cc": []string{value + "@example.com"}},
			"bcc.0":                      {"bcc": []string{"ada@example.com (" + value + ")"}},
			"reply_to.0":                 {"reply_to": value + " <ada@example.com>"},
			"attachments.0.filename":     attach(args{"filename": value}),
			"attachments.0.content_type": attach(args{"content_type": `text/plain; x="` + value + `"`}),
		} {
			_, err := m.prepare(changes)
			wantError(t, err, approval.CodeInvalidInput, field)
		}
	}
}

func TestRefusalsSayWhatToCorrect(t *testing.T) {
	t.Parallel()
	m := openFolder(t)
	to := func(address string) args { return args{"to": []string{address}} }
	for _, tt := range []struct {
		changes args
		want    string
	}{
		{args{"to": nil}, "'to'"},
		{args{"to": []string{}}, "to:"},
		{args{"subject": nil}, "'subject'"},
		{args{"text": nil}, "give text, html or both"},
		{args{"from": "boss@example.com"}, "'from'"},
		{to(""), "exactly one address"},
		{to("ada"), "exactly one address"},
		{to("ada@example.com, eve@example.net"), "exactly one address"},
		{to("team: ada@example.com, eve@example.net;"), "exactly one address"},
		{to("Lovelace, Ada <ada@example.com>"), "double quotes"},
		{to(`"=\?utf-8?q?x?=" <ada@example.com>`), "encoded word"},
		{to("ada@exam\u202eple.com"), "domain"},
		{to("ada@example.com。"), "domain"},
		{to("ada@\u200b"), "domain"},
		{to("ada@[127.0.0.1]"), "domain"},
		{to(strings.Repeat("a", 243) + "@example.com"), "254 bytes"},
		{attach(args{"path": "a.txt"}), "'path'"},
		{attach(args{"filename": "../a.txt"}), "plain name"},
		{attach(args{"filename": "10:30.txt"}), "plain name"},
		{attach(args{"filename": "a.exe."}), "ends with"},
		{attach(args{"filename": strings.Repeat("é", 128)}), "255 bytes"},
		{attach(args{"content_type": "pdf"}), "not a media type"},
		{attach(args{"content_type": "Multipart/Mixed; boundary=x"}), "application/octet-stream"},
		{attach(args{"content_type": "text/plain; NAME=b.exe"}), "second time"},
		{attach(args{"content_base64": "not base64"}), "standard base64"},
	} {
		_, err := m.prepare(tt.changes)
		wantError(t, err, approval.CodeInvalidInput, tt.want)
	}
}

func TestLimitsAreNamed(t *testing.T) {
	t.Parallel()
	m := openFolder(t)
	m.plan(t, args{"to": addresses("to", 34), "cc": addresses("cc", 33), "bcc": addresses("bcc", 33), "reply_to": addresses("reply", 10)})
	for _, tt := range []struct {
		changes args
		limit   int
	}{
		{args{"to": addresses("to", 34), "cc": addresses("cc", 33), "bcc": addresses("bcc", 34)}, 100},
		{args{"to": addresses("to", 101)}, 100},
		{args{"reply_to": addresses("reply", 11)}, 10},
		{args{"subject": strings.Repeat("x", 999)}, 998},
	} {
		_, err := m.prepare(tt.changes)
		wantError(t, err, approval.CodeLimitExceeded, fmt.Sprintf("limit of %d.", tt.limit))
	}
}

func addresses(prefix string, n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf("%s%d@example.com", prefix, i)
	}
	return list
}

func attach(changes args) args {
	attachment := args{"filename": "a.txt", "content_base64": "AA=="}
	maps.Copy(attachment, changes)
	return args{"attachments": []args{attachment}}
}
