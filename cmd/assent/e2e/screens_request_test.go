//go:build outside

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// showsNoJSON fails if the page, as it opens, shows JSON or a path such as items[0].
func (b browser) showsNoJSON() {
	b.t.Helper()
	Lacks(b.t, b.shown(), `{"`, `":`, "[0]", "U+000A")
}

func (b browser) inView(selector string) bool {
	b.t.Helper()
	return b.script(fmt.Sprintf(`{
		const box = document.querySelector(%q).getBoundingClientRect();
		"" + (box.top >= 0 && box.bottom <= innerHeight);
	}`, selector)) == "true"
}

func TestLookupsAndEditsAreReadableAndTheDecisionStaysInView(t *testing.T) {
	s, _ := InstallOrders(t)
	b, bot := newBrowser(t), s.Start().Agent(BotKey)
	b.useSession(s.Person(Lee))

	b.open(bot.Prepare("refund_order", OrderRefund(1, "124.00")).ApprovalURL)
	b.showsNoJSON()
	b.look("refund-lookup")

	b.open(bot.Prepare("close_stale_tasks", "{}").ApprovalURL)
	b.showsNoJSON()
	Lacks(t, b.shown(), "ticket 11 ")
	b.look("forty-rows")
	b.click("Show all 40")
	b.sees("ticket 40 ")
	for _, position := range []string{"0", "document.body.scrollHeight"} {
		b.script(`scrollTo(0, ` + position + `), ""`)
		Equal(t, "Approve is in view at "+position, b.inView("[value=approve]"), true)
	}

	middle := strings.Repeat("The parcel was left in the rain.\n", 22)
	r := bot.Prepare("refund_order", fmt.Sprintf(`{"order": "A-0", "amount": "12.00", "reason": %q}`, "Sadly "+middle+"Ask Kim"))
	b.open(r.ApprovalURL + "/edit")
	b.script(`{ const field = document.querySelector("[name='arg.reason']"); field.value = field.value.replace("Sadly", "Again").replace("Kim", "Joe"); }`)
	b.press("Save")
	b.sees("Edited by")
	Equal(t, "marked words", b.script(`[...document.querySelectorAll(".changed")].map((e) => e.innerText).join(" ")`), "Sadly Kim Again Joe")
	Lacks(t, b.shown(), "U+000A", "Warning")
	b.look("edited-text")
}

func TestManyRefundsAreReviewedInAFewPages(t *testing.T) {
	s, api := InstallOrders(t)
	b, bot := newBrowser(t), s.Start().Agent(BotKey)
	b.useSession(s.Person(Lee))
	var requests []Reply
	for i := range 43 {
		requests = append(requests, bot.Prepare("refund_order", OrderRefund(i, fmt.Sprint(i+1, ".25"))))
	}

	b.do(chromedp.EmulateViewport(390, 800))
	b.open(s.URL + "/review")
	b.sees("20 requests · Amount: 675.00 in all")
	height, _ := strconv.Atoi(b.script(`"" + document.documentElement.scrollHeight`))
	t.Log("twenty refunds are", height, "px long")
	Greater(t, "the page's height", height, 800)
	AtMost(t, "the page's height", height, 3000)
	Lacks(t, b.shown(), "Order total")
	b.look("review-twenty")
	b.do(chromedp.Click(chromedp.CSS(".sentence summary")))
	b.sees("Order total")
	b.look("review-opened")

	// The last page is emptied.
	for _, shown := range []string{"0 of 20 selected", "0 of 3 selected"} {
		b.open(b.script(`document.querySelector("[rel=next]").href`))
		b.sees(shown)
	}
	b.click("Select all")
	Equal(t, "buttons", b.script(`[...document.getElementsByName("decision")].map((e) => e.innerText).join("|")`), "Deny 3|Approve 3")
	b.press("Approve 3")
	b.sees("You approved 3 requests")
	b.sees("This page has 20 of the 40 requests")
	b.click("Select all")
	b.press("Deny 20")
	b.sees("You denied 20 requests")
	b.do(chromedp.Reload())
	b.sees("You denied 20 requests")
	b.look("review-decided")

	for i, status := range map[int]string{0: "succeeded", 2: "succeeded", 23: "denied", 42: "denied"} {
		Equal(t, "status", (<-ConfirmInBackground(bot, requests[i])).Status, status)
	}
	Equal(t, "status without a tick", bot.Confirm(requests[22]).Status, "pending")
	Equal(t, "effects", strings.Count(api.Effects.String(), "\n"), 2)
}
