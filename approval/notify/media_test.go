package notify

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

const (
	markupText    = "Pay <!channel> <https://example.com|here> *now* :tada: &amp;\r\nBcc: x \u202efdp =?utf-8?q?hi?="
	sanitizedText = "Pay <!channel> <https[:]//example.com|here> *now* :tada: &amp;[U+000D][U+000A]Bcc: x [U+202E]fdp =?utf-8?q?hi?="
)

func TestAnAgentsTextStaysText(t *testing.T) {
	var box mailbox
	slack, ntfy := newReceiver(t), newReceiver(t)
	h := newHarness(t, box.channel("mail"), slack.slack(), NewChannel("ntfy", &Ntfy{ntfy.endpoint(), "tk_1"}))
	link := "https://assent.test/r/" + h.prepare("send", markupText).ID
	h.advance(time.Minute)

	h.equal(box.take()[0], "ana: Approval needed: "+strings.Replace(sanitizedText, "=?", "= ?", 1))

	const details = "From bot. It needs 1 approval. It expires in 47 h. Once approved, it may run at once."
	const escaped = "Pay &lt;!channel&gt; &lt;https[:]//example.com|here&gt; *now* :tada: &amp;amp;[U+000D][U+000A]Bcc: x [U+202E]fdp =?utf-8?q?hi?="
	plain := func(text string) string { return `{"type":"plain_text","text":"` + text + `","emoji":false}` }
	h.equal(slack.take()[0].body, `{"text":"Approval needed: `+escaped+`","mrkdwn":false,"unfurl_links":false,"unfurl_media":false,"blocks":[`+
		`{"type":"header","text":`+plain("Approval needed")+`},{"type":"section","text":`+plain(escaped)+`},`+
		`{"type":"context","elements":[`+plain(details)+`,{"type":"mrkdwn","text":"<`+link+`|Open the request>"}]}]}`)

	p := ntfy.take()[0]
	h.equal([]string{p.URL.Path, p.Header.Get("Authorization")}, []string{"/hooks/", "Bearer tk_1"})
	h.equal(p.body, `{"topic":"s3cr3t","title":"Approval needed","message":"`+sanitizedText+`\n`+details+`","click":"`+link+`"}`)
}

func TestTheLongestDigestFitsSlackAndNtfy(t *testing.T) {
	slack, ntfy := newReceiver(t), newReceiver(t)
	c := NewChannel("ntfy", &Ntfy{Endpoint: ntfy.endpoint()})
	c.RemindAfter = time.Hour // so that each request is due twice
	h := newHarness(t, slack.slack(), c)
	for i := range 30 {
		h.prepare("send", fmt.Sprint(i, strings.Repeat([]string{"&", "€", "\u202e"}[i%3], 5000)))
	}
	h.run("Lost", errLost)
	h.advance(2 * time.Hour)

	var n ntfyMessage
	h.must(json.Unmarshal([]byte(ntfy.take()[0].body), &n))
	h.equal([]any{n.Title, n.Click, n.Priority}, []any{"31 requests need attention", "https://assent.test/", ntfyHigh})
	if len(n.Message) > 4096 || strings.ContainsRune(n.Message, utf8.RuneError) {
		t.Fatalf("got %d bytes, want at most 4096 and no broken character: %q", len(n.Message), n.Message)
	}
	h.contains(n.Message, "…\nAnd 21 more.")

	var s slackMessage
	h.must(json.Unmarshal([]byte(slack.take()[0].body), &s))
	if len(s.Blocks) > 50 {
		t.Fatalf("got %d blocks, want at most 50", len(s.Blocks))
	}
	for _, b := range s.Blocks {
		if b.Text != nil && len(b.Text.Text) > 3000 {
			t.Fatalf("a block has %d bytes, want at most 3000", len(b.Text.Text))
		}
	}
	h.equal(s.Blocks[len(s.Blocks)-1].Text.Text, "<https://assent.test/|And 21 more. Open the inbox>")
}

func TestAFailureSaysWhatToDoAndNeverWhere(t *testing.T) {
	elsewhere := newReceiver(t)
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	for says, c := range map[string]struct {
		answer func(http.ResponseWriter, post)
		// givenUp is how many of Slack and a webhook do not try again.
		givenUp int
	}{
		"follows no redirect":          {status(http.StatusTemporaryRedirect, "Location", elsewhere.URL), 1},
		"the receiver's log":           {status(http.StatusBadRequest), 1},
		"credentials":                  {status(http.StatusForbidden), 1},
		"a url that exists":            {status(http.StatusGone), 2},
		"rate limit":                   {status(http.StatusTooManyRequests), 0},
		"status 503":                   {status(http.StatusServiceUnavailable), 0},
		"did not answer in time":       {func(_ http.ResponseWriter, p post) { <-p.Context().Done() }, 0},
		"connection to the receiver":   {func(http.ResponseWriter, post) { panic(http.ErrAbortHandler) }, 0},
		"certificate was not accepted": {},
	} {
		t.Run(says, func(t *testing.T) {
			target := newReceiver(t)
			target.answer = c.answer
			if c.answer == nil {
				target = &receiver{Server: untrusted}
			}
			slack, hook := target.slack(), target.webhook()
			if strings.HasSuffix(says, "in time") {
				slack.Timeout, hook.Timeout = 10*time.Millisecond, 10*time.Millisecond
			}
			h := newHarness(t, slack, hook)
			r := h.prepare("send", "A")
			h.advance(time.Minute)
			d := h.inspect(r)
			h.equal([]int{len(d.Undelivered), len(d.Notices), len(elsewhere.take())}, []int{c.givenUp, 2 - c.givenUp, 0})
			for _, n := range append(d.Notices, d.Undelivered...) {
				h.contains(n.Problem, says, "The operator should")
				if strings.Contains(n.Problem, secretPath) || strings.Contains(n.Problem, "127.0.0.1") {
					t.Fatalf("the problem quotes the URL: %s", n.Problem)
				}
			}
		})
	}
}
