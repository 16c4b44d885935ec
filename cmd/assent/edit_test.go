package main

import (
	"net/http"
	"strings"
	"testing"
)

func (p person) edit(r reply, typed ...string) page {
	p.t.Helper()
	return p.open(r.URL).follow("Edit before approving").press("Save", typed...)
}

func TestWhenAnApproverLowersTheAmountTheAgentIsToldAndCannotRetryTheOriginal(t *testing.T) {
	s := installTeam(t).start()
	bot, approver := s.agent(botKey), s.person(lee)
	r := bot.prepare("refund", refundOf("A", "400.00"))
	waiting := bot.confirmInBackground(r)
	before := approver.open(r.URL)

	pg := approver.edit(r, "arg.amount", " 40.00 ").is(http.StatusOK, "Edited by lee@example.com", "400.00")
	equal(t, "heading", pg.texts("h1"), "Refund 40.00 EUR for order A")
	before.press("Approve").is(http.StatusConflict, "not the one that you were shown")
	equal(t, "effects before approval", s.shop.count(), 0)

	pg.press("Approve")
	told := []string{`"status":"succeeded"`, `lee@example.com edited the request: amount was \"400.00\", and is now \"40.00\"`, "Do not retry the original", r.ID}
	contains(t, (<-waiting).text, told...)
	for _, amount := range []string{"400.00", "40.00"} {
		again := bot.call("prepare_refund", refundOf("A", amount))
		contains(t, again.text, append(told, `"replayed":true`)...)
		lacks(t, again.text, "repeat_of")
	}
	equal(t, "effects", s.shop.count(), 1)
	contains(t, s.shop.calls.String(), `{"amount":"40.00","note":"\nBroken\r\non arrival","notify":["ada@example.com"],"order":"A"}`)

	s.kill()
	contains(t, s.read("assent-data/assent.db"), `"arguments":{"amount":"400.00"`, `"arguments":{"amount":"40.00"`)
}

func TestAnEditThatCrossesAThresholdRunsTheRulesAgainAndVotesStartOver(t *testing.T) {
	s := installTeam(t).start()
	bot, first, second, outsider := s.agent(botKey), s.person(lee), s.person(kim), s.person(joe)
	r := bot.prepare("refund", refundOf("A", "400.00"))
	outsider.edit(r, "arg.amount", "9000.00").is(http.StatusConflict, "Nothing was changed. Refunds stop at 5000 EUR.")
	lacks(t, outsider.edit(r, "arg.amount", "600.00").is(http.StatusOK, "0 of 2 from finance").texts("button"), "Approve")

	first.approve(r)
	second.edit(r, "arg.amount", "700.00").is(http.StatusOK, "0 of 2 from finance")
	second.approve(r)
	equal(t, "status", bot.confirm(r).Status, "pending")
	form := first.open(r.URL + "/edit")
	s.person(ana).submit(form, "Save", "arg.amount", "1.00").is(http.StatusForbidden, "needs somebody else")
	first.approve(r)
	form.press("Save", "arg.amount", "1.00").is(http.StatusConflict, "Nothing was changed")

	equal(t, "status", (<-bot.confirmInBackground(r)).Status, "succeeded")
	contains(t, s.shop.calls.String(), `"amount":"700.00"`)
}

func TestEditedValuesPassTheAgentsOwnChecks(t *testing.T) {
	s := installTeam(t).start()
	bot, approver := s.agent(botKey), s.person(lee)
	r := bot.prepare("refund", refundOf("A", "400.00"))
	bot.prepare("refund", refundOf("A", "30.00"))
	for _, c := range [][3]string{
		{"arg.order", "B", "cannot be edited"},
		{"arg.agent_note", "B", "cannot be edited"},
		{"arg.amount", "40,00", "does not match pattern"},
		{"arg.amount", "", "missing property"},
		{"arg.amount", "30.00", "another request with just these values"},
		{"arg.count", `1,"order":"B"`, "as in JSON"},
		{"arg.count", "1.5", "want integer"},
		{"arg.notify", "ada", "not valid email"},
		{"arg.note", "\xff", "not valid UTF-8"},
	} {
		contains(t, textOf(approver.edit(r, c[0], c[1]).root), "Nothing was changed", c[2])
	}
	approver.edit(r, "arg.note", "\r\nBroken\r\non arrival")
	lacks(t, bot.confirm(r).text, "edited")

	approver.edit(r, "arg.note", "", "arg.notify", "a@example.com\r\n\r\n b@example.com\r\n", "arg.count", "9007199254740993", "arg.speed", "instant").press("Approve")
	<-bot.confirmInBackground(r)
	contains(t, s.shop.calls.String(), `{"amount":"400.00","count":9007199254740993,"notify":["a@example.com","b@example.com"],"order":"A","speed":"instant"}`)
}

// withRefusedStep makes every refund end as partial.
func (s *server) withRefusedStep() *server {
	return s.edit("    rules:\n", `      - uses: shop.request
        with: {method: POST, path: /refuse, json: {told: "${{ args.amount }}"}}
    rules:
`)
}

func TestTheFollowUpOfAnEditedRequestKeepsTheEditedValues(t *testing.T) {
	s := installTeam(t).withRefusedStep().start()
	bot, approver := s.agent(botKey), s.person(lee)
	r := bot.prepare("refund", refundOf("A", "400.00"))
	approver.edit(r, "arg.amount", "40.00").press("Approve")
	equal(t, "status", (<-bot.confirmInBackground(r)).Status, "partial")
	contains(t, bot.confirm(r).text, "Prepare it again with the edited values")

	rest := bot.prepare("refund", refundOf("A", "400.00"))
	equal(t, "request for the edited values", bot.prepare("refund", refundOf("A", "40.00")).ID, rest.ID)
	contains(t, rest.text, "edited the request")
	lacks(t, approver.open(rest.URL).source, "Edit before approving")
	approver.approve(rest)
	<-bot.confirmInBackground(rest)
	equal(t, "calls with the edited amount", strings.Count(s.shop.calls.String(), `"40.00"`), 3)
	equal(t, "calls", s.shop.count(), 3)
}

func TestAnEditedRequestThatCameToNothingIsAskedForAgainAsEdited(t *testing.T) {
	s := installTeam(t).start()
	bot := s.agent(botKey)
	r := bot.prepare("refund", refundOf("A", "400.00"))
	s.person(lee).edit(r, "arg.amount", "40.00")
	bot.call("cancel_request", `{"token": "`+r.Token+`"}`)
	contains(t, bot.confirm(r).text, "prepare it again with the edited values")
}

func TestADenialDoesNotLetAnEditHideOrRepeatAnotherRequest(t *testing.T) {
	s := installTeam(t).withRefusedStep().start()
	bot, approver := s.agent(botKey), s.person(lee)
	deny := func(order string) { approver.open(bot.prepare("refund", refundOf(order, "40.00")).URL).press("Deny") }

	// A later denial would answer the agent's retries, whatever became of the edited request.
	r := bot.prepare("refund", refundOf("A", "400.00"))
	deny("A")
	approver.edit(r, "arg.amount", "40.00").is(http.StatusBadRequest, "its state is denied")

	// An earlier one does not, and is pointed out.
	deny("B")
	approver.edit(bot.prepare("refund", refundOf("B", "400.00")), "arg.amount", "40.00").is(http.StatusOK, "The very same request was denied")

	// Behind a denied follow-up lies a step that has run.
	equal(t, "status", bot.confirm(perform(bot, approver, "refund", refundOf("C", "40.00"))).Status, "partial")
	deny("C")
	approver.edit(bot.prepare("refund", refundOf("C", "400.00")), "arg.amount", "40.00").is(http.StatusBadRequest, "its state is partial")
}
