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

// send sends a request, to each replica in turn. Like the floor's, this client is bare, since it shares the
// machine.
func (d *deployment) send(method, path, body string, headers ...string) reply {
	r := d.replicas[int(d.calls.Add(1))%len(d.replicas)]
	req := must(http.NewRequest(method, "http://"+r.address+path, strings.NewReader(body)))
	req.Host = d.replicas[0].address
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := d.client.Do(req)
	check(err)
	defer resp.Body.Close()
	return reply{resp, must(io.ReadAll(resp.Body))}
}

func (d *deployment) tool(name, arguments string) reply {
	return d.send(http.MethodPost, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`","arguments":`+arguments+`}}`,
		"Authorization", "Bearer "+agentKey, "Content-Type", "application/json", "Accept", "application/json, text/event-stream", "Mcp-Protocol-Version", "2025-11-25")
}

func (d *deployment) browse(method, path, form string) reply {
	return d.send(method, path, form, "Cookie", d.cookie, "Content-Type", "application/x-www-form-urlencoded", "Origin", d.url, "Sec-Fetch-Site", "same-origin")
}

// expect returns the body of a reply that must have that status.
func expect(status int, r reply) []byte {
	if r.StatusCode != status {
		log.Panicf("%s: %s: %s", r.Request.URL.Path, r.Status, r.body)
	}
	return r.body
}

// valueAfter returns what stands between the label and the next quotation mark.
func valueAfter(body []byte, label string) string {
	_, rest, found := bytes.Cut(body, []byte(label))
	if !found {
		log.Panicf("no %s in %s", label, body)
	}
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(value)
}

func (d *deployment) signIn(invitation string) {
	resp := d.browse(http.MethodPost, invitation, "password=correct+horse+battery")
	expect(http.StatusSeeOther, resp)
	for _, c := range resp.Cookies() {
		d.cookie += c.Name + "=" + c.Value + "; "
	}
}

// nextOrder returns the arguments of a refund that has not been asked for.
func (d *deployment) nextOrder() string {
	return fmt.Sprintf(`{"order":"A-%d","amount":"12.50","email":"ada@example.com"}`, d.orders.Add(1))
}

func (d *deployment) prepare() (page, token string) {
	reply := expect(http.StatusOK, d.tool("prepare_refund", d.nextOrder()))
	return approval.RequestPath(valueAfter(reply, `"request_id":"`)), valueAfter(reply, `"token":"`)
}

func (d *deployment) approve(page string) {
	digest := valueAfter(expect(http.StatusOK, d.browse(http.MethodGet, page, "")), `name="digest" value="`)
	expect(http.StatusSeeOther, d.browse(http.MethodPost, page, "decision=approve&reason=&digest="+digest))
}

func (d *deployment) confirm(token string) {
	for status := "pending"; status != "succeeded"; {
		reply := expect(http.StatusOK, d.tool("confirm_request", `{"token":"`+token+`","wait_seconds":50}`))
		status = valueAfter(reply, `"status":"`)
		if status != "pending" && status != "succeeded" {
			log.Panicf("%s", reply)
		}
	}
}

func (d *deployment) cycle() {
	page, token := d.prepare()
	d.approve(page)
	d.confirm(token)
}

// repeat has each client do cycles while more holds, and returns their times in milliseconds.
func (d *deployment) repeat(clients int, more func() bool) (times []float64) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	for range clients {
		wg.Go(func() {
			for more() {
				began := time.Now()
				d.cycle()
				mu.Lock()
				times = append(times, time.Since(began).Seconds()*1000)
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	d.countEffects()
	return times
}

func (d *deployment) countEffects() {
	if orders, effects := d.orders.Load(), d.effects.Load(); effects != 2*orders {
		log.Panicf("%d effects for %d orders", effects, orders)
	}
}

func (d *deployment) measure(clients int) (r run) {
	d.start()
	defer d.stop()
	for _, length := range []time.Duration{time.Second, time.Duration(*seconds) * time.Second} { // the first warms up
		began := time.Now()
		times := d.repeat(clients, func() bool { return time.Since(began) < length })
		r = run{float64(len(times)) / time.Since(began).Seconds(), percentile(times, 50), percentile(times, 99), d.replicas[0].megabytes("RssAnon")}
	}
	return r
}

// holdConfirms leaves n confirms waiting. The returned function approves them, and expects each to succeed.
func (d *deployment) holdConfirms(n int) (release func()) {
	var wg sync.WaitGroup
	pages, tokens := make([]string, n), make([]string, n)
	for i := range pages {
		pages[i], tokens[i] = d.prepare()
	}
	for _, token := range tokens {
		wg.Go(func() { d.confirm(token) })
	}
	time.Sleep(3 * time.Second) // for the last ones to arrive
	return func() {
		for _, page := range pages {
			d.approve(page)
		}
		wg.Wait()
		d.countEffects()
	}
}
