package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/html"
)

// agent is a connection of the official MCP client.
type agent struct {
	t       *testing.T
	session *mcp.ClientSession
}

type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}

func (s *server) agent(key string) agent {
	s.t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.t.Context(),
		&mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(key)}}, nil)
	check(s.t, err)
	s.t.Cleanup(func() { session.Close() })
	return agent{s.t, session}
}

type reply struct {
	Status, Summary, Message, Token string
	ID                              string `json:"request_id"`
	URL                             string `json:"approval_url"`
	Replayed                        bool
	Result                          json.RawMessage
	Steps                           []struct {
		Name, Status string
		SettledBy    string `json:"settled_by"`
	}
	Error struct {
		Code, Message string
		Retryable     bool
	}
	text string
}

func (a agent) try(tool, arguments string) (reply, error) {
	return a.tryWithin(a.t.Context(), tool, arguments)
}

func (a agent) tryWithin(ctx context.Context, tool, arguments string) (r reply, err error) {
	result, err := a.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return r, err
	}
	r.text = result.Content[0].(*mcp.TextContent).Text
	return r, json.Unmarshal([]byte(r.text), &r)
}

func (a agent) call(tool, arguments string) reply {
	a.t.Helper()
	r, err := a.try(tool, arguments)
	check(a.t, err)
	return r
}

// prepare expects a request that waits for a person.
func (a agent) prepare(action, arguments string) reply {
	a.t.Helper()
	r := a.call("prepare_"+action, arguments)
	if r.Status != "pending" {
		a.t.Fatal("not prepared:", r.text)
	}
	return r
}

func confirmation(r reply, wait int) string {
	return fmt.Sprintf(`{"token": %q, "wait_seconds": %d}`, r.Token, wait)
}

func (a agent) confirm(r reply) reply {
	a.t.Helper()
	return a.call("confirm_request", confirmation(r, 0))
}

// confirmInBackground waits as long as the server will. The reply is zero if the call breaks.
func (a agent) confirmInBackground(r reply) <-chan reply {
	done := make(chan reply, 1)
	go func() {
		got, _ := a.try("confirm_request", confirmation(r, 50))
		done <- got
	}()
	return done
}

// confirmTwentyTimes expects equal successes from 20 connections at once, one of them not a replay.
func (s *server) confirmTwentyTimes(r reply) reply {
	s.t.Helper()
	var wg sync.WaitGroup
	replies, start := make([]reply, 20), make(chan struct{})
	for i := range replies {
		a := s.agent(botKey)
		wg.Go(func() {
			<-start
			replies[i] = <-a.confirmInBackground(r)
		})
	}
	close(start)
	wg.Wait()
	firsts := 0
	for _, got := range replies {
		equal(s.t, "status", got.Status, "succeeded")
		equal(s.t, "reply", got.asReplay(), replies[0].asReplay())
		if !got.Replayed {
			firsts++
		}
	}
	equal(s.t, "replies that are not replays", firsts, 1)
	return replies[0]
}

func (r reply) asReplay() string {
	return strings.Replace(r.text, `"replayed":false`, `"replayed":true`, 1)
}

const (
	password = "correct horse battery"
	aMail    = `{"to": ["ada@example.com"], "subject": "Your refund", "text": "We have refunded 12.50 EUR."}`
	aRefund  = `{"method": "POST", "path": "/refunds", "json": {"amount": "12.50"}}`
)

func post(path string) string { return fmt.Sprintf(`{"method": "POST", "path": %q}`, path) }

// person is a browser without JavaScript: it keeps cookies, and submits the forms that it is shown.
type person struct {
	t      *testing.T
	base   string
	client *http.Client
}

func (s *server) stranger() person {
	jar, _ := cookiejar.New(nil)
	return person{s.t, s.url, &http.Client{Jar: jar}}
}

func (s *server) invite(email string) string {
	s.t.Helper()
	link, err := s.command("invite", email).Output()
	check(s.t, err)
	return strings.TrimSpace(string(link))
}

func (s *server) person(email string) person {
	s.t.Helper()
	p := s.stranger()
	p.open(s.invite(email)).press("Set password and sign in", "password", password).is(http.StatusOK, "Inbox")
	return p
}

type page struct {
	person
	status int
	url    *url.URL
	header http.Header
	source string
	root   *html.Node
}

// send makes a request, with headers given as names and values in turn.
func (p person) send(method, address string, form url.Values, headers ...string) page {
	p.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = p.base + address
	}
	req, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
	check(p.t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := p.client.Do(req)
	check(p.t, err)
	defer resp.Body.Close()
	source, err := io.ReadAll(resp.Body)
	check(p.t, err)
	root, err := html.Parse(strings.NewReader(string(source)))
	check(p.t, err)
	return page{p, resp.StatusCode, resp.Request.URL, resp.Header, string(source), root}
}

func (p person) open(address string) page {
	p.t.Helper()
	return p.send(http.MethodGet, address, nil)
}

func (p person) approve(r reply) {
	p.t.Helper()
	p.open(r.URL).press("Approve").is(http.StatusOK, "Approved by")
}

func (pg page) is(status int, texts ...string) page {
	pg.t.Helper()
	contains(pg.t, textOf(pg.root), texts...)
	equal(pg.t, "status of "+pg.url.Path, pg.status, status)
	return pg
}

// form returns what pressing a button would send, with typed fields as names and values in turn.
func (pg page) form(button string, typed ...string) (action string, values url.Values) {
	pg.t.Helper()
	for _, form := range find(pg.root, "form") {
		for _, b := range find(form, "button") {
			if textOf(b) != button {
				continue
			}
			values = url.Values{}
			for _, field := range append(find(form, "input"), b) {
				values.Set(attr(field, "name"), attr(field, "value"))
			}
			for i := 0; i < len(typed); i += 2 {
				values.Set(typed[i], typed[i+1])
			}
			target, err := pg.url.Parse(attr(form, "action"))
			check(pg.t, err)
			return target.String(), values
		}
	}
	pg.t.Fatalf("no button %q in: %s", button, textOf(pg.root))
	return "", nil
}

func (pg page) press(button string, typed ...string) page {
	pg.t.Helper()
	action, values := pg.form(button, typed...)
	return pg.send(http.MethodPost, action, values, "Origin", pg.base, "Sec-Fetch-Site", "same-origin")
}

func (pg page) follow(link string) page {
	pg.t.Helper()
	for _, a := range find(pg.root, "a") {
		if strings.HasPrefix(textOf(a), link) {
			return pg.open(attr(a, "href"))
		}
	}
	pg.t.Fatalf("no link %q in: %s", link, textOf(pg.root))
	return page{}
}

func (pg page) texts(tag string) string {
	var texts []string
	for _, n := range find(pg.root, tag) {
		texts = append(texts, textOf(n))
	}
	return strings.Join(texts, "|")
}

func find(root *html.Node, tag string) (found []*html.Node) {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && n.Data == tag {
			found = append(found, n)
		}
	}
	return found
}

func attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func textOf(root *html.Node) string {
	var text strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
