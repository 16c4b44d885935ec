package actions

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assent/assent/approval"
)

// contact is how a call to a connector's other side ended.
type contact struct {
	at      time.Time
	problem string
}

// noteCall takes an error from which the secrets are gone, and returns it.
func (c *Connector) noteCall(err error) error {
	last := contact{at: time.Now()}
	if err != nil {
		last.problem = Clip(err.Error(), maxMessage)
	}
	c.lastCall.Store(&last)
	return err
}

// noteRead is noteCall for a question, to which "it is not there" or "it has changed" is a sound answer.
func (c *Connector) noteRead(ctx context.Context, err error) error {
	switch code := approval.CodeOf(err); {
	case errors.Is(ctx.Err(), context.Canceled), code == approval.CodeInvalidInput: // which says nothing of the other side
	case code == "" || code == approval.CodeUnavailable:
		_ = c.noteCall(err)
	default:
		_ = c.noteCall(nil)
	}
	return err
}

// Health implements approval.Actions.
func (c *Catalog) Health() (all []approval.ConnectorHealth) {
	for name, reason := range c.offConnectors {
		all = append(all, approval.ConnectorHealth{Name: name, Type: c.types[name], Off: reason})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, s := range c.sources {
		h := approval.ConnectorHealth{Name: name, Type: c.types[name], Destination: s.Destination}
		if s.down != nil {
			h.Down = s.down.Error()
		}
		if last := s.lastCall.Load(); last != nil {
			h.Called, h.Problem = last.at, last.problem
		}
		all = append(all, h)
	}
	slices.SortFunc(all, func(a, b approval.ConnectorHealth) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
