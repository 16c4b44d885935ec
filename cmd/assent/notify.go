package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/email"
	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/notify"
)

// channelTypes makes the empty settings for each value of a channel's "type".
var channelTypes = map[string]func() notify.Medium{
	"email":   func() notify.Medium { return new(notify.Email) },
	"ntfy":    func() notify.Medium { return new(notify.Ntfy) },
	"slack":   func() notify.Medium { return new(notify.Slack) },
	"webhook": func() notify.Medium { return new(notify.Webhook) },
}

var channelName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,63}$`)

// notifications is how people and other systems are told.
type notifications struct {
	url      string
	channels []notify.Channel // those that are on
	remarks  []string
}

func (c *config) notifications(s *signIn) (*notifications, error) {
	n := &notifications{url: c.URL}
	if c.Notify == nil {
		return n, nil
	}
	for _, e := range c.doc.entries(c.Notify, keyPath{"notify"}) {
		channel, off := c.decodeChannel(e.key, e.value)
		if off != "" {
			n.remarks = append(n.remarks, fmt.Sprintf("Channel %s is off: %s.", e.key, off))
			continue
		}
		n.channels = append(n.channels, channel)
		n.remarks = append(n.remarks, c.channelRemarks(channel, s.groups())...)
	}
	return n, c.doc.err()
}

// start returns a ledger whose writes notify, and delivers until stop is called.
func (n *notifications) start(ctx context.Context, ledger approval.Ledger, people approval.Directory) (_ approval.Ledger, stop func(), err error) {
	notifier := notify.Notifier{Ledger: ledger, People: people, URL: n.url, Channels: n.channels}
	if n.channels != nil {
		ledger.Announcer = notifier.Announce
	}
	stop, err = notifier.Start(ctx)
	return ledger, stop, err
}

// decodeChannel also says why the channel is off, if it is.
func (c *config) decodeChannel(name string, node *yaml.Node) (channel notify.Channel, off string) {
	d, path := c.doc, keyPath{"notify", name}
	if !channelName.MatchString(name) {
		d.wrong(path, "a channel's name has at most 64 letters, digits, dashes and underscores, and starts with a letter or digit")
	}
	// A channel has a connector's type, enabled and egress.
	var common actions.ConnectorConfig
	entries := d.entries(node, path)
	medium, ok := channelTypes[d.typeOf(entries, path)]
	if !ok {
		d.wrong(path.to("type"), "give the channel one of these types: %s", sortedKeys(channelTypes))
		return channel, ""
	}
	channel = notify.NewChannel(name, medium())
	before := len(d.mistakes)
	d.decodeFields(entries, path, &common, &channel, channel.Medium)

	remote := ""
	if e, ok := channel.Medium.(interface{ Host() string }); ok && actions.RemoteHost(e.Host()) != "" {
		remote = "another machine" // even the host of a secret URL can be the secret
	}
	off = common.Bars(remote)
	if mail, ok := channel.Medium.(*notify.Email); ok && off == "" {
		off = c.connectMail(mail)
	}
	if off != "" {
		d.excuseUnset(before)
	} else if len(d.mistakes) == before {
		c.checkChannel(channel, path)
	}
	return channel, off
}

// connectMail lends a channel its connector, or says why that is off.
func (c *config) connectMail(mail *notify.Email) (off string) {
	node, path := c.Connectors[mail.Connector], keyPath{"connectors", mail.Connector}
	if node == nil {
		return ""
	}
	before := len(c.doc.mistakes)
	connector := c.doc.decodeConnector(node, path)
	settings, ok := connector.Settings.(*email.Config)
	if !ok || len(c.doc.mistakes) > before {
		return ""
	} else if off := connector.Off(); off != "" {
		return fmt.Sprintf("so is its connector %s, since %s", mail.Connector, off)
	}
	var err error
	mail.Send, err = settings.Mailer(actions.Site{Name: mail.Connector, Dir: filepath.Dir(c.file)})
	if m, ok := errors.AsType[*actions.Mistake](err); ok {
		c.doc.wrong(path.to(m.Key...), "%s", m.Problem)
	}
	return ""
}

func (c *config) checkChannel(channel notify.Channel, path keyPath) {
	if key, problem := channel.Medium.Check(); problem != "" {
		c.doc.wrong(path.to(key), "%s", problem)
	}
	if _, ok := channel.Medium.(*notify.Webhook); ok && channel.DigestEvery != 0 {
		c.doc.wrong(path.to("digest_every"), "a webhook gets one message for each event; remove this key")
	}
	for key, list := range map[string][]string{"actions": channel.Actions, "groups": channel.Groups} {
		if list != nil && len(list) == 0 {
			c.doc.wrong(path.to(key), "the list is empty, so nobody would be told anything; remove the key to have no limit")
		}
	}
	for i, action := range channel.Actions {
		if !c.mayOffer(action) {
			c.doc.wrong(path.to("actions", strconv.Itoa(i+1)), "there is no action %q; use any of: %s", action, sortedKeys(c.Actions))
		}
	}
}
