package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// eraseAllThatMatch presses that button, and expects a new search to find nothing.
func eraseAllThatMatch(admin Person, text string, items int) {
	admin.T.Helper()
	admin.Open("/log/erasure?q="+url.QueryEscape(text)).Press("Erase all that match").Is(http.StatusOK, fmt.Sprint("Erased ", items, " item"), "Nothing matches")
}

// everyPage returns the pages and downloads that show anything of the log, and the signed export, which must verify.
func everyPage(s *Server, admin Person) string {
	var all strings.Builder
	log := admin.Open("/log")
	all.WriteString(log.Source + log.Press("CSV").Source + log.Press("JSON Lines").Source)
	for _, path := range []string{"/", "/admin", "/log/overview"} {
		all.WriteString(admin.Open(path).Is(http.StatusOK).Source)
	}
	s.Verified()
	signed := s.Read("log.jsonl")
	for index, line := range strings.Split(signed, "\n{\"entry\":")[1:] {
		all.WriteString(admin.Open(fmt.Sprint("/log/", index)).Is(http.StatusOK).Source)
		if _, rest, found := strings.Cut(line, `"type":"prepared","request":"`); found {
			id, _, _ := strings.Cut(rest, `"`)
			all.WriteString(admin.Open("/r/" + id).Is(http.StatusOK).Source)
		}
	}
	return all.String() + signed
}

// wantNoCustomer expects the customer's name, in any letter case, only as part of a neighbour's address.
func wantNoCustomer(t *testing.T, text string) {
	t.Helper()
	text = strings.NewReplacer(Neighbours[0], "", Neighbours[1], "").Replace(strings.ToLower(text))
	name, _, _ := strings.Cut(Customer, "@")
	if i := strings.Index(text, name); i >= 0 {
		t.Fatalf("the customer is left in: %q", text[max(i-200, 0):min(i+100, len(text))])
	}
}

// eraseCustomer has one admin work for the customer and another erase them, and checks what the first then sees.
func eraseCustomer(s *Server, admin, eraser Person) {
	places, neighbours := WorkForCustomer(s.Agent(BotKey), admin)
	records := func() (all string) {
		for _, r := range neighbours {
			receipt := admin.Open(r.ApprovalURL + "/receipt").Source
			for _, line := range strings.Split(receipt, `"content":`)[1:] {
				content, _, _ := strings.Cut(line, "\n")
				all += content
			}
		}
		return all
	}
	before := records()
	Contains(s.T, before, Neighbours...)
	admin.Open("/admin").Is(http.StatusOK, "No such mailbox")

	eraseAllThatMatch(eraser, Customer, len(places))
	wantNoCustomer(s.T, everyPage(s, admin)+s.Log.String())
	Equal(s.T, "the neighbours' records", records(), before)
	Contains(s.T, s.Succeeds("stop-switch"), "on for other-bot")
}

func TestEraseAllThatMatchAndCompactionLeaveNothingOfTheCustomer(t *testing.T) {
	s := AddCustomerActions(Install(t)).Start()
	admin := s.Person(Ana)
	eraseCustomer(s, admin, admin)
	s.Kill()
	s.Succeeds("compact")
	store := s.Read("assent-data/assent.db")
	wantNoCustomer(t, store)
	Contains(t, store, Neighbours...)
	Lacks(t, store, "list.csv") // whose bytes are base64
	s.Succeeds("backup", "checked.db")
}

func TestACustomerIsErasedFromAnEarlierStore(t *testing.T) {
	eachFixture(t, func(t *testing.T, s *Server) {
		spellings := []string{"order A-3", "/A-3", `"A-3"`, " a-3 "}
		Contains(t, s.Read("assent-data/assent.db"), spellings...)
		admin := s.Start().Stranger()
		admin.Open("/login").Press("Sign in", "email", Ana, "password", Password).Is(http.StatusOK, "Inbox")
		eraseAllThatMatch(admin, "A-3", 1)
		pages := everyPage(s, admin)
		s.Verified("--key", "key", "--since", "checkpoint")
		s.Kill()
		s.Succeeds("compact")
		for _, text := range []string{pages, s.Read("assent-data/assent.db")} {
			Lacks(t, text, spellings...)
			Contains(t, text, "Refund 800.00 EUR for order A-1")
		}
	})
}
