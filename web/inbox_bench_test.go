package web_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/approval"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

const benchConfig = `people:
  ana@example.com: {roles: [approver], groups: [support]}
  lee@example.com: {roles: [approver], groups: [support]}
  joe@example.com: {roles: [approver], groups: [legal]}
  kim@example.com: {roles: [approver], groups: [finance]}
  raj@example.com: {roles: [auditor]}
agents:
  support-bot: {key_sha256: "0000000000000000000000000000000000000000000000000000000000000000", actions: ["*"]}
limits: {open_requests: 1000000, prepares_per_minute: 100000000}
connectors:
  mail: {type: email, from: support@example.com, folder: outbox}
actions:
  send_email:
    uses: mail.send
    rules: [{from: [support], not_requester: true}]
  send_contract:
    uses: mail.send
    rules: [{from: [legal]}]
`

// prepareNumbered prepares a request. The agent acts for ana if the number is odd, and for a new user if not.
func prepareNumbered(b *testing.B, s *Site, action string, number int) approval.Snapshot {
	agent := s.Agent("support-bot")
	agent.User = Ana
	if number%2 == 0 {
		agent.User = fmt.Sprintf("user-%d@example.com", number)
	}
	r, err := s.Prepare(b.Context(), agent, action, fmt.Appendf(nil, `{"to": ["customer-%d@example.com"], "subject": "Your order", "text": "It has left."}`, number))
	s.Check(err)
	return r
}

// inParallel calls fn with each number from start up to end, so that many calls share a commit.
func inParallel(start, end int, fn func(int)) {
	const workers = 100
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for number := start + worker; number < end; number += workers {
				fn(number)
			}
		})
	}
	wg.Wait()
}

// BenchmarkInbox loads the inbox, which is also what an open inbox polls. Give it -benchtime 200x, since each
// turn of its last cases adds a request.
func BenchmarkInbox(b *testing.B) {
	const few = 5 // the oldest, which is the worst case for a scan
	for _, open := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint(open), func(b *testing.B) {
			s := NewSite(b, benchConfig, time.Now)
			inParallel(0, few, func(i int) { prepareNumbered(b, s, "send_contract", i) })
			inParallel(few, open, func(i int) { prepareNumbered(b, s, "send_email", i) })
			count := func(n int) string { return fmt.Sprintf(`<span class="count">%d</span>`, n) }
			for _, c := range []struct{ name, person, path, want string }{
				{"most", Lee, "/", count(open - few)},
				{"half", Ana, "/", count((open - few) / 2)},
				{"few", Joe, "/", count(few)},
				{"none", Kim, "/", "Nothing is waiting"},
				{"filtered", Raj, "/?action=send_contract", "customer-0@"},
				{"review", Joe, "/review", "customer-0@"},
			} {
				get := s.SignIn(c.person)
				b.Run(c.name, func(b *testing.B) {
					expectPage(b, get(c.path), c.want)
					for b.Loop() {
						expectPage(b, get(c.path), c.want)
					}
				})
			}
			next := open
			for _, c := range []struct{ name, person, want string }{
				{"none-arriving", Kim, "Nothing is waiting"},
				{"most-arriving", Lee, "Waiting for a decision"},
			} {
				get := s.SignIn(c.person)
				b.Run(c.name, func(b *testing.B) {
					for b.Loop() {
						b.StopTimer()
						next++
						prepareNumbered(b, s, "send_email", next)
						b.StartTimer()
						expectPage(b, get("/"), c.want)
					}
				})
			}
		})
	}
}

func expectPage(b *testing.B, page, want string) {
	if !strings.Contains(page, want) {
		b.Fatalf("%q is missing from:\n%.2000s", want, page)
	}
}
