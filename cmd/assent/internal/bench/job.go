//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/assent/assent/approval"
)

// reply is a response that has been read.
type reply struct {
	*http.Response
	body []byte
}

// send goes to each replica in turn. Like the floor's, this client is bare, since it shares the machine.
func (s *site) send(method, path, body string, headers ...string) reply {
	r := s.replicas[int(s.calls.Add(1))%len(s.replicas)]
	req := must(http.NewRequest(method, "http://"+r.address+path, strings.NewReader(body)))
	req.Host = s.replicas[0].address
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := s.client.Do(req)
	check(err)
	defer resp.Body.Close()
	return reply{resp, must(io.ReadAll(resp.Body))}
}

func (s *site) tool(name, arguments string) reply {
	return s.send(http.MethodPost, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`","arguments":`+arguments+`}}`,
		"Authorization", "Bearer "+agentKey, "Content-Type", "application/json", "Accept", "application/json, text/event-stream", "Mcp-Protocol-Version", "2025-11-25")
}

func (s *site) browse(method, path, form string) reply {
	return s.send(method, path, form, "Cookie", s.cookie, "Content-Type", "application/x-www-form-urlencoded", "Origin", s.url, "Sec-Fetch-Site", "same-origin")
}

// expect returns the body of a reply that must have that status.
func expect(status int, r reply) []byte {
	if r.StatusCode != status {
		log.Panicf("%s: %s: %s", r.Request.URL.Path, r.Status, r.body)
	}
	return r.body
}

// quoted returns what stands between the label and the next quotation mark.
func quoted(body []byte, label string) string {
	_, rest, found := bytes.Cut(body, []byte(label))
	if !found {
		log.Panicf("no %s in %s", label, body)
	}
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(value)
}

func (s *site) signIn(invitation string) {
	resp := s.browse(http.MethodPost, invitation, "password=correct+horse+battery")
	expect(http.StatusSeeOther, resp)
	for _, c := range resp.Cookies() {
		s.cookie += c.Name + "=" + c.Value + "; "
	}
}

func (s *site) prepare() (page, confirmation string) {
	reply := expect(http.StatusOK, s.tool("prepare_refund", fmt.Sprintf(`{"order":"A-%d","amount":"12.50","email":"ada@example.com"}`, s.orders.Add(1))))
	return approval.RequestPath(quoted(reply, `"request_id":"`)), `{"token":"` + quoted(reply, `"token":"`) + `","wait_seconds":50}`
}

func (s *site) approve(page string) {
	digest := quoted(expect(http.StatusOK, s.browse(http.MethodGet, page, "")), `name="digest" value="`)
	expect(http.StatusSeeOther, s.browse(http.MethodPost, page, "decision=approve&reason=&digest="+digest))
}

func (s *site) confirm(confirmation string) {
	for status := "pending"; status != "succeeded"; {
		reply := expect(http.StatusOK, s.tool("confirm_request", confirmation))
		if status = quoted(reply, `"status":"`); status != "pending" && status != "succeeded" {
			log.Panicf("%s", reply)
		}
	}
}

func (s *site) cycle() {
	page, confirmation := s.prepare()
	s.approve(page)
	s.confirm(confirmation)
}

// repeat has each client do cycles while more holds, and returns their times in milliseconds.
func (s *site) repeat(clients int, more func() bool) (times []float64) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	for range clients {
		wg.Go(func() {
			for more() {
				began := time.Now()
				s.cycle()
				mu.Lock()
				times = append(times, time.Since(began).Seconds()*1000)
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	s.countEffects()
	return times
}

func (s *site) countEffects() {
	if orders, effects := s.orders.Load(), s.effects.Load(); effects != 2*orders {
		log.Panicf("%d effects for %d orders", effects, orders)
	}
}

func (s *site) measure(clients int) (r run) {
	s.start()
	defer s.stop()
	for _, length := range []time.Duration{time.Second, time.Duration(*seconds) * time.Second} { // the first warms up
		began := time.Now()
		times := s.repeat(clients, func() bool { return time.Since(began) < length })
		r = run{float64(len(times)) / time.Since(began).Seconds(), percentile(times, 50), percentile(times, 99), s.replicas[0].megabytes("RssAnon")}
	}
	return r
}

// wait leaves that many confirms waiting. Release approves them, and expects each to succeed.
func (s *site) wait(n int) (release func()) {
	var wg sync.WaitGroup
	pages, confirmations := make([]string, n), make([]string, n)
	for i := range pages {
		pages[i], confirmations[i] = s.prepare()
	}
	for _, confirmation := range confirmations {
		wg.Go(func() { s.confirm(confirmation) })
	}
	time.Sleep(3 * time.Second) // for the last ones to arrive
	return func() {
		for _, page := range pages {
			s.approve(page)
		}
		wg.Wait()
		s.countEffects()
	}
}
