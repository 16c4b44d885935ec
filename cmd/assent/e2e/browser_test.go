//go:build outside

package e2e

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// browser is a window of a headless Chromium, with a phone's screen, and cookies and storage of its own.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// chromium starts the one Chromium that all tests share, and returns its context.
var chromium = sync.OnceValues(func() (context.Context, error) {
	program, err := exec.LookPath("chromium-headless-shell") // takes 40% less processor time
	if err != nil {
		program = "chromium"
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
		// The first two are the driver's defaults. With the third, each page gets a new frame, which adds a fifth to its cost.
		chromedp.Flag("disable-features", "Translate,BlinkGenPropertyTrees,RenderDocument"),
		// No page lives long enough to gain from optimized scripts, or from collecting their garbage.
		chromedp.Flag("js-flags", "--no-opt --no-maglev --single-threaded --min-semi-space-size=32"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	stopChromium = stop
	ctx, _ = chromedp.NewContext(ctx) // stop ends this too
	return ctx, chromedp.Do(ctx)
})

func newBrowser(t *testing.T) browser {
	ctx, err := chromium()
	if err != nil {
		t.Fatal("this test needs Chromium; .ci/run shows how to install it: ", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 4*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	t.Cleanup(cancel)
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(360, 740))
	_, err = chromedp.Call(ctx, css.Disable, struct{}{}) // no test needs the driver to follow the style sheets
	Check(t, err)
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	Check(b.t, chromedp.Do(b.ctx, steps...))
}

func (b browser) open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
}

func (b browser) fill(name, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(fmt.Sprintf("[name=%s]", name)), text))
}

// paste is fill in one step, as a password manager does it, and not key by key.
func (b browser) paste(name, text string) {
	b.t.Helper()
	b.do(chromedp.Focus(chromedp.CSS(fmt.Sprintf("[name=%s]", name))))
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	Check(b.t, err)
}

func (b browser) press(button string) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.Search(fmt.Sprintf(`//button[normalize-space()=%q]`, button))))
	Check(b.t, err)
}

// back presses Back, and does not wait. The page may be gone before it can answer, which is no failure.
func (b browser) back() {
	b.t.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`history.back(), ""`))
	if err != nil && !strings.Contains(err.Error(), "target navigated") {
		b.t.Fatal(err)
	}
}

// sees waits until the page shows the text, with no help from the test.
func (b browser) sees(text string) {
	b.t.Helper()
	Eventually(b.t, "the page shows "+text, func() bool {
		shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? document.body.innerText : ""`))
		return strings.Contains(shown, text)
	})
}

// useSession gives the browser a person's session. It opens no page.
func (b browser) useSession(p Person) {
	b.t.Helper()
	site, err := url.Parse(p.BaseURL)
	Check(b.t, err)
	for _, cookie := range p.Client.Jar.Cookies(site) {
		_, err := chromedp.Call(b.ctx, network.SetCookie, network.SetCookieParams{
			Name: cookie.Name, Value: cookie.Value, URL: p.BaseURL, HTTPOnly: new(true), SameSite: network.CookieSameSiteLax,
		})
		Check(b.t, err)
	}
}

// accept sets a password on an invitation's page, and waits for the inbox.
func (b browser) accept(invitation string) {
	b.t.Helper()
	b.open(invitation)
	b.paste("password", Password)
	b.press("Set password and sign in")
	b.sees("Inbox")
}
