package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// One agent must not use up the memory, disk or file descriptors that the others need.

func TestManyLargeAttachmentsAreStoredOnceAndReviewedAndSentWithinOneGiB(t *testing.T) {
	const mails, size = 20, 10_000_000
	s := install(t).capped(1024)
	key := s.scraped()
	bot, approver := s.start().agent(botKey), s.person(lee)
	file := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(file)
	attachment := base64.StdEncoding.EncodeToString(file)
	requests := make([]reply, mails)
	s.measure("prepares", func() {
		for i := range requests {
			var answer struct {
				Result struct{ StructuredContent reply }
			}
			text := s.postAsOlderHost(t.Context(), toolCall("prepare_send_email", fmt.Sprintf(
				`{"to": ["to%d@example.com"], "subject": "Scan", "text": "Here", "attachments": [{"filename": "scan.bin", "content_base64": "%s"}]}`, i, attachment)))
			check(t, json.NewDecoder(strings.NewReader(text[max(strings.Index(text, "{"), 0):])).Decode(&answer))
			requests[i] = answer.Result.StructuredContent
			equal(t, "status", requests[i].Status, "pending")
		}
	})

	s.measure("review together", func() {
		action, form := approver.open("/review").form("Approve")
		form.Del("pick")
		for _, box := range find(approver.open("/review").root, "input") {
			if attr(box, "name") == "pick" {
				form.Add("pick", attr(box, "value"))
			}
		}
		equal(t, "requests on the page", len(form["pick"]), mails)
		approver.send(http.MethodPost, action, form).is(http.StatusOK)
	})
	s.measure("confirms at once", func() {
		var confirms []<-chan reply
		for _, r := range requests {
			confirms = append(confirms, bot.confirmInBackground(r))
		}
		other := s.agent(otherKey)
		equal(t, "another agent meanwhile", other.approved(approver, "send_email", aLongMail).Status, "succeeded")
		for i, confirm := range confirms {
			got := <-confirm
			for got.Error.Retryable {
				got = bot.confirm(requests[i])
			}
			equal(t, "status", got.Status, "succeeded")
		}
	})
	equal(t, "mails", len(s.mails()), mails+1)
	ratio := s.scrape(key)["store_bytes"] / (mails * size)
	t.Logf("the store takes %.2f times the attachments", ratio)
	if ratio < 1 || ratio > 1.5 {
		t.Errorf("the store takes %.2f times the attachments, want at most 1.5", ratio)
	}
}

func TestReviewTogetherOffersNoBoxForARequestThatItCannotShow(t *testing.T) {
	s := running(t)
	bot := s.agent(botKey)
	bot.prepare("send_email", aLongMail)
	bot.prepare("call_shop", shopJSON(`"`+strings.Repeat("&", 200_000)+`"`))
	pg := s.person(lee).open("/review").is(http.StatusOK, "word word", "It is too long to show here, so decide it on its own page")
	equal(t, "boxes", strings.Count(pg.source, `name="pick"`), 1)
}

func TestADiffHasALimitOnItsLines(t *testing.T) {
	const limit = 100_000
	s := install(t).capped(512)
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lines := map[string]int{"/short": 1, "/longest": limit, "/too-long": limit + 1}[r.URL.Path]
		fmt.Fprintf(w, `{"text": %q}`, strings.Repeat("a\n", lines))
	}))
	defer source.Close()
	s.edit(s.shop.URL, source.URL).edit("\nactions:\n", `
actions:
  write:
    input: {properties: {name: {type: string}, text: {type: string}}}
    lookups:
      file: {uses: shop.request, with: {method: GET, path: "/${{ args.name }}"}, diff: {text: "${{ args.text }}"}}
    steps: [{uses: shop.request, with: {method: PUT, path: /file}}]
`).start()
	write := func(name string, lines int) string {
		return s.postAsOlderHost(t.Context(), toolCall("prepare_write", fmt.Sprintf(`{"name": %q, "text": %q}`, name, strings.Repeat("\n", lines))))
	}
	s.measure("at the limit", func() { contains(t, write("longest", limit), `"status":"pending"`) })
	for name, lines := range map[string]int{"short": 7_000_000, "longest": limit + 1, "too-long": 1} {
		s.measure(fmt.Sprint(name, " to ", lines, " lines"), func() { contains(t, write(name, lines), "limit_exceeded", "limit of 100000 lines for a diff") })
	}
}

func TestAnAgentThatPreparesAndCancelsInALoopStopsAtBytesPerDay(t *testing.T) {
	s := install(t).edit("people:", "limits: {bytes_per_day: 1.5 MB}\npeople:").start()
	bot := s.agent(botKey)
	var got reply
	prepared := 0
	for ; prepared < 20; prepared++ {
		got = bot.call("prepare_send_email", aLongMail)
		if got.Status != "pending" {
			break
		}
		equal(t, "status", bot.call("cancel_request", fmt.Sprintf(`{"token": %q}`, got.Token)).Status, "cancelled")
	}
	equal(t, "mails of 100 KiB, whose text a plan has three times", prepared, 4)
	contains(t, got.text, `"code":"limit_exceeded"`, "You may store 1.5 MB a day (bytes_per_day)", `"retryable":false`)
	s.restart()
	contains(t, s.agent(botKey).call("prepare_send_email", aLongMail).text, "bytes_per_day")
	contains(t, s.agent(botKey).call("check_permission", `{"action": "send_email", "arguments": `+aLongMail+`}`).text, `"allowed":false`, "bytes_per_day")
	s.agent(otherKey).prepare("send_email", aLongMail)
}

func TestTheReserveOfADiskIs256MiBOrATenthOfIt(t *testing.T) {
	t.Parallel()
	equal(t, "spare on a large disk", disk{total: 1 << 40, free: 300 << 20}.spare(), 44<<20)
	equal(t, "spare on a small disk", disk{total: 100 << 20, free: 9 << 20}.spare(), -1<<20)
	d, err := readDisk(t.TempDir())
	check(t, err)
	if d.free <= 0 || d.free > d.total {
		t.Errorf("the temporary folder's disk is %+v", d)
	}
}

// withDescriptors limits the open files of each later command.
func (s *server) withDescriptors(limit int) *server {
	s.program = filepath.Join(s.dir, "limited")
	s.write("limited", fmt.Sprintf("#!/bin/sh\nulimit -n %d\nexec '%s' \"$@\"\n", limit, binary))
	check(s.t, os.Chmod(s.program, 0o755))
	return s
}

// flood sends the same call n times at once, each on a connection that the client would keep open.
// It returns how many replies have had each of the texts so far.
func (s *server) flood(n int, call string, texts ...string) map[string]*atomic.Int32 {
	counts := map[string]*atomic.Int32{}
	for _, text := range texts {
		counts[text] = new(atomic.Int32)
	}
	var calls sync.WaitGroup
	s.t.Cleanup(calls.Wait)
	for range n {
		calls.Go(func() {
			req, _ := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+"/mcp", strings.NewReader(call))
			req.Header = http.Header{"Authorization": {"Bearer " + botKey}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
			resp, err := new(http.Transport).RoundTrip(req)
			if err != nil {
				return
			}
			defer resp.Body.Close()
			body, _ := io.ReadAll(resp.Body)
			for text, count := range counts {
				if strings.Contains(string(body), text) {
					count.Add(1)
				}
			}
		})
	}
	return counts
}

func TestMoreWaitingConfirmsThanDescriptorsLockNobodyOut(t *testing.T) {
	const confirms, share = 1100, 1024 / 4 / 2 // for each of two agents
	s := install(t).withDescriptors(1024).start()
	r := s.agent(botKey).prepare("call_shop", aRefund)
	replies := s.flood(confirms, toolCall("confirm_request", confirmation(r, 50)), "too_many_waiting", `"status":"succeeded"`)
	eventually(t, "those past the agent's share have answered", func() bool { return replies["too_many_waiting"].Load() >= confirms-share })

	contains(t, s.succeeds("stop-switch", "status"), "is off")
	other := s.agent(otherKey)
	mail := other.prepare("send_email", aMail)
	waiting := other.confirmInBackground(mail)
	approver := s.person(lee)
	approver.approve(mail)
	equal(t, "the other agent's confirm", (<-waiting).Status, "succeeded")
	approver.approve(r)
	eventually(t, "all have answered", func() bool {
		return replies["too_many_waiting"].Load()+replies[`"status":"succeeded"`].Load() == confirms
	})
	equal(t, "effects", s.shop.count(), 1)
}

func TestMoreSlowLookupsThanDescriptorsLockNobodyOut(t *testing.T) {
	const prepares, share = 300, 256 / 4 / 2
	s := install(t).withDescriptors(256).edit("\nactions:\n", `
actions:
  slow:
    lookups: {order: {uses: shop.request, with: {method: GET, path: /slow}}}
    steps: [{uses: shop.request, with: {method: POST, path: /refunds}}]
`).start()
	refusal := fmt.Sprintf("limit of %d calls in progress", share)
	replies := s.flood(prepares, toolCall("prepare_slow", "{}"), refusal)
	eventually(t, "those past the agent's share have answered", func() bool { return replies[refusal].Load() >= prepares-share })
	other := s.agent(otherKey)
	equal(t, "another agent", other.approved(s.person(lee), "send_email", aMail).Status, "succeeded")
}

func TestOneUsersLargeCallHoldsUpNoOtherUserOfTheAgent(t *testing.T) {
	f := installTeam(t).withOAuth()
	f.start()
	stalled, err := net.Dial("tcp", strings.TrimPrefix(f.url, "http://"))
	check(t, err)
	defer stalled.Close()
	// The write returns only once the server reads on, which it does with the whole allowance in hand.
	_, err = fmt.Fprintf(stalled, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		f.idp.token(ana), 16*mib, strings.Repeat(" ", 16*mib-1))
	check(t, err)
	f.user(kim).prepare("send_email", aLongMail)
}
