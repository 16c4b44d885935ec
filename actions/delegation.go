package actions

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assent/assent/approval"
)

// Delegation is a connector's as_user: what to ask for in exchange for the user's token (RFC 8693).
type Delegation struct {
	Audience string   `yaml:"audience"`
	Resource string   `yaml:"resource"`
	Scopes   []string `yaml:"scopes"`
	Issuer   Issuer   `yaml:"-"`
}

// Issuer gives out tokens for a Delegation. Its errors are CodeUnavailable or CodeForbidden, and hold no token.
type Issuer interface {
	// Egress is as for Config.
	Egress() string
	// Account changes when the issuer, or who Assent is to it, does.
	Account() string
	Exchange(ctx context.Context, user approval.AccessToken, d *Delegation) (approval.AccessToken, error)
	// ClientToken returns a token that stands for Assent itself.
	ClientToken(ctx context.Context, d *Delegation) (approval.AccessToken, error)
}

func (d *Delegation) egress() string {
	if d == nil || d.Issuer == nil {
		return ""
	}
	return d.Issuer.Egress()
}

func (c *Connector) delegate(d *Delegation) error {
	if d == nil {
		return nil
	}
	switch resource, err := url.Parse(d.Resource); {
	case !c.CallsAsUser:
		return errors.New("only an http connector, or an mcp connector with a url, can call as the user; remove this")
	case d.Audience == "" && d.Resource == "" && len(d.Scopes) == 0:
		return errors.New("say what the token is for, with audience, resource or scopes")
	case d.Resource != "" && (err != nil || !resource.IsAbs()):
		return Mistakef("resource", "give a whole URL, such as https://api.example.com; a plain name belongs under audience")
	}
	c.delegation = d
	c.Account += fmt.Sprintf("\nas_user %q %q %q %q", d.Issuer.Account(), d.Audience, d.Resource, d.Scopes)
	return nil
}

// as returns whom the connector calls as, in a request for that user.
func (c *Connector) as(user string) string {
	if c.delegation == nil {
		return ""
	}
	return user
}

// Admit implements approval.Actions.
func (c *Catalog) Admit(agent approval.Agent, name string) error {
	e, asUser := c.current.Load(), false
	if a := e.actions[name]; a != nil {
		asUser = slices.ContainsFunc(a.steps, func(s step) bool { return s.op.delegation != nil }) ||
			slices.ContainsFunc(a.lookups, func(l lookup) bool { return l.op.delegation != nil })
	} else if t := e.readTools[name]; t != nil {
		asUser = t.op.delegation != nil
	}
	if asUser && agent.Token == nil {
		return approval.Errorf(approval.CodeForbidden, "%s runs as the user, which takes their OAuth access token, and %s has only a key.", name, agent.Name).
			Then("Tell the user to connect to Assent by signing in, in place of the key.")
	}
	return nil
}

// loan is one call's use of its user's token. What it is exchanged for ends with that call, or
// with the run that the call starts, so it can serve nobody else.
type loan struct {
	user      approval.AccessToken
	mu        sync.Mutex
	exchanged map[*Delegation]approval.AccessToken
}

type (
	loanKey  struct{}
	tokenKey struct{}
)

// lastUse is how long before its end a token is exchanged anew, as after a slow earlier step.
const lastUse = 5 * time.Second

// Lend implements approval.Actions.
func (c *Catalog) Lend(ctx context.Context, agent approval.Agent) context.Context {
	if agent.Token == nil {
		return ctx
	}
	return context.WithValue(ctx, loanKey{}, &loan{user: *agent.Token, exchanged: map[*Delegation]approval.AccessToken{}})
}

// UserToken returns the bearer token for this call of an operation. It is "" only without Site.AsUser.
func UserToken(ctx context.Context) string {
	token, _ := ctx.Value(tokenKey{}).(string)
	return token
}

// borrow readies one call: it returns a context with the UserToken, and the connector with that among its secrets.
func (c *Connector) borrow(ctx context.Context) (context.Context, *Connector, error) {
	if c.delegation == nil {
		return ctx, c, nil
	}
	l, ok := ctx.Value(loanKey{}).(*loan)
	if !ok {
		return nil, nil, approval.Errorf(approval.CodeForbidden, "%s is called as the user, and their token is not at hand.", c.Destination)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	token, ok := l.exchanged[c.delegation]
	if !ok || !token.Expires.IsZero() && time.Until(token.Expires) < lastUse {
		var err error
		if token, err = c.delegation.Issuer.Exchange(ctx, l.user, c.delegation); err != nil {
			return nil, nil, err
		}
		l.exchanged[c.delegation] = token
	}
	wary := *c
	wary.Secrets = append([]string{token.Text, url.QueryEscape(token.Text), strings.ReplaceAll(token.Text, "/", `\/`)}, c.Secrets...)
	return context.WithValue(ctx, tokenKey{}, token.Text), &wary, nil
}

// recall answers a lookup from the plan that an approver has edited, who has no token of the user's.
// Pinned values are still read again at confirm.
func recall(edited *approval.Plan, l approval.Lookup) (json.RawMessage, error) {
	i := slices.IndexFunc(edited.Lookups, func(was approval.Lookup) bool {
		return was.Name == l.Name && was.Destination == l.Destination && was.Account == l.Account && bytes.Equal(was.Arguments, l.Arguments)
	})
	switch {
	case i < 0:
		return nil, approval.Errorf(approval.CodeRefused, "The %s would have to be looked up again as %s, which only their agent can do. Deny the request instead, and say what to ask for.", l.Name, l.As)
	case edited.Lookups[i].Absent():
		return nil, approval.Errorf(approval.CodeNotFound, "It was not there when the request was prepared.")
	case edited.Lookups[i].Value == nil:
		return nil, approval.Errorf(approval.CodeUnavailable, "It could not be read when the request was prepared.")
	}
	return edited.Lookups[i].Value, nil
}
