package main

import (
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-smtp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	hookSecret = "whsec_c2VjcmV0LW9mLXRoZS10ZXN0cy13ZWJob29rcw=="
	hookPath   = "/T0/s3cr3t-t0pic"
)

// notify adds a channel, for the next start.
func (s *server) notify(name, settings string, args ...any) *server {
	config := s.read("assent.yaml")
	if !strings.Contains(config, "\nnotify:\n") {
		config += "notify:\n"
	}
	s.write("assent.yaml", fmt.Sprintf("%s  %s: {%s}\n", config, name, fmt.Sprintf(settings, args...)))
	return s
}

func (s *server) webhook(name string, to *listener, more string) *server {
	return s.notify(name, "type: webhook, url: %s, secret: %q, %s", to.url, hookSecret, more)
}

// arrivals is what the far end of a channel has received.
type arrivals[T any] struct {
	t   *testing.T
	mu  sync.Mutex
	got []T
}

func (a *arrivals[T]) add(item T) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.got = append(a.got, item)
}

func (a *arrivals[T]) all() []T {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.got)
}

func (a *arrivals[T]) await(n int) []T {
	a.t.Helper()
	eventually(a.t, fmt.Sprint(n, " notifications have arrived"), func() bool { return len(a.all()) >= n })
	return a.all()
}

// listener stands in for Slack, ntfy or a webhook's receiver. It keeps every try, accepted or not.
type listener struct {
	arrivals[posted]
	url    string
	status atomic.Int32 // 0 is never to answer
}

type posted struct {
	header http.Header
	body   string
	status int
}

func newListener(t *testing.T, status int32) *listener {
	l := &listener{arrivals: arrivals[posted]{t: t}}
	l.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status := int(l.status.Load())
		if l.add(posted{r.Header, string(body), status}); status == 0 {
			<-r.Context().Done()
			return
		}
		http.Error(w, r.URL.String(), status)
	}))
	t.Cleanup(server.Close)
	l.url = server.URL + hookPath
	return l
}

func (l *listener) accepted() []posted {
	return slices.DeleteFunc(l.all(), func(p posted) bool { return p.status != http.StatusOK })
}

// verified returns a webhook's type, once the standard's own library has accepted its signature.
func (p posted) verified(t *testing.T) string {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(hookSecret)
	check(t, err)
	check(t, verifier.Verify([]byte(p.body), p.header))
	equal(t, "a changed body is accepted", verifier.Verify([]byte(p.body+" "), p.header) == nil, false)
	var event struct{ Type string }
	check(t, json.Unmarshal([]byte(p.body), &event))
	return event.Type
}

// postOffice is an SMTP server.
type postOffice struct{ arrivals[delivered] }

type delivered struct {
	to, subject, text string
	header            mail.Header
}

// mailThrough adds the connector "post", which no action uses.
func (s *server) mailThrough(refused string) *postOffice {
	office := &postOffice{arrivals[delivered]{t: s.t}}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(s.t, err)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
		return &smtpSession{office: office, refused: refused}, nil
	}))
	go server.Serve(l) //nolint:errcheck // it ends with Close
	s.t.Cleanup(func() { server.Close() })
	s.edit("connectors:\n", fmt.Sprintf("connectors:\n  post: {type: email, from: assent@example.com, smtp: {host: 127.0.0.1, port: %d, tls: none}}\n", l.Addr().(*net.TCPAddr).Port))
	return office
}

type smtpSession struct {
	office  *postOffice
	refused string
	to      []string
}

func (*smtpSession) Reset()                               {}
func (*smtpSession) Logout() error                        { return nil }
func (*smtpSession) Mail(string, *smtp.MailOptions) error { return nil }

func (s *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if s.to = append(s.to, to); to == s.refused {
		return &smtp.SMTPError{Code: 550, Message: "No such mailbox"}
	}
	return nil
}

func (s *smtpSession) Data(r io.Reader) error {
	m, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	subject, _ := new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject"))
	text, err := io.ReadAll(quotedprintable.NewReader(m.Body))
	s.office.add(delivered{strings.Join(s.to, ","), subject, string(text), m.Header})
	return err
}
