package email

import (
	"context"

	"github.com/assent/assent/actions"
)

// Mailer sends Assent's own plain-text mail. The id becomes part of the Message-ID.
type Mailer func(ctx context.Context, id, to, subject, text string) error

// Mailer returns a Mailer that sends as the connector does, with the same checks. It is not for agents' mail.
func (c *Config) Mailer(site actions.Site) (Mailer, error) {
	connector, err := c.Open(site)
	if err != nil {
		return nil, err
	}
	op := connector.Operations["send"].(actions.Op[arguments, message])
	return func(ctx context.Context, id, to, subject, text string) error {
		draft, err := op.Plan(ctx, arguments{To: []string{to}, Subject: subject, Text: text})
		if err == nil {
			draft.Input.automatic = true
			_, err = op.Execute(ctx, actions.Call[message]{Key: id, Input: draft.Input})
		}
		return connector.RedactError(err)
	}, nil
}
