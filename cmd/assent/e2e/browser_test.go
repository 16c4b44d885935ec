//go:build outside

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// browser is a headless Chromium with a phone's screen.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// chromium returns the program to run. The headless build takes 40% less processor time.
func chromium(t *testing.T) string {
	if path, err := exec.LookPath("chromium-headless-shell"); err == nil {
		return path
	}
	return NeedProgram(t, "chromium")
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium(t)),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(360, 740))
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

func (b browser) accept(invitation string) {
	b.t.Helper()
	b.open(invitation)
	b.fill("password", Password)
	b.press("Set password and sign in")
	b.sees("Inbox")
}
