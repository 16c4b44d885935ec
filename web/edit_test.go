package web_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestWhenAnApproverLowersTheAmountTheAgentIsToldAndCannotRetryTheOriginal(t *testing.T) {
	s := InstallTeam(t).Start()
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	r := bot.Prepare("refund", RefundOf("A", "400.00"))
	waiting := ConfirmInBackground(bot, r)
	before := approver.Open(r.ApprovalURL)

	pg := EditRequest(approver, r, "arg.amount", " 40.00 ").Is(http.StatusOK, "Edited by lee@example.com", "400.00")
	Equal(t, "heading", pg.Texts("h1"), "Refund 40.00 EUR for order A")
	before.Press("Approve").Is(http.StatusConflict, "not the one that you were shown")
	Equal(t, "effects before approval", s.Shop.Count(), 0)

	pg.Press("Approve")
	told := []string{`"status":"succeeded"`, `lee@example.com edited the request: amount was \"400.00\", and is now \"40.00\"`, "Do not retry the original", r.RequestID}
	Contains(t, (<-waiting).Text, told...)
	for _, amount := range []string{"400.00", "40.00"} {
		again := bot.Call("prepare_refund", RefundOf("A", amount))
		Contains(t, again.Text, append(told, `"replayed":true`)...)
		Lacks(t, again.Text, "repeat_of")
	}
	Equal(t, "effects", s.Shop.Count(), 1)
	Contains(t, s.Shop.Calls.String(), `{"amount":"40.00","note":"\nBroken\r\non arrival","notify":["ada@example.com"],"order":"A"}`)

	Contains(t, s.Read("assent-data/assent.db"), `"arguments":{"amount":"400.00"`, `"arguments":{"amount":"40.00"`)
}

func TestAnEditThatCrossesAThresholdRunsTheRulesAgainAndVotesStartOver(t *testing.T) {
	s := InstallTeam(t).Start()
	bot, first, second, outsider := s.Agent(BotKey), s.Person(Lee), s.Person(Kim), s.Person(Joe)
	r := bot.Prepare("refund", RefundOf("A", "400.00"))
	EditRequest(outsider, r, "arg.amount", "9000.00").Is(http.StatusConflict, "Nothing was changed. Refunds stop at 5000 EUR.")
	Lacks(t, EditRequest(outsider, r, "arg.amount", "600.00").Is(http.StatusOK, "0 of 2 from finance").Texts("button"), "Approve")

	first.Approve(r)
	EditRequest(second, r, "arg.amount", "700.00").Is(http.StatusOK, "0 of 2 from finance")
	second.Approve(r)
	Equal(t, "status", bot.Confirm(r).Status, "pending")
	form := first.Open(r.ApprovalURL + "/edit")
	SubmitVote(s.Person(Ana), form, "Save", "arg.amount", "1.00").Is(http.StatusForbidden, "needs somebody else")
	first.Approve(r)
	form.Press("Save", "arg.amount", "1.00").Is(http.StatusConflict, "Nothing was changed")

	Equal(t, "status", (<-ConfirmInBackground(bot, r)).Status, "succeeded")
	Contains(t, s.Shop.Calls.String(), `"amount":"700.00"`)
}

func TestEditedValuesPassTheAgentsOwnChecks(t *testing.T) {
	s := InstallTeam(t).Start()
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	r := bot.Prepare("refund", RefundOf("A", "400.00"))
	bot.Prepare("refund", RefundOf("A", "30.00"))
	for _, c := range [][3]string{
		{"arg.order", "B", "cannot be edited"},
		{"arg.agent_note", "B", "cannot be edited"},
		{"arg.amount", "40,00", "Amount: Enter it in an accepted form, such as 12.34."},
		{"arg.amount", "", "Amount: Enter a value"},
		{"arg.amount", "30.00", "another request with just these values"},
		{"arg.count", `1,"order":"B"`, "Count: Enter a whole number"},
		{"arg.count", "1.5", "Count: Enter a whole number"},
		{"arg.notify", "ada", "Notify: In item 1: Enter an email address"},
		{"arg.note", "\xff", "not valid UTF-8"},
	} {
		Contains(t, EditRequest(approver, r, c[0], c[1]).Text(), "Nothing was changed", c[2])
	}
	EditRequest(approver, r, "arg.note", "\r\nBroken\r\non arrival")
	Lacks(t, bot.Confirm(r).Text, "edited")

	EditRequest(approver, r, "arg.note", "", "arg.notify", "a@example.com\r\n\r\n b@example.com\r\n", "arg.count", "9007199254740993", "arg.speed", "instant").Press("Approve")
	<-ConfirmInBackground(bot, r)
	Contains(t, s.Shop.Calls.String(), `{"amount":"400.00","count":9007199254740993,"notify":["a@example.com","b@example.com"],"order":"A","speed":"instant"}`)
}

// withRefusedStep makes every refund end as partial.
func withRefusedStep(s *Server) *Server {
	return s.Edit("    rules:\n", `      - uses: shop.request
        with: {method: POST, path: /refuse, json: {told: "${{ args.amount }}"}}
    rules:
`)
}

func TestTheFollowUpOfAnEditedRequestKeepsTheEditedValues(t *testing.T) {
	s := withRefusedStep(InstallTeam(t)).Start()
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	r := bot.Prepare("refund", RefundOf("A", "400.00"))
	EditRequest(approver, r, "arg.amount", "40.00").Press("Approve")
	Equal(t, "status", (<-ConfirmInBackground(bot, r)).Status, "partial")
	Contains(t, bot.Confirm(r).Text, "Prepare it again with the edited values")

	rest := bot.Prepare("refund", RefundOf("A", "400.00"))
	Equal(t, "request for the edited values", bot.Prepare("refund", RefundOf("A", "40.00")).RequestID, rest.RequestID)
	Contains(t, rest.Text, "edited the request")
	Lacks(t, approver.Open(rest.ApprovalURL).Source, "Edit before approving")
	approver.Approve(rest)
	<-ConfirmInBackground(bot, rest)
	Equal(t, "calls with the edited amount", strings.Count(s.Shop.Calls.String(), `"40.00"`), 3)
	Equal(t, "calls", s.Shop.Count(), 3)
}

func TestAnEditedRequestThatCameToNothingIsAskedForAgainAsEdited(t *testing.T) {
	s := InstallTeam(t).Start()
	bot := s.Agent(BotKey)
	r := bot.Prepare("refund", RefundOf("A", "400.00"))
	EditRequest(s.Person(Lee), r, "arg.amount", "40.00")
	bot.Call("cancel_request", `{"token": "`+r.Token+`"}`)
	Contains(t, bot.Confirm(r).Text, "prepare it again with the edited values")
}

func TestADenialDoesNotLetAnEditHideOrRepeatAnotherRequest(t *testing.T) {
	s := withRefusedStep(InstallTeam(t)).Start()
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	deny := func(order string) {
		approver.Open(bot.Prepare("refund", RefundOf(order, "40.00")).ApprovalURL).Press("Deny")
	}

	// A later denial would answer the agent's retries, whatever became of the edited request.
	r := bot.Prepare("refund", RefundOf("A", "400.00"))
	deny("A")
	EditRequest(approver, r, "arg.amount", "40.00").Is(http.StatusBadRequest, "its state is denied")

	// An earlier one does not, and is pointed out.
	deny("B")
	EditRequest(approver, bot.Prepare("refund", RefundOf("B", "400.00")), "arg.amount", "40.00").Is(http.StatusOK, "The very same request was denied")

	// Behind a denied follow-up lies a step that has run.
	Equal(t, "status", bot.Confirm(Perform(bot, approver, "refund", RefundOf("C", "40.00"))).Status, "partial")
	deny("C")
	EditRequest(approver, bot.Prepare("refund", RefundOf("C", "400.00")), "arg.amount", "40.00").Is(http.StatusBadRequest, "its state is partial")
}
