//go:build outside

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/assent/assent/cmd/assent/server/servertest"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// mailpit is a real SMTP server, which demands a sign-in and tells what it received.
type mailpit struct {
	t        *testing.T
	smtpPort int
	api      string
}

func useMailpit(s *Server) mailpit {
	t := s.T
	m := mailpit{t, servertest.FreePort(t), fmt.Sprint("127.0.0.1:", servertest.FreePort(t))}
	cmd := exec.CommandContext(t.Context(), NeedProgram(t, "mailpit"), "--smtp", fmt.Sprint("127.0.0.1:", m.smtpPort), "--listen", m.api,
		"--database", filepath.Join(t.TempDir(), "mail.db"), "--disable-version-check", "--smtp-disable-rdns", "--smtp-auth-allow-insecure")
	cmd.Env = []string{"MP_SMTP_AUTH=support:" + ShopSecret}
	Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	Eventually(t, "Mailpit starts", func() bool { return m.get("messages", new(struct{})) == nil })
	s.Edit("folder: outbox", fmt.Sprintf(`smtp: {host: 127.0.0.1, port: %d, tls: none, username: support, password: "${SHOP_TOKEN}"}`, m.smtpPort))
	return m
}

func (m mailpit) get(path string, into any) error {
	resp, err := http.Get("http://" + m.api + "/api/v1/" + path)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return json.NewDecoder(resp.Body).Decode(into)
}

func (m mailpit) count() int {
	var list struct{ Total int }
	Check(m.t, m.get("messages", &list))
	return list.Total
}

func TestTheMainJob(t *testing.T) { doTheMainJob(Install(t), newBrowser(t)) }

func doTheMainJob(s *Server, b browser) {
	t, smtp := s.T, useMailpit(s)
	s.Start().PersonWithPassword(Ana)

	bot := s.Agent(BotKey)
	r := bot.Prepare("send_email", fmt.Sprintf(`{"to": ["Zoë Müller <zoe@example.com>"], "bcc": ["boss@example.net"],
		"subject": "Rückerstattung: 12,50 €", "text": "Grüße!", "html": "<p>Grüße!</p>",
		"attachments": [{"filename": "Beleg.csv", "content_base64": %q}]}`, base64.StdEncoding.EncodeToString([]byte("12,50\n"))))
	Equal(t, "code before approval", bot.Confirm(r).Error.Code, "approval_pending")
	Equal(t, "mails before approval", smtp.count(), 0)

	b.open(r.ApprovalURL)
	b.fill("email", Ana)
	b.fill("password", Password)
	b.press("Sign in")
	b.sees(`Send "Rückerstattung: 12,50 €" to zoe@example.com`)
	b.sees("boss@example.net")
	b.press("Approve")
	b.sees("when support-bot confirms it")
	Equal(t, "mails before a confirm", smtp.count(), 0)

	first := s.ConfirmTwentyTimes(r)
	b.sees("It has happened")
	s.Restart()
	Equal(t, "reply after a restart", s.Agent(BotKey).Confirm(r).Text, AsReplay(first))
	Equal(t, "mails", smtp.count(), 1)

	var mail struct {
		To, Bcc       []struct{ Name, Address string }
		Subject, HTML string
		Attachments   []struct {
			FileName string
			Size     int
		}
	}
	Check(t, smtp.get("message/latest", &mail))
	Contains(t, fmt.Sprint(mail), "[{Zoë Müller zoe@example.com}] [{ boss@example.net}] Rückerstattung: 12,50 € <p>Grüße!</p>", "[{Beleg.csv 6}]")
	s.Verified()
}

func TestAKilledStepIsSettledInABrowserWithoutJavaScript(t *testing.T) {
	s := Running(t)
	b := newBrowser(t)
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	Check(t, err)
	b.accept(s.Invite(Ana))
	r := killMidStep(s, func(r Reply) {
		b.open(r.ApprovalURL)
		b.press("Approve")
	})
	Equal(t, "code", s.Agent(BotKey).Confirm(r).Error.Code, "outcome_unknown")

	b.sees("It may or may not have happened") // the page refreshes itself
	b.fill("reason", "The shop shows the refund.")
	b.press("It happened")
	b.sees("Settled by " + Ana)
	Equal(t, "status", s.Agent(BotKey).Confirm(r).Status, "succeeded")
	Equal(t, "effects", s.Shop.Count(), 1)
}

func TestHTMLMailRunsNothingAndLoadsNothing(t *testing.T) {
	s := Running(t)
	var connections Buffer
	remote := httptest.NewUnstartedServer(http.NotFoundHandler())
	remote.Config.ConnState = func(c net.Conn, _ http.ConnState) { fmt.Fprintln(&connections, c.RemoteAddr()) }
	remote.Start()
	defer remote.Close()
	source := fmt.Sprintf(`<meta http-equiv="refresh" content="0;url=%[1]s/refresh"><link rel="preconnect" href="%[1]s"><link rel="stylesheet" href="%[1]s/sheet">
		<style>@import "%[1]s/import"; p {background: url(%[1]s/background)}</style><script>document.write("The script ran")</script>
		<p style="border-image: url(%[1]s/border)">Dear Ada</p><img src="%[1]s/pixel" onerror="fetch('%[1]s/onerror')"><iframe src="%[1]s/frame"></iframe>
		<svg><image href="%[1]s/svg"/></svg><a href="%[1]s/link">Your bank</a>`, remote.URL)
	r := s.Agent(BotKey).Prepare("send_email", fmt.Sprintf(`{"to": ["ada@example.com"], "subject": "Hello", "html": %q}`, source))

	b := newBrowser(t)
	b.useSession(s.Person(Ana))
	b.open(r.ApprovalURL)
	b.sees(remote.URL + "/link")
	preview, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.querySelector("iframe").src`))
	Check(t, err)
	b.open(preview) // alone too, without the frame's sandbox
	b.do(chromedp.Click(chromedp.CSS("a")))
	shown, err := chromedp.Run(b.ctx, chromedp.Text(chromedp.CSS("body")))
	Check(t, err)
	Contains(t, shown, "Dear Ada", "Your bank")
	Lacks(t, shown, "The script ran")
	b.open(r.ApprovalURL)
	Equal(t, "connections to the mail's server", connections.String(), "")
}
