package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-smtp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// orderAPI has one order, whose version a POST to /change raises. It answers the first POST to
// /busy with 429, after calling whileRefusing.
type orderAPI struct {
	version       atomic.Int32
	keys          buffer // the Idempotency-Key of each POST to /busy
	whileRefusing func()
}

func (o *orderAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/change":
		o.version.Add(1)
	case "/busy":
		first := o.keys.String() == ""
		fmt.Fprintln(&o.keys, r.Header.Get("Idempotency-Key"))
		if first {
			o.whileRefusing()
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}
	fmt.Fprintf(w, `{"version": %d}`, o.version.Load())
}

func TestA429IsTriedAgainUnlessAStopOrAChangedPinHasComeSince(t *testing.T) {
	t.Parallel()
	const busy, change = `{uses: shop.request, with: {method: POST, path: /busy}}`, `{uses: shop.request, with: {method: POST, path: /change}}`
	changePin := func(_ *server, api *orderAPI) { api.version.Add(1) }
	for name, c := range map[string]struct {
		steps          string
		meanwhile      func(*server, *orderAPI)
		status, reason string
		posts          int
	}{
		"nothing changes":                 {busy, nil, "succeeded", "", 2},
		"its own first step changes it":   {change + ", " + busy, nil, "succeeded", "", 2},
		"the pin changes":                 {busy, changePin, "failed", "What changed: order.version", 1},
		"the pin changes in a later step": {change + ", " + busy, changePin, "partial", "What changed: order.version", 1},
		"a stop":                          {busy, func(s *server, _ *orderAPI) { _, _ = s.run("stop-switch", "on") }, "failed", "The stop switch was used", 1},
	} {
		t.Run(name, func(t *testing.T) {
			s, api := install(t), new(orderAPI)
			api.whileRefusing = func() {
				if c.meanwhile != nil {
					c.meanwhile(s, api)
				}
			}
			provider := httptest.NewServer(api)
			defer provider.Close()
			s.edit(s.shop.URL, provider.URL).edit("\nactions:\n", `
actions:
  update:
    lookups: {order: {uses: shop.request, with: {method: GET, path: /order}, pin: [version]}}
    steps: [`+c.steps+"]\n").start()
			bot := s.agent(botKey)
			got := bot.approved(s.person(lee), "update", "{}")
			equal(t, "status of "+got.text, got.Status, c.status)
			contains(t, got.Error.Message, c.reason)
			keys := strings.Fields(api.keys.String())
			equal(t, "posts", len(keys), c.posts)
			equal(t, "the key of the last", keys[len(keys)-1], keys[0])
		})
	}
}

func TestAStopWhileThePinsAreReadHoldsTheLaterStep(t *testing.T) {
	s := install(t)
	var posts buffer
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			fmt.Fprint(&posts, r.URL.Path)
		} else if posts.String() != "" {
			_, _ = s.run("stop-switch", "on")
		}
		fmt.Fprint(w, `{"version": 1}`)
	}))
	defer provider.Close()
	s.edit(s.shop.URL, provider.URL).edit("\nactions:\n", `
actions:
  update:
    lookups: {order: {uses: shop.request, with: {method: GET, path: /order}, pin: [version]}}
    steps: [{uses: shop.request, with: {method: POST, path: /one}}, {uses: shop.request, with: {method: POST, path: /two}}]
`).start()
	contains(t, s.agent(botKey).approved(s.person(lee), "update", "{}").text, `"status":"partial"`, "The stop switch was used")
	equal(t, "posts", posts.String(), "/one")
}

func TestARunFreesAConnectorThatItsLaterStepsDoNotUse(t *testing.T) {
	s := install(t).edit("folder: outbox", "folder: outbox, concurrency: 1").edit("\nactions:\n", `
actions:
  tell_and_wait:
    steps: [{uses: mail.send, with: `+aMail+`}, {uses: shop.request, with: {method: POST, path: /slow}}]
`).start()
	bot, approver := s.agent(botKey), s.person(lee)
	r := bot.prepare("tell_and_wait", "{}")
	approver.approve(r)
	bot.confirmInBackground(r)
	eventually(t, "the second step is in flight", func() bool { return s.shop.count() == 1 })
	equal(t, "another agent's mail", s.agent(otherKey).approved(approver, "send_email", aMail).Status, "succeeded")
	s.shop.release()
}

func TestAWrappedServers429IsTriedAgain(t *testing.T) {
	s := install(t)
	var calls, effects atomic.Int32
	tool := mcp.NewServer(&mcp.Implementation{Name: "crm"}, nil)
	tool.AddTool(&mcp.Tool{Name: "add", InputSchema: json.RawMessage(`{"type": "object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		effects.Add(1)
		return &mcp.CallToolResult{}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tool }, &mcp.StreamableHTTPOptions{Stateless: true})
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		if strings.Contains(string(body), `"tools/call"`) && calls.Add(1) == 1 {
			http.Error(w, "Slow down", http.StatusTooManyRequests)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(provider.Close)
	bot := s.edit("connectors:\n", "connectors:\n  crm: {type: mcp, url: "+provider.URL+"}\n").start().agent(botKey)
	equal(t, "status", bot.approved(s.person(lee), "crm_add", "{}").Status, "succeeded")
	equal(t, "calls and effects", fmt.Sprint(calls.Load(), effects.Load()), "2 1")
}

// crowdedMailServer answers 432 to the first message, and holds the others until release is closed.
type crowdedMailServer struct {
	release chan struct{}

	mu                             sync.Mutex
	offered, atOnce, most, arrived int
}

func (*crowdedMailServer) Reset()                               {}
func (*crowdedMailServer) Logout() error                        { return nil }
func (*crowdedMailServer) Mail(string, *smtp.MailOptions) error { return nil }
func (*crowdedMailServer) Rcpt(string, *smtp.RcptOptions) error { return nil }

func (m *crowdedMailServer) Data(r io.Reader) error {
	_, err := io.Copy(io.Discard, r)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.offered++
	if m.offered == 1 {
		return &smtp.SMTPError{Code: 432, Message: "Concurrent connections limit exceeded"}
	}
	m.atOnce++
	m.most = max(m.most, m.atOnce)
	m.mu.Unlock()
	<-m.release
	m.mu.Lock()
	m.atOnce--
	m.arrived++
	return err
}

func (m *crowdedMailServer) counts() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return fmt.Sprintf("%d at most, %d arrived", m.most, m.arrived)
}

func TestSMTPGetsThreeAtOnceAndA432IsTriedAgain(t *testing.T) {
	t.Parallel()
	for setting, limit := range map[string]int{"": 3, "concurrency: 1,": 1} {
		t.Run(setting, func(t *testing.T) {
			const mails = 6
			s, receiver := install(t), &crowdedMailServer{release: make(chan struct{})}
			l, err := net.Listen("tcp", "127.0.0.1:0")
			check(t, err)
			mailServer := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return receiver, nil }))
			go mailServer.Serve(l) //nolint:errcheck // it ends with Close
			defer mailServer.Close()
			release := sync.OnceFunc(func() { close(receiver.release) })
			defer release()
			s.edit("folder: outbox", fmt.Sprintf("%s smtp: {host: 127.0.0.1, port: %d, tls: none}", setting, l.Addr().(*net.TCPAddr).Port)).start()

			bot, approver := s.agent(botKey), s.person(lee)
			var requests []reply
			var confirms []<-chan reply
			for i := range mails {
				requests = append(requests, bot.prepare("send_email", strings.Replace(aMail, "ada@", fmt.Sprint("to", i, "@"), 1)))
				approver.approve(requests[i])
			}
			for _, r := range requests {
				confirms = append(confirms, bot.confirmInBackground(r))
			}
			eventually(t, "the connector is full", func() bool { return receiver.counts() == fmt.Sprint(limit, " at most, 0 arrived") })
			// The refused mail is claimed too, but has given up its slot. The rest wait, and can still be denied.
			contains(t, bot.call("list_requests", `{"status": "approved"}`).text, fmt.Sprintf(`"total":%d`, mails-limit-1))
			equal(t, "another connector meanwhile", bot.approved(approver, "call_shop", aRefund).Status, "succeeded")

			release()
			for _, confirm := range confirms {
				equal(t, "status", (<-confirm).Status, "succeeded")
			}
			equal(t, "mails", receiver.counts(), fmt.Sprintf("%d at most, %d arrived", limit, mails))
		})
	}
}

func TestCheckNamesAMistakeInALimit(t *testing.T) {
	s := install(t)
	config := s.read("assent.yaml")
	for mistake, want := range map[string]string{
		"limits: {bytes_per_day: 0}":        "limits.bytes_per_day: expected a size above zero",
		`limits: {bytes_per_day: "1,5 GB"}`: "with no comma",
		"limits: {bytes_per_day: lots}":     "such as 500MB",
		"limits: {bytes_per_day: -1}":       "expected a size above zero",
		"limits: {waiting_confirms: 0}":     "limits.waiting_confirms: must be at least 1",
	} {
		s.write("assent.yaml", mistake+"\n"+config)
		contains(t, s.fails("check"), "assent.yaml:1", want)
	}
	s.write("assent.yaml", config)
	contains(t, s.edit("folder: outbox", "folder: outbox, concurrency: 0").fails("check"), "connectors.mail.concurrency: give how many")
}
