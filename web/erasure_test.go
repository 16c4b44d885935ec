package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

const eraseAll = "Erase all that match"

func erasureOf(text string) string { return "/log/erasure?q=" + url.QueryEscape(text) }

func TestTheErasurePageFindsACustomerEverywhereAndNamesWhatItLeaves(t *testing.T) {
	s := AddCustomerActions(Install(t)).Start()
	bot, admin := s.Agent(BotKey), s.Person(Ana)
	places, _ := WorkForCustomer(bot, admin)
	open := bot.Prepare("credit", `{"to": "Annika <`+Customer+`>"}`)
	Perform(bot, admin, "send_email", MailWithFile("scan.pdf", "%PDF-1.7\n\x00\x9c"))

	preview := admin.Open("/log?q="+Customer).Follow(eraseAll).Is(http.StatusOK,
		"Read 0 of", "14 items can be erased now", "1 item cannot be erased yet", "1 item could not be read", "Not read: the attachment scan.pdf",
		"Similar, and left alone", Neighbours[0], Neighbours[1])
	var shown []string
	for _, found := range regexp.MustCompile(`In ([^:]+): `).FindAllStringSubmatch(preview.Text(), len(places)) {
		shown = append(shown, found[1])
	}
	Equal(t, "the places", strings.Join(shown, "|"), strings.Join(places, "|"))
	preview.Press(eraseAll, "reason", "For "+Customer).Is(http.StatusBadRequest, "Nothing was erased", "14 items can be erased now")
	preview.Press(eraseAll, "entries", "1 x").Is(http.StatusBadRequest, "Nothing was erased")

	admin.Open(open.ApprovalURL).Press("Deny") // after the preview, which did not offer it
	for range 2 {
		after := preview.Press(eraseAll, "reason", "Ticket 7")
		admin.Open(after.URL.String()).Is(http.StatusOK, "Erased 14 items", "1 item can be erased now", "scan.pdf")
	}
	admin.Open(erasureOf(Customer)).Press(eraseAll).Is(http.StatusOK, "Erased 1 item.", "Nothing that could be read matches")
	Equal(t, "erased", s.VerifyLog().Erased, 15)
	admin.Open("/admin").Follow("Erase a customer").Is(http.StatusOK, "Address, id or name")
	admin.Open(erasureOf("@")).Is(http.StatusBadRequest, "at least one letter or digit")
}

func TestAnIDThatWasCutShortInASummaryIsNotTakenForAShorterOne(t *testing.T) {
	s := Running(t)
	bot, admin := s.Agent(BotKey), s.Person(Ana)
	for spaces := range 3 { // so that one subject is cut after A-12
		subject := strings.Repeat("x", 74+spaces) + " A-120 is late"
		admin.Open(bot.Prepare("send_email", `{"to": ["ada@example.com"], "subject": "`+subject+`", "text": "Sorry."}`).ApprovalURL).Press("Deny")
	}
	admin.Open("/log").Is(http.StatusOK, "A-12…")
	admin.Open(erasureOf("A-12")).Is(http.StatusOK, "Nothing matches", "a-120")
}

func TestAConnectorsErrorGoesWithWhatItQuotes(t *testing.T) {
	s := AddCustomerActions(Install(t)).Start()
	bot, admin := s.Agent(BotKey), s.Person(Ana)
	erase := func(r Reply) { admin.Open(r.ApprovalURL).Press("Erase for good").Is(http.StatusOK, "erased") }
	refused := Perform(bot, admin, "post_mail", `{"to": ["`+Customer+`"], "subject": "Hello", "text": "Hello"}`)
	erase(Perform(bot, admin, "call_shop", ARefund))
	admin.Open("/admin").Is(http.StatusOK, Customer, "No such mailbox")
	erase(refused)
	Lacks(t, admin.Open("/admin").Is(http.StatusOK, "post email Last call failed", "The cause is not kept").Source, Customer)

	// A failed lookup leaves no request.
	failLookup := func() {
		bot.Call("prepare_close_ticket", `{"ticket": "broken-77"}`)
		admin.Open("/admin").Is(http.StatusOK, "broken-77")
	}
	failLookup()
	admin.Open(erasureOf("broken-77")).Is(http.StatusOK, "clears the last error of the connector crm").Press(eraseAll).Is(http.StatusOK, "Nothing matches")
	Lacks(t, admin.Open("/admin").Source, "broken-77")
	failLookup()
	erase(Perform(bot, admin, "call_shop", PostTo("/other")))
	Lacks(t, admin.Open("/admin").Source, "broken-77")
}

func TestAStopsReasonIsErasedFromTheAdminPage(t *testing.T) {
	s := Running(t)
	admin := s.Person(Root)
	entry := admin.Open("/admin").Press("Stop", "agent", "other-bot", "reason", "It wrote to "+Customer).Follow("Erase the reason")
	after := entry.Is(http.StatusOK, Customer, "it is set anew without a reason").Press("Erase for good").Is(http.StatusOK, "The stop switch is on for other-bot", "Its content was erased")
	Lacks(t, after.Source+admin.Open("/log").Source+s.Export(), Customer)
	Equal(t, "erased", s.VerifyLog().Erased, 1)
}
