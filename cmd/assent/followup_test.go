package main

import (
	"net/http"
	"strings"
	"testing"
)

// halfQuoted has created a quote and failed to send it. Sending would work now.
func halfQuoted(t *testing.T) (*server, *api) {
	s, sales := installQuotes(t)
	sales.refuses = "/quotes/N-1/send"
	bot := s.start().agent(botKey)
	r := bot.prepare("send_quote", aQuote)
	s.person(ana).approve(r)
	equal(t, "status", (<-bot.confirmInBackground(r)).Status, "partial")
	sales.change(func() { sales.refuses = "" })
	return s, sales
}

func TestAFollowUpUsesTodaysFactsAndSaysWhatChanged(t *testing.T) {
	for name, c := range map[string]struct{ customer, warning, to string }{
		"nothing that matters": {`{"id": "C-7", "name": "Renamed", "email": "ada@example.com", "max_discount": 20}`, "", "ada@"},
		"a rule would refuse":  {`{"id": "C-7", "name": "Renamed", "email": "ada@example.com", "max_discount": 0}`, "they would refuse it: Renamed may get at most 0% off", "ada@"},
		"the step changes":     {`{"id": "C-7", "name": "Renamed", "email": "new@example.com", "max_discount": 15}`, `customer.email was "ada@example.com", and is now "new@example.com"`, "new@"},
		"the record is gone":   {"", "The customer is no longer there", "ada@"},
	} {
		t.Run(name, func(t *testing.T) {
			s, sales := halfQuoted(t)
			sales.change(func() {
				if sales.records["/customers/C-7"] = c.customer; c.customer == "" {
					delete(sales.records, "/customers/C-7")
				}
			})
			bot, approver := s.agent(botKey), s.person(ana)
			// The second follow-up is still compared with the beginning.
			for _, refuses := range []string{"/quotes/N-1/send", ""} {
				sales.change(func() { sales.refuses = refuses })
				r := bot.prepare("send_quote", aQuote)
				equal(t, "warned", strings.Contains(r.text, "facts_changed"), c.warning != "")
				approver.open(r.URL).is(http.StatusOK, c.warning).press("Approve")
				<-bot.confirmInBackground(r)
			}
			equal(t, "effects", sales.effects.String(), quoteCreated+strings.Replace(quoteSent, "ada@", c.to, 1))
		})
	}
}

func TestAFollowUpSurvivesAMendedStepButNotAChangeToAFinishedOneOrANewRule(t *testing.T) {
	for name, c := range map[string]struct{ old, replacement, want string }{
		"the failed step is mended": {"/send\"", "/deliver\"", "pending"},
		"another step comes first":  {"path: /quotes\n", "path: /reservations\n", "error"},
		"a new rule":                {"    summary:", "      - {if: lookups.customer.id == \"C-7\", refuse: Blocked.}\n    summary:", "error"},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := halfQuoted(t)
			s.edit(c.old, c.replacement).restart()
			equal(t, "status", s.agent(botKey).call("prepare_send_quote", aQuote).Status, c.want)
		})
	}
}

func TestRespelledNumbersDoNotStartAnActionOver(t *testing.T) {
	s, _ := halfQuoted(t)
	r := s.agent(botKey).prepare("send_quote", strings.NewReplacer("40", "4.0e1", "12.50", "12.5").Replace(aQuote))
	contains(t, r.Summary, "Finish the rest of")
}
