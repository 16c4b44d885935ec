package e2e

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

var batchSize = flag.Int("batch", 60, "how many mails TestKillDuringABatchSendsNobodyTwoMails asks for, up to 1000")

// approveBatch approves the items at those positions on a batch's page, which denies the others.
func approveBatch(p Person, page string, positions ...int) {
	form := map[string][]string{"decision": {"approve"}}
	for _, field := range FindNodes(p.Open(page).Is(http.StatusOK).Root, "input") {
		if Attr(field, "type") == "hidden" {
			form[Attr(field, "name")] = []string{Attr(field, "value")}
		}
	}
	for _, position := range positions {
		form["pick"] = append(form["pick"], fmt.Sprint(position))
	}
	p.Send(http.MethodPost, page, form).Is(http.StatusOK)
}

func TestKillDuringABatchSendsNobodyTwoMails(t *testing.T) {
	const inFlight = 4
	s, n := Install(t), *batchSize
	smtp := UseMailServer(s, "")
	s.Edit("post: {", fmt.Sprintf("post: {concurrency: %d, ", inFlight)).Edit("uses: mail.send", "uses: post.send").Start()
	var items, want []string
	var picked []int
	for i := 1; i <= n; i++ {
		items = append(items, fmt.Sprintf(`{"to": ["c%d@example.com"], "subject": "Order %[1]d", "text": "Dear customer %[1]d, it is on its way."}`, i))
		if i != 1 && i != n/2 && i != n {
			picked, want = append(picked, i), append(want, fmt.Sprintf("c%d@example.com Order %[1]d", i))
		}
	}
	began, bot := time.Now(), s.Agent(BotKey)
	prepared := bot.Prepare("batch", `{"action": "send_email", "items": [`+strings.Join(items, ",")+`]}`)
	smtp.RepliesLeft.Store(int64(n / 2))
	broken := ConfirmInBackground(bot, prepared)
	approveBatch(s.Person(Ana), prepared.ApprovalURL, picked...)
	smtp.Await(n/2 + inFlight)
	s.Kill()
	<-broken
	smtp.RepliesLeft.Store(math.MaxInt64)

	bot = s.Start().Agent(BotKey)
	found := bot.Call("get_request", `{"request_id": "`+prepared.RequestID+`"}`)
	Contains(t, found.Text, fmt.Sprintf(`{"approved":%d,"denied":3,"succeeded":%d,"unknown":%d}`, n-3-n/2-inFlight, n/2, inFlight))
	last := <-ConfirmInBackground(bot, prepared)
	Contains(t, last.Text, `"outcome_unknown"`, fmt.Sprintf(`{"denied":3,"succeeded":%d,"unknown":%d}`, n-3-inFlight, inFlight))
	Equal(t, "result of a further confirm", string(bot.Confirm(prepared).Result), string(last.Result))
	var got []string
	for _, mail := range smtp.All() {
		got = append(got, mail.To+" "+mail.Subject)
	}
	Equal(t, "mails", fmt.Sprint(slices.Sorted(slices.Values(got))), fmt.Sprint(slices.Sorted(slices.Values(want))))
	largest := max(len(prepared.Text), len(found.Text), len(last.Text))
	AtMost(t, "bytes in a reply", largest, 2000)
	t.Logf("%d mails in %v, replies of at most %d bytes: %s", len(got), time.Since(began), largest, last.Error.Message)
	s.Verified()
}
