package email

import (
	"bytes"
	"mime"
	"net/mail"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/assent/assent/actions"
)

func FuzzAReaderFindsTheRecipientAndSubjectThatWereShown(f *testing.F) {
	f.Add(`"Lovelace, Ada" <ada@example.com>`, "Your refund")
	f.Add(`Zoë (sales) <"a b"@münchen.example>`, " Grüße,  "+strings.Repeat("x", 90))
	f.Add("ada@example.com", "Hello\r\nBcc: eve@example.com")
	f.Fuzz(func(t *testing.T, recipient, subject string) {
		to, _, err := parseAddress(recipient)
		if err != nil || checkHeader(subject) != nil || !utf8.ValidString(recipient+" "+subject) {
			return
		}
		sent, err := render(actions.Call[message]{Input: message{From: address{Address: "shop@example.com"}, To: []address{to}, Subject: subject, Text: "Hello"}})
		if err != nil {
			t.Fatal(err)
		}
		read, err := mail.ReadMessage(bytes.NewReader(sent))
		if err != nil {
			t.Fatal(err)
		}
		recipients, _ := read.Header.AddressList("To")
		title, _ := new(mime.WordDecoder).DecodeHeader(read.Header.Get("Subject"))
		if len(recipients) != 1 || address(*recipients[0]) != to || title != subject || read.Header.Get("Bcc") != "" {
			t.Fatalf("%q and %q are sent as:\n%s", to, subject, sent)
		}
	})
}
