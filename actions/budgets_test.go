package actions_test

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

const budgetedActions = `
budgets:
  refunds: {actions: [refund, credit], sum: args.amount, per: 24h, max: 1000.00%s}
actions:
  credit:
    input: {required: [order], properties: {order: {type: [string, number, "null"]}, amount: {}}}
    steps: [{uses: shop.request, with: {method: POST, path: /credits, json: "${{ args }}"}}]
`

// installBudget gives a team the budget refunds, with more keys in flow style.
func installBudget(t *testing.T, more string) *Server {
	return InstallTeam(t).Edit("\nactions:\n", fmt.Sprintf(budgetedActions, more)).Edit("actions: [send_email]", "actions: [credit]")
}

func credit(order, amount string) string {
	return fmt.Sprintf(`{"order": %s, "amount": %s}`, order, amount)
}

func TestABudgetCountsExactlyAcrossActionsAgentsAndRestarts(t *testing.T) {
	s := installBudget(t, "")
	key := WithMetricsKey(s)
	bot := s.Start().Agent(BotKey)
	ran := bot.Prepare("refund", RefundOf("A-1", "499.70"))
	s.Person(Lee).Approve(ran)
	bot.Confirm(ran)
	other := s.Agent(OtherKey)
	for i, amount := range []string{"0.1", "0.2", "5e2"} {
		other.Prepare("credit", credit(fmt.Sprint(i), amount))
	}
	s.Stop()
	bot = s.Start().Agent(BotKey)

	refused := bot.Call("prepare_refund", RefundOf("A-2", "0.01"))
	Equal(t, "code", refused.Error.Code, "refused")
	Contains(t, refused.Error.Message, "This needs 0.01, and 0.00 is left. Of the 1000.00 in use, 500.30 is only pending", "499.70 frees up at")
	Contains(t, bot.Call("check_permission", `{"action": "refund", "arguments": `+RefundOf("A-2", "0.01")+`}`).Text, `"allowed":false`, "0.00 is left")
	Contains(t, bot.Call("check_permission", `{"action": "credit"}`).Text, `"provisional":true`, `"max":"1000.00","per":"1 day","left":"0.00","used":"1000.00","pending":"500.30","frees":"499.70"`)
	metrics := Scrape(s, key)
	for name, want := range map[string]float64{"max": 1000, "used": 1000, "pending": 500.3} {
		Equal(t, name, metrics[`budget_`+name+`{budget="refunds"}`], want)
	}
	Contains(t, s.Export(), `"type":"refused"`)
}

func TestASumOrAByThatCannotBeCountedIsRefused(t *testing.T) {
	bot := installBudget(t, ", by: args.order").Start().Agent(BotKey)
	for arguments, want := range map[string]string{
		credit("1", "-5"):        "-5 is negative",
		credit("1", `"-0.01"`):   "-0.01 is negative",
		credit("1", `"12,50"`):   `"12,50" is not a number`,
		credit("1", `"NaN"`):     `"NaN" is not a number`,
		credit("1", "true"):      `"true" is not a number`,
		credit("1", "[1]"):       "it is not a number",
		credit("1", `"1e999"`):   "at most 100 characters",
		credit("null", "1"):      "it is not one text or number",
		`{"order": "no amount"}`: "no such key",
	} {
		r := bot.Call("prepare_credit", arguments)
		Equal(t, "code for "+arguments, r.Error.Code, "refused")
		Contains(t, r.Error.Message, "Its share of the budget refunds could not be counted", want)
	}
}

func TestByIgnoresSpellingAndAnErasureLeavesOnlyItsHash(t *testing.T) {
	s := installBudget(t, ", by: args.order").Start()
	bot := s.Agent(BotKey)
	r := bot.Prepare("credit", credit(`"Jörg@Example.com"`, "1000"))
	s.Person(Lee).Approve(r)
	bot.Confirm(r)
	s.Person(Root).Open(r.ApprovalURL).Press("Erase for good", "reason", "Asked.")
	Lacks(t, s.Export(), "Jörg")
	Contains(t, bot.Call("prepare_credit", credit(`" JO\u0308RG@example.COM"`, "1")).Error.Message, "0.00 is left")

	bot.Prepare("credit", credit("12", "1000"))
	Contains(t, bot.Call("prepare_credit", credit("1.20e1", "1")).Error.Message, "0.00 is left")
}

func TestABudgetWithoutASumCountsRequestsAndCheckPermissionKnowsItWithoutArguments(t *testing.T) {
	s := Install(t).Edit("\nactions:\n", "\nbudgets:\n  calls: {actions: [send_*], by: agent, per: 7d, max: 1}\nactions:\n").Start()
	s.Agent(BotKey).Prepare("send_email", AMail)
	Contains(t, s.Agent(BotKey).Call("check_permission", `{"action": "send_email"}`).Text, `"allowed":false`, `allows 1 within 7 days for \"support-bot\"`)
	s.Agent(OtherKey).Prepare("send_email", AMail)
}

func TestPastABudgetWithOverARequestNeedsMoreAndAnEditCountsOnlyItsChange(t *testing.T) {
	s := installBudget(t, ", over: {approvals: 2, from: [finance]}").Start()
	bot, lee := s.Agent(BotKey), s.Person(Lee)
	needs := func(r Reply) string { return bot.Confirm(r).Needs }
	first := bot.Prepare("refund", RefundOf("A-1", "499.00"))
	second := bot.Prepare("refund", RefundOf("A-2", "498.00"))
	third := bot.Prepare("refund", RefundOf("A-3", "497.00"))
	Equal(t, "needs", first.Needs+second.Needs+third.Needs, "2 approvals from finance")
	Contains(t, third.Text, `"code":"over_budget"`, "it came to 1494.00")

	EditRequest(lee, first, "arg.amount", "400.00").Is(http.StatusOK)
	Equal(t, "a lower amount that was within the budget needs", needs(first), "")
	EditRequest(lee, second, "arg.amount", "499.00").Is(http.StatusOK)
	Equal(t, "a higher one needs", needs(second), "2 approvals from finance")
	EditRequest(lee, third, "arg.amount", "101.01").Is(http.StatusOK)
	Equal(t, "a lower one that is still past it needs", needs(third), "2 approvals from finance")
	EditRequest(lee, third, "arg.amount", "101.00").Is(http.StatusOK)
	Equal(t, "one that now fits needs", needs(third), "")

	lee.Approve(second)
	Equal(t, "status after one approval", bot.Confirm(second).Status, "pending")
	s.Person(Kim).Approve(second)
	Equal(t, "status after two", bot.Confirm(second).Status, "succeeded")
	s.VerifyLog()
}

func TestAnEditCannotGoPastABudget(t *testing.T) {
	s := installBudget(t, "").Start()
	bot := s.Agent(BotKey)
	bot.Prepare("credit", credit("1", "600"))
	r := bot.Prepare("refund", RefundOf("A-1", "300.00"))
	Contains(t, EditRequest(s.Person(Lee), r, "arg.amount", "400.01").Text(), "100.00 is left")
	Equal(t, "summary", bot.Confirm(r).Summary, r.Summary)
}

func TestAMistakeInABudgetNamesItsKey(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"[refund, credit]", "[refund, credits]", `budgets.refunds.actions: there is no action "credits"`},
		{"[refund, credit]", "[refund, send_email]", `budgets.refunds.sum: for the action send_email, in args.amount: args has no "amount"`},
		{"actions: [refund, credit], ", "", "budgets.refunds.actions: list the actions"},
		{"sum: args.amount", "sum: ", "budgets.refunds.sum: for the action credit, the expression is empty"},
		{"max: 1000.00", `max: "1,000"`, "budgets.refunds.max: give the most"},
		{"max: 1000.00", "max: -1", "budgets.refunds.max: give the most"},
		{"per: 24h, ", "", "budgets.refunds.per: give the length"},
		{"per: 24h", "per: 24h, over: {}", "budgets.refunds.over: it asks for no more"},
		{"per: 24h", "per: 24h, over: {approvals: 0}", "budgets.refunds.over.approvals: give a number"},
	} {
		t.Run(c.want, func(t *testing.T) { Contains(t, installBudget(t, "").Edit(c.old, c.replacement).Mistakes(), c.want) })
	}
}
