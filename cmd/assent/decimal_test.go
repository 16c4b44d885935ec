package main

import "testing"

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
	s := install(t).edit("\nactions:\n", amountActions)
	out, err := s.run("check")
	check(t, err)
	contains(t, out, `Action pay_text: args.amount > "500.00" orders text`, `decimal("500.00")`)
	lacks(t, out, "Action pay:")

	bot := s.start().agent(botKey)
	refused := bot.call("prepare_pay_text", `{"amount": "1000.00"}`)
	equal(t, "code", refused.Error.Code, "refused")
	contains(t, refused.Error.Message, "decimal()")
	bot.prepare("pay_text", `{"amount": "600.00"}`)

	r := bot.prepare("pay", `{"amount": "1000.20"}`)
	s.person(ana).approve(r)
	equal(t, "after one approval", bot.confirm(r).Error.Code, "approval_pending")
	equal(t, "calls after one approval", s.shop.count(), 0)
	s.person(lee).approve(r)
	equal(t, "after two", bot.call("confirm_request", confirmation(r, 50)).Status, "succeeded")
	contains(t, s.shop.calls.String(), `POST /pay {"total":1000.30} `)
}

func TestEveryKindOfExpressionIsWarnedOf(t *testing.T) {
	s := install(t).edit("    type: http\n", "    type: http\n    failed_if: result.body.n > '1'\n").edit("\nactions:\n", `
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
	out, err := s.run("check")
	check(t, err)
	for _, digit := range "12345678" {
		contains(t, out, `decimal("`+string(digit)+`")`)
	}
}
