//go:build outside

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestACustomerWhoIsErasedAtOneReplicaIsGoneAtAnother(t *testing.T) {
	a, _, _ := installReplica(t)
	admin := AddCustomerActions(a).Start().Person(Ana)
	eraseCustomer(a, admin, atReplica(admin, newReplica(a).Start()))
}

// stalledAtProgress returns an address that sends an erasure page up to its first line of progress, as a long search does.
func stalledAtProgress(s *Server, page Page) string {
	start, _, _ := strings.Cut(page.Source, "</progress></label>")
	mux := http.NewServeMux()
	mux.Handle("/static/", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: page.URL.Host}))
	mux.HandleFunc("/stalled", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, start, "</progress></label>")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
		case <-s.T.Context().Done():
		}
	})
	server := httptest.NewServer(mux)
	s.T.Cleanup(server.Close)
	return server.URL + "/stalled"
}

func TestEveryPageOfAnErasureFitsItsScreen(t *testing.T) {
	s := AddCustomerActions(Install(t)).Start()
	b, bot, admin := newBrowser(t), s.Agent(BotKey), s.Person(Ana)
	admin.Open(Perform(bot, admin, "call_shop", ARefund).ApprovalURL).Press("Erase for good", "reason", Customer+" <b>asked</b>")
	WorkForCustomer(bot, admin)
	bot.Prepare("credit", `{"to": "Annika <`+Customer+`>"}`)
	Perform(bot, admin, "send_email", MailWithFile(strings.Repeat("scan", 20)+".pdf", "%PDF-1.7\n\x00\x9c"))

	b.useSession(s.Person(Root))
	b.open(s.URL)
	preview := "/log/erasure?q=" + url.QueryEscape(Customer)
	b.script(fmt.Sprintf(`setTimeout(() => location = %q), ""`, stalledAtProgress(s, admin.Open(preview))))
	Eventually(t, "the progress shows", func() bool {
		shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`performance.getEntriesByType("paint").length > 0 && document.body.innerText.includes("Read 0 of")`))
		return shown
	})
	b.open(s.URL + preview)
	Lacks(t, b.shown(), "Read 0 of")
	b.look("erasure")
	b.enter("#why")
	b.secondClick(".guarded button")
	Equal(t, "erased, after Enter and the end of a double click", s.VerifyLog().Erased, 1)

	b.allowScripts(false)
	b.press("Erase all that match")
	b.allowScripts(true)
	b.sees("Erased 14 items")
	b.look("erasure-done")
	b.back()
	b.sees("Nothing that matches can be erased now")
}
