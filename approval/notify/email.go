package notify

import (
	"context"
	"fmt"
	"strings"
)

// Email is the Medium that sends a separate email to each person who can act.
type Email struct {
	// Connector names the email connector that sends.
	Connector string `yaml:"connector"`
	// Send is that connector's. Its errors are whole sentences that hold no secret.
	Send func(ctx context.Context, id, to, subject, text string) error `yaml:"-"`
}

// Check implements Medium.
func (e *Email) Check() (key, problem string) {
	if e.Send == nil {
		return "connector", "name the connector of type email that is to send, such as connector: mail"
	}
	return "", ""
}

func (e *Email) send(ctx context.Context, d delivery) *failure {
	m := d.message()
	subject := m.title
	var text strings.Builder
	for _, entry := range m.entries {
		fmt.Fprintf(&text, "%s: %s\n%s\n%s\n\n", entry.heading, entry.summary, entry.details, entry.link.url)
	}
	if m.digest {
		fmt.Fprintf(&text, "%s\n%s\n\n", strings.TrimSpace(m.more+" "+m.link.label+":"), m.link.url)
	} else {
		// Mail programs would decode what starts like an encoded word.
		subject += ": " + strings.ReplaceAll(m.entries[0].summary, "=?", "= ?")
	}
	text.WriteString("Sent by Assent. Opening a link decides nothing, and neither does a reply.\n")
	err := e.Send(ctx, d.id(), d.to.Email, subject, text.String())
	if err == nil {
		return nil
	}
	// A digest's problem is stored with each of its requests, where erasing another would not find it.
	cause := err.Error()
	if m.digest {
		for _, entry := range m.entries {
			cause = strings.ReplaceAll(cause, entry.summary, "[summary]")
		}
	}
	return &failure{problem: fmt.Sprintf("%s The operator should check the address, the mail server and the connector %s.", cause, e.Connector)}
}
