package email

import (
	"bytes"
	"mime"
	"slices"

	gomail "github.com/wneessen/go-mail"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

// message is the stored plan of one email. Its attachments are the step's files.
type message struct {
	From    address   `json:"from"`
	To      []address `json:"to"`
	Cc      []address `json:"cc,omitempty"`
	Bcc     []address `json:"bcc,omitempty"`
	ReplyTo []address `json:"reply_to,omitempty"`
	Subject string    `json:"subject"`
	Text    string    `json:"text,omitempty"`
	HTML    string    `json:"html,omitempty"`

	// automatic marks Assent's own mail, so that it gets no out-of-office replies.
	automatic bool
}

func (m message) recipients() []address { return slices.Concat(m.To, m.Cc, m.Bcc) }

// id returns the Message-ID, by which a person can find a doubtful message in a server's log.
func (m message) id(key string) string {
	_, domain := splitAddress(m.From.Address)
	return "<" + key + "@" + domain + ">"
}

// render returns the message as it is sent, without a Bcc header.
func render(call actions.Call[message]) ([]byte, error) {
	m := call.Input
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.SetGenHeader(gomail.HeaderMessageID, m.id(call.Key))
	msg.Subject(encodeSubject(m.Subject))
	if m.automatic {
		msg.SetGenHeader("Auto-Submitted", "auto-generated")
	}
	if m.Text != "" {
		msg.AddAlternativeString(gomail.TypeTextPlain, m.Text)
	}
	if m.HTML != "" {
		msg.AddAlternativeString(gomail.TypeTextHTML, m.HTML)
	}
	for _, file := range call.Files {
		// go-mail would write a name outside ASCII as an encoded word, which RFC 2047 forbids here.
		msg.AttachReadSeeker(file.Name, bytes.NewReader(file.Data), func(f *gomail.File) {
			f.Header.Set("Content-Type", file.ContentType)
			f.Header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
		})
	}
	out := bytes.NewBufferString(addressHeader("From", m.From) + addressHeader("To", m.To...) +
		addressHeader("Cc", m.Cc...) + addressHeader("Reply-To", m.ReplyTo...))
	if _, err := msg.WriteTo(out); err != nil {
		return nil, approval.Errorf(approval.CodeFailed, "The message could not be put together: %v.", err)
	}
	return out.Bytes(), nil
}
