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
	awkward = "Pay <!channel> <https://example.com|here> *now* :tada: &amp;\r\nBcc: x \u202efdp =?utf-8?q?hi?="
	shown   = "Pay <!channel> <https[:]//example.com|here> *now* :tada: &amp;[U+000D][U+000A]Bcc: x [U+202E]fdp =?utf-8?q?hi?="
)

func TestAnAgentsTextStaysText(t *testing.T) {
	var box mailbox
	slack, ntfy := newReceiver(t), newReceiver(t)
	w := newWorld(t, box.channel("mail"), slack.slack(), NewChannel("ntfy", &Ntfy{ntfy.endpoint(), "tk_1"}))
	link := "https://assent.test/r/" + w.prepare("send", awkward).ID
	w.after(time.Minute)

	w.same(box.take()[0], "ana: Approval needed: "+strings.Replace(shown, "=?", "= ?", 1))

	const details = "From bot. It needs 1 approval. It expires in 47 h."
	const escaped = "Pay &lt;!channel&gt; &lt;https[:]//example.com|here&gt; *now* :tada: &amp;amp;[U+000D][U+000A]Bcc: x [U+202E]fdp =?utf-8?q?hi?="
	plain := func(text string) string { return `{"type":"plain_text","text":"` + text + `","emoji":false}` }
	w.same(slack.take()[0].body, `{"text":"Approval needed: `+escaped+`","mrkdwn":false,"unfurl_links":false,"unfurl_media":false,"blocks":[`+
		`{"type":"header","text":`+plain("Approval needed")+`},{"type":"section","text":`+plain(escaped)+`},`+
		`{"type":"context","elements":[`+plain(details)+`,{"type":"mrkdwn","text":"<`+link+`|Open the request>"}]}]}`)

	p := ntfy.take()[0]
	w.same([]string{p.URL.Path, p.Header.Get("Authorization")}, []string{"/hooks/", "Bearer tk_1"})
	w.same(p.body, `{"topic":"s3cr3t","title":"Approval needed","message":"`+shown+`\n`+details+`","click":"`+link+`"}`)
}

func TestTheLongestDigestFitsSlackAndNtfy(t *testing.T) {
	slack, ntfy := newReceiver(t), newReceiver(t)
	c := NewChannel("ntfy", &Ntfy{Endpoint: ntfy.endpoint()})
	c.RemindAfter = time.Hour // so that each request is due twice
	w := newWorld(t, slack.slack(), c)
	for i := range 30 {
		w.prepare("send", fmt.Sprint(i, strings.Repeat([]string{"&", "€", "\u202e"}[i%3], 5000)))
	}
	w.run("Lost", errLost)
	w.after(2 * time.Hour)

	var n ntfyMessage
	w.must(json.Unmarshal([]byte(ntfy.take()[0].body), &n))
	w.same([]any{n.Title, n.Click, n.Priority}, []any{"31 requests need attention", "https://assent.test/", ntfyHigh})
	w.same(len(n.Message) <= 4096 && !strings.ContainsRune(n.Message, utf8.RuneError), true)
	w.contains(n.Message, "…\nAnd 21 more.")

	var s slackMessage
	w.must(json.Unmarshal([]byte(slack.take()[0].body), &s))
	w.same(len(s.Blocks) <= 50, true)
	for _, b := range s.Blocks {
		w.same(b.Text == nil || len(b.Text.Text) <= 3000, true)
	}
	w.same(s.Blocks[len(s.Blocks)-1].Text.Text, "<https://assent.test/|And 21 more. Open the inbox>")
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
			far := newReceiver(t)
			if far.answer = c.answer; c.answer == nil {
				far = &receiver{Server: untrusted}
			}
			slack, hook := far.slack(), far.webhook()
			if strings.HasSuffix(says, "in time") {
				slack.Timeout, hook.Timeout = 10*time.Millisecond, 10*time.Millisecond
			}
			w := newWorld(t, slack, hook)
			r := w.prepare("send", "A")
			w.after(time.Minute)
			d := w.inspect(r)
			w.same([]int{len(d.Undelivered), len(d.Notices), len(elsewhere.take())}, []int{c.givenUp, 2 - c.givenUp, 0})
			for _, n := range append(d.Notices, d.Undelivered...) {
				w.contains(n.Problem, says, "The operator should")
				w.same(strings.Contains(n.Problem, secretPath) || strings.Contains(n.Problem, "127.0.0.1"), false)
			}
		})
	}
}
