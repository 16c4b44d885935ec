package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// What stays within each limit must not add up to a crash, or keep an approver out.

var (
	largeCalls = flag.Int("large-calls", 3, "how many calls of 16 MiB are sent at once")
	aLongMail  = fill(`{"to": ["ada@example.com"], "subject": "Long", "text": "*"}`, "word ", 100<<10)
)

func TestACallOfAnyShapeIsAnsweredInBoundedMemory(t *testing.T) {
	s := install(t).capped(320).start()
	const crowded = "limit of 200000 keys and values"
	for name, c := range map[string]struct{ call, piece, refusal string }{
		"tiny items in an argument": {toolCall("prepare_call_shop", shopJSON("[*0]")), "0,", "limit of 100000 values"},
		"tiny items in _meta":       {toolCall("list_requests", `{}, "_meta": {"a": [*{}]}`), "{},", crowded},
		"tiny items in the id":      {`{"method": "ping", "id": {"arguments": {"a": [*0]}}}`, "0,", crowded},
		"keys in a prompt":          {`{"method": "prompts/get", "id": 1, "params": {"arguments": {*"":""}}}`, `"":"",`, crowded},
		"brackets":                  {toolCall("prepare_call_shop", shopJSON("*")), "[", "limit of 64 levels"},
		"digits":                    {toolCall("prepare_call_shop", shopJSON("*")), "9", "limit of 256 characters"},
		"control characters":        {toolCall("prepare_call_shop", shopJSON(`"*"`)), "\x7f", "limit of 100000 invisible"},
		"no end":                    {`{"method": "ping", "id": "*`, "a", "not JSON"},
	} {
		s.measure(name, func() {
			contains(t, s.postAsOlderHost(t.Context(), fill(c.call, c.piece, 16*mib)), c.refusal, "Nothing was")
		})
	}
}

func TestAConfigOfAnyShapeIsCheckedInBoundedMemory(t *testing.T) {
	s := install(t).capped(1280) // the YAML library holds every token of a nested { }, which for the tiny items is most of this
	// bomb doubles a value 40 times.
	bomb := func(first, doubled string) string {
		lines := []string{"x-0: &a0 " + first + "\n"}
		for i := range 40 {
			lines = append(lines, fmt.Sprintf("x-%d: &a%[1]d %s\n", i+1, strings.ReplaceAll(doubled, "*", fmt.Sprint("*a", i))))
		}
		return strings.Join(lines, "")
	}
	long := strings.Repeat("k", mib/2)
	const tooLarge = "or of 32 MiB with every alias and key written out"
	for name, c := range map[string]struct{ anchors, value, refusal string }{
		"lists of aliases":        {bomb("lol", "[*, *]"), "*a40", tooLarge},
		"merges of aliases":       {bomb("{a: b}", "{<<: [*, *]}"), "*a40", tooLarge},
		"aliases of a long text":  {bomb(long, "[*, *]"), "*a16", tooLarge},
		"aliases of a long key":   {bomb("{? "+long+": a}", "[*, *]"), "*a16", tooLarge},
		"a long key above a list": {"", "{? " + long + ": " + listOf(50_000, "%d") + "}", tooLarge},
		"tiny items":              {"", fill("[*0]", "0,", mib-4096), tooLarge},
		"brackets":                {"", nested(mib / 3), "exceeded max depth"},
	} {
		s.write("bomb.yaml", c.anchors+s.read("assent.yaml")+"  bomb: {steps: [{uses: shop.request, with: {json: "+c.value+"}}]}\n")
		s.measure(name, func() { contains(t, s.fails("check", "--config", "bomb.yaml"), "bomb.yaml:", c.refusal) })
	}
}

func TestTheLargestRequestsTakeTurnsAndCanBeReadAndConfirmed(t *testing.T) {
	s := install(t).capped(1024).start()
	approver := s.person(lee)
	var calls sync.WaitGroup
	var prepared atomic.Pointer[string]
	s.measure("large prepares at once", func() {
		for i := range *largeCalls {
			calls.Go(func() {
				// An & takes five bytes on the page.
				call := fill(toolCall("prepare_call_shop", shopJSON(fmt.Sprintf(`{"%d": "*"}`, i))), "&", 16*mib)
				if got := s.postAsOlderHost(t.Context(), call); strings.Contains(got, `"status":"pending"`) {
					prepared.Store(&got)
				} else if !strings.Contains(got, "limit of 16 MiB together") {
					t.Errorf("%.300s", got)
				}
			})
		}
		s.agent(otherKey).prepare("send_email", aLongMail)
		approver.approve(s.agent(botKey).prepare("send_email", aMail))
		calls.Wait()
	})
	if prepared.Load() == nil {
		t.Fatal("no call was served")
	}
	field := func(name string) string {
		return regexp.MustCompile(`"` + name + `":"(.*?)"`).FindStringSubmatch(*prepared.Load())[1]
	}
	var digest []byte
	s.measure("a page", func() { // which is too long for the tests' browser
		resp, err := approver.client.Get(field("approval_url"))
		check(t, err)
		defer resp.Body.Close()
		source, err := io.ReadAll(resp.Body)
		check(t, err)
		equal(t, "the page has it all", bytes.Count(source, []byte("&amp;")) > 15*mib, true)
		digest = regexp.MustCompile(`name="digest" value="(\w+)"`).FindSubmatch(source)[1]
	})
	approver.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	approver.send(http.MethodPost, field("approval_url"), url.Values{"decision": {"approve"}, "digest": {string(digest)}}).is(http.StatusSeeOther)
	s.measure("twenty confirms", func() { s.confirmTwentyTimes(reply{Token: field("token")}) })
	equal(t, "effects", s.shop.count(), 1)
}

func TestSlowClientsKeepNobodyOut(t *testing.T) {
	s := install(t).capped(256).start()
	bot, approver := s.agent(botKey), s.person(lee)
	head := func(path, kind string, length int) string {
		return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/%s\r\nContent-Length: %d\r\n\r\n", path, botKey, kind, length)
	}
	const form = "x-www-form-urlencoded"
	var sent sync.WaitGroup
	for _, start := range []string{
		"", "GET / HTTP/1.1\r\nHost: local", head("/login", form, 64<<10) + strings.Repeat("a", 60<<10),
		head("/r/x/edit", form, 2*mib) + strings.Repeat("a", 2*mib-1), head("/mcp", "json", 16*mib) + strings.Repeat(" ", 32<<10),
	} {
		for range 150 {
			conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
			check(t, err)
			defer conn.Close()
			sent.Go(func() { _, _ = io.WriteString(conn, start) }) // the server may hang up first
		}
	}
	sent.Wait()
	s.measure("a request from start to end", func() { perform(bot, approver, "call_shop", aRefund) })
	equal(t, "effects", s.shop.count(), 1)
	s.agent(otherKey).prepare("send_email", aLongMail)
}

func TestAFloodOfSignInsKeepsNobodyElseOut(t *testing.T) {
	s := install(t).capped(320).edit("people:", "trusted_proxies: [127.0.0.1]\npeople:").start()
	s.person(lee)
	r := s.agent(botKey).prepare("call_shop", aRefund)

	const guessers = 500
	var flood sync.WaitGroup
	var answered atomic.Int32
	ctx, stop := context.WithCancel(t.Context())
	defer flood.Wait()
	defer stop()
	for i := range guessers {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/login", strings.NewReader(fmt.Sprintf("email=%d%%40example.com&password=guess", i)))
		check(t, err)
		req.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "X-Forwarded-For": {"192.0.2.7"}}
		flood.Go(func() {
			if resp, err := http.DefaultClient.Do(req); err == nil {
				resp.Body.Close()
				answered.Add(1)
			}
		})
	}
	eventually(t, "the flood has arrived", func() bool { return answered.Load() >= 10 })
	approver := s.stranger()
	s.measure("signing in", func() {
		approver.open("/login").press("Sign in", "email", lee, "password", password).is(http.StatusOK, "Inbox")
	})
	equal(t, "the approver overtook the flood", answered.Load() < guessers/2, true)
	s.measure("approving", func() { approver.approve(r) })
}
