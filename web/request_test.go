package web_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// inOrder fails unless the text has the parts, each after the one before.
func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing, or too early, in:\n%s", part, text)
		}
		rest = after
	}
}

func TestThePageSaysWhatARequestMeansBeforeHowItIsSent(t *testing.T) {
	s, _ := InstallOrders(t)
	bot, approver := s.Start().Agent(BotKey), s.Person(Lee)
	pg := approver.Open(bot.Prepare("refund_order", OrderRefund(0, "124.00")).ApprovalURL)
	inOrder(t, pg.Texts("main"), "Refund 124.00 EUR to Ada Lovelace", "The order", "Customer Ada Lovelace", "Ships to 12 St James's Square London",
		"2 rows", "SKU", "Quantity", "Unit price", "LAMP-7", "Order total 248.00", "Nothing runs if this changes: Order total, Refunded so far.",
		"Pay the refund", "POST request to", "Amount 124.00", "/orders/A-0/refund", "Order number A-0", "Approve")
	Lacks(t, pg.Text(), "pins nothing", "Nothing is pinned")

	pg = approver.Open(bot.Prepare("close_stale_tasks", "{}").ApprovalURL)
	inOrder(t, pg.Texts("main"), "Close 40 stale tasks", "40 ids", "40 rows", "Follow up ticket 40", "Show all 40", "Nothing is pinned", "POST request to")
	Equal(t, "rows, with the head", len(FindNodes(pg.Root, "tr")), 41)
}

func TestOrdinaryWritingRaisesNoWarning(t *testing.T) {
	s, api := InstallOrders(t)
	api.Records["/orders/A-9"] = `{"customer": {"name": "Ada\nLovelace", "address": "London\u202e"}, "total": "1.00", "refunded": "0.00", "items": []}`
	bot, approver := s.Start().Agent(BotKey), s.Person(Lee)
	for order := range 4 {
		r := bot.Prepare("refund_order", OrderRefund(order, "1.00"))
		pg := EditRequest(approver, r, "arg.reason", "ℹ️ Broken‼️\r\nمی\u200cخواهم").Is(http.StatusOK, "Edited by")
		Lacks(t, pg.Source, "<mark>", "Warning:")
	}
	pg := approver.Open(bot.Prepare("refund_order", OrderRefund(9, "1.00")).ApprovalURL)
	pg.Is(http.StatusOK, "Refund 1.00 EUR to Ada Lovelace", "Warning: This request has invisible")
	Contains(t, pg.Texts("mark"), "U+202E")
	Lacks(t, pg.Texts("mark"), "U+000A")
}

func TestThePageSaysWhenNothingIsLookedUpOrPinned(t *testing.T) {
	s := Running(t)
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	const note = "Assent has looked nothing up, and pins nothing"
	approver.Open(bot.Prepare("send_email", AMail).ApprovalURL).Is(http.StatusOK, note, "1 email to 1 recipient")
	approver.Open(bot.Prepare("call_shop", ARefund).ApprovalURL).Is(http.StatusOK, note)
	files := approver.Open(bot.Prepare("delete_files", `{"paths": ["report.txt"]}`).ApprovalURL)
	Lacks(t, files.Is(http.StatusOK, "1 file, 11 B").Text(), note)
}

func TestNewTitlesLeaveOpenRequestsAsTheyAre(t *testing.T) {
	s, api := InstallOrders(t)
	r := s.Start().Agent(BotKey).Prepare("refund_order", OrderRefund(0, "1.00"))
	s.Edit("Pay the refund", "Send the money").Edit("The order", "Order").Edit("Ships to", "Address").Restart()
	s.Person(Lee).Open(r.ApprovalURL).Is(http.StatusOK, "Pay the refund", "Ships to").Press("Approve")
	Equal(t, "status", (<-ConfirmInBackground(s.Agent(BotKey), r)).Status, "succeeded")
	Equal(t, "effects", strings.Count(api.Effects.String(), "/refund"), 1)
}
