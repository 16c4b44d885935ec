//go:build outside

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// axeScript runs axe-core. It leaves out a mail's preview, which is the sender's HTML.
//
// Contrast takes most of axe's time, so a style of text that has passed once is not checked again. A style is
// the text's colour, size and weight, with all that is painted behind it.
//
// The other rules are not run again on another screen that shows the same elements of the same page. Two of
// them also depend on styles, so they are if a link has no underline, or an element scrolls.
const axeScript = `async (checked, dark) => {
	const elements = [...document.body.querySelectorAll("*")];
	const backdrops = new Map([[null, dark]]);
	const backdrop = (e) => {
		if (!backdrops.has(e)) {
			const s = getComputedStyle(e);
			const paint = [s.backgroundColor, s.backgroundImage, s.opacity, s.filter].join();
			backdrops.set(e, backdrop(e.parentElement) + (paint === "rgba(0, 0, 0, 0),none,1,none" ? "" : paint));
		}
		return backdrops.get(e);
	};
	const style = (e) => {
		const s = getComputedStyle(e);
		return [s.color, s.fontSize, s.fontWeight, s.textShadow, backdrop(e)].join();
	};
	const hasText = (e) => e.matches("input, select, textarea") || [...e.childNodes].some((n) => n.nodeType === Node.TEXT_NODE && n.data.trim());
	const isChecked = (e) => checked[style(e)] || checked[style(e) + e.outerHTML];
	const unchecked = elements.filter((e) => hasText(e) && e.checkVisibility() && !isChecked(e));

	const run = (context, options) => axe.run(context, {iframes: false, preload: false, elementRef: true, selectors: false, ...options});

	const shown = elements.map((e) => Number(e.checkVisibility({visibilityProperty: true}))).join("");
	const content = shown + document.documentElement.outerHTML;
	const isBareLink = (e) => e.matches("a") && getComputedStyle(e).display === "inline" && getComputedStyle(e).textDecorationLine === "none";
	const scrolls = (e) => /auto|scroll/.test(getComputedStyle(e).overflow) && (e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight);
	const hasPassed = content === axe.passedContent && !elements.some((e) => isBareLink(e) || scrolls(e));
	const {violations} = hasPassed ? {violations: []} : await run(document, {resultTypes: ["violations"], rules: {"color-contrast": {enabled: false}}});
	axe.passedContent = violations.length ? "" : content;

	const contrast = unchecked.length ? await run(unchecked, {runOnly: ["color-contrast"]}) : {violations: [], passes: [], incomplete: []};
	const elementsOf = (results) => results.flatMap((rule) => rule.nodes.map((n) => n.element));
	return {
		Violations: [...violations, ...contrast.violations].map((v) => v.id + ": " + v.nodes.map((n) => n.html + n.failureSummary).join(" ")).join("\n"),
		// An element that axe cannot judge stands only for itself.
		Checked: [...elementsOf(contrast.passes).map(style), ...elementsOf(contrast.incomplete).map((e) => style(e) + e.outerHTML)],
	};
}`

// checkedStyles has the styles of text whose contrast has been checked, on any page.
var checkedStyles sync.Map

// axe returns the page's violations, a line for each.
func (b browser) axe(scheme string) string {
	b.t.Helper()
	b.loadAxe()
	checked := map[string]bool{}
	for style := range checkedStyles.Range {
		checked[style.(string)] = true
	}
	argument, err := json.Marshal(checked)
	Check(b.t, err)
	type report struct {
		Violations string
		Checked    []string
	}
	call := fmt.Sprintf("(%s)(%s, %t)", axeScript, argument, scheme == "dark")
	found, err := chromedp.Run(b.ctx, chromedp.Evaluate[report](call, chromedp.EvalAwaitPromise))
	Check(b.t, err)
	for _, style := range found.Checked {
		checkedStyles.Store(style, true)
	}
	return found.Violations
}

// loadAxe adds axe-core to the page, unless it is there. The window keeps the source for its later pages, since
// sending it takes as long as running it.
func (b browser) loadAxe() {
	b.t.Helper()
	if b.script(`typeof loadAxe`) == "undefined" {
		source, err := os.ReadFile(ProjectPath("cmd/assent/testdata/peers/node_modules/axe-core/axe.min.js"))
		if err != nil {
			b.t.Fatal("this test needs npm ci to have run in testdata/peers: ", err)
		}
		_, err = chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
			Source: fmt.Sprintf("function loadAxe() {%s\n}", source), RunImmediately: new(true),
		})
		Check(b.t, err)
	}
	b.script(`window.axe ?? loadAxe(), ""`)
}

func TestAxeFindsFaintTextOnAPageThatHasPassed(t *testing.T) {
	s := Running(t)
	b := newBrowser(t)
	b.open(s.URL)
	Equal(t, "violations", b.axe("light"), "")
	for _, faint := range []string{"color: #ccc", "background: #333", "opacity: 0.2"} {
		b.script(fmt.Sprintf(`document.querySelector("h1").style.cssText = %q`, faint))
		Contains(t, b.axe("light"), "color-contrast: <h1")
	}
	b.script(`document.querySelector("main").insertAdjacentHTML("beforeend", '<p>Some words before <a id="bare" href="/">a link</a> and after it.</p>'), ""`)
	b.script(`document.querySelector("#bare").style.cssText = "color: #333; text-decoration: none"`)
	Contains(t, b.axe("dark"), "link-in-text-block")
	b.script(`document.querySelector("img").removeAttribute("alt"), ""`)
	Contains(t, b.axe("light"), "image-alt")
}

func TestAxeFindsAFaultThatOnlyAWiderScreenHas(t *testing.T) {
	s := Running(t)
	b := newBrowser(t)
	for rule, c := range map[string]struct{ element, phone, desktop string }{
		"button-name":                 {`<button id="added"></button>`, "display: none", "display: block"},
		"scrollable-region-focusable": {`<p id="added">One<br>two<br>three<br>four</p>`, "", "height: 1em; overflow: auto"},
		"link-in-text-block":          {`<p>Some words before <a id="added" href="/">a link</a> and after it.</p>`, "", "color: #333; text-decoration: none"},
	} {
		b.do(chromedp.EmulateViewport(360, 740))
		b.open(s.URL)
		b.script(fmt.Sprintf(`{
			document.querySelector("main").insertAdjacentHTML("beforeend", %q);
			const sheet = new CSSStyleSheet();
			sheet.replaceSync("#added { %s } @media (min-width: 60rem) { #added { %s } }");
			document.adoptedStyleSheets.push(sheet);
			"";
		}`, c.element, c.phone, c.desktop))
		Equal(t, "violations on a phone", b.axe("light"), "")
		b.do(chromedp.EmulateViewport(1280, 800))
		Contains(t, b.axe("light"), rule)
	}
}
