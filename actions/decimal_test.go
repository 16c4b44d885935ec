package actions_test

import (
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

const amountActions = `
actions:
  pay_text:
    input: &amount {required: [amount], properties: {amount: {type: string}}}
    rules: [{if: args.amount > "500.00", approvals: 2}]
    steps: [{uses: shop.request, with: {method: POST, path: /pay}}]
  pay:
    input: *amount
    rules: [{if: decimal(args.amount) > decimal("500.00"), approvals: 2}]
    steps: [{uses: shop.request, with: {method: POST, path: /pay, json: {total: "${{ decimal(args.amount) + 0.1 }}"}}}]
`

func TestAnAmountOrderedAsTextCannotSkipARule(t *testing.T) {
	s := Install(t).Edit("\nactions:\n", amountActions)
	out := s.Remarks()
	Contains(t, out, `Action pay_text: args.amount > "500.00" orders text`, `decimal("500.00")`)
	Lacks(t, out, "Action pay:")

	bot := s.Start().Agent(BotKey)
	refused := bot.Call("prepare_pay_text", `{"amount": "1000.00"}`)
	Equal(t, "code", refused.Error.Code, "refused")
	Contains(t, refused.Error.Message, "decimal()")
	bot.Prepare("pay_text", `{"amount": "600.00"}`)

	r := bot.Prepare("pay", `{"amount": "1000.20"}`)
	s.Person(Ana).Approve(r)
	Equal(t, "after one approval", bot.Confirm(r).Error.Code, "approval_pending")
	Equal(t, "calls after one approval", s.Shop.Count(), 0)
	s.Person(Lee).Approve(r)
	Equal(t, "after two", bot.Call("confirm_request", Confirmation(r, 50)).Status, "succeeded")
	Contains(t, s.Shop.Calls.String(), `POST /pay {"total":1000.30} `)
}

func TestEveryKindOfExpressionIsWarnedOf(t *testing.T) {
	s := Install(t).Edit("    type: http\n", "    type: http\n    failed_if: result.body.n > '1'\n").Edit("\nactions:\n", `
actions:
  short: {uses: shop.request, succeeded_if: result.body.n > '2'}
  long:
    lookups: {it: {uses: shop.request, with: {method: GET, path: "/${{ user > '3' }}"}}}
    summary: ${{ lookups.it.n > '4' }}
    rules: [{if: "false", refuse: "${{ user > '5' }}"}]
    steps:
      - uses: shop.request
        with: {method: POST, path: /, json: "${{ user > '6' }}"}
        failed_if: result.body.n > '7'
        reconcile: {lookup: it, happened: current.n > '8'}
`)
	out := s.Remarks()
	for _, digit := range "12345678" {
		Contains(t, out, `decimal("`+string(digit)+`")`)
	}
}
