package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

const kim, joe = "kim@example.com", "joe@example.com"

const teamActions = `
actions:
  refund:
    input:
      required: [order, amount]
      properties:
        order: {type: string}
        amount: {type: string, pattern: '^\d+\.\d\d$', description: In EUR.}
        note: {type: string}
        notify: {type: array, items: {type: string, format: email}}
        count: {type: integer}
        speed: {enum: [usual, instant]}
    summary: "Refund ${{ args.amount }} EUR for order ${{ args.order }}"
    editable: [amount, note, notify, count, speed]
    steps:
      - uses: shop.request
        with: {method: POST, path: "/orders/${{ args.order }}", json: "${{ args }}"}
    rules:
      - {if: double(args.amount) > 5000.0, refuse: Refunds stop at 5000 EUR.}
      - {if: double(args.amount) > 500.0, approvals: 2, from: [finance], not_requester: true}
      - {if: double(args.amount) > 2000.0, from: [legal], expires_in: 2h}
`

// installTeam has ana (the requester), lee and kim in finance, and joe in legal.
func installTeam(t *testing.T) *server {
	return install(t).edit("[approver, admin]}", "[approver], groups: [finance]}").edit("\nactions:\n", teamActions).
		edit("lee@example.com: {roles: [approver]}", `lee@example.com: {roles: [approver], groups: [finance]}
  kim@example.com: {roles: [approver], groups: [finance]}
  joe@example.com: {roles: [approver], groups: [legal]}`)
}

func refundOf(order, amount string) string {
	return fmt.Sprintf(`{"order": %q, "amount": %q, "note": "\nBroken\r\non arrival", "notify": ["ada@example.com"]}`, order, amount)
}

// submit sends a form that somebody else was shown.
func (p person) submit(shown page, button string, typed ...string) page {
	p.t.Helper()
	shown.person = p
	return shown.press(button, typed...)
}

func TestEveryMatchingRuleMustBeMetByDifferentEligiblePeople(t *testing.T) {
	s := installTeam(t).start()
	bot, asker, first := s.agent(botKey), s.person(ana), s.person(lee)
	contains(t, bot.call("check_permission", `{"action": "refund", "arguments": `+refundOf("A", "600.00")+`}`).text,
		`"approvals":2`, `"approvers":["kim@example.com","lee@example.com"]`)
	r := bot.prepare("refund", refundOf("A", "2500.00"))
	contains(t, r.text, `"needs":"2 approvals from finance and 1 approval from legal, not from the person for whom the agent acts"`)
	shown := first.open(r.URL).is(http.StatusOK, "expires in 1 h", "0 of 2 from finance, and 0 of 1 from legal, not from ana@example.com")

	lacks(t, asker.open(r.URL).is(http.StatusOK, "somebody else has to approve").texts("button"), "Approve")
	asker.submit(shown, "Approve").is(http.StatusForbidden, "needs somebody else")
	shown.press("Approve")
	shown.press("Approve").is(http.StatusOK, "1 of 2 from finance")
	s.person(joe).approve(r)
	equal(t, "status after two of three", bot.confirm(r).Status, "pending")
	equal(t, "effects", s.shop.count(), 0)

	s.person(kim).approve(r)
	s.confirmTwentyTimes(r)
	equal(t, "effects", s.shop.count(), 1)
}

func TestOneEligibleDenialIsFinal(t *testing.T) {
	s := installTeam(t).start()
	bot := s.agent(botKey)
	r := bot.prepare("refund", refundOf("A", "600.00"))
	first, second := s.person(lee).open(r.URL), s.person(kim).open(r.URL)
	first.press("Approve")
	second.press("Deny", "reason", "Wrong order")
	second.press("Approve").is(http.StatusConflict)
	contains(t, bot.confirm(r).text, `"code":"denied"`, "Wrong order")
	equal(t, "effects", s.shop.count(), 0)
}

func TestARequirementThatNobodyCouldMeetIsRefusedWithTheReason(t *testing.T) {
	s := installTeam(t).edit("kim@example.com: {roles: [approver]", "kim@example.com: {roles: [auditor]").edit("from: [legal]", "from: [lgeal]").start()
	contains(t, s.log.String(), `Nobody is in the group \"lgeal\"`)
	bot := s.agent(botKey)
	contains(t, bot.call("prepare_refund", refundOf("A", "600.00")).text, `"code":"refused"`, "2 approvals from finance", "is 1, since ana@example.com may not")
	contains(t, bot.call("list_requests", "{}").text, `"total":0`)
	bot.prepare("refund", refundOf("A", "5.00"))
}

func TestVotesCountOnlyWhileTheirPeopleAndRulesStand(t *testing.T) {
	for name, change := range map[string][2]string{
		"group":  {"kim@example.com: {roles: [approver], groups: [finance]}", "kim@example.com: {roles: [approver]}"},
		"role":   {"kim@example.com: {roles: [approver]", "kim@example.com: {roles: [auditor]"},
		"person": {"kim@example.com", "new@example.com"},
		"rule":   {"approvals: 2", "approvals: 2, passkey: true"},
	} {
		t.Run(name, func(t *testing.T) {
			s := installTeam(t).start()
			r := s.agent(botKey).prepare("refund", refundOf("A", "600.00"))
			s.person(lee).approve(r)
			s.person(kim).approve(r)
			s.edit(change[0], change[1]).restart()
			equal(t, "status", s.agent(botKey).confirm(r).Status, "stale")
			equal(t, "effects", s.shop.count(), 0)
		})
	}
}

func TestAVoteThatNoLongerCountsDoesNotCompleteAQuorum(t *testing.T) {
	s := installTeam(t).start()
	r := s.agent(botKey).prepare("refund", refundOf("A", "600.00"))
	s.person(kim).approve(r)
	s.edit("kim@example.com", "new@example.com").restart()
	s.person(lee).open(r.URL).press("Approve").is(http.StatusOK, "1 of 2 from finance")
	s.person("new@example.com").approve(r)
	equal(t, "status", (<-s.agent(botKey).confirmInBackground(r)).Status, "succeeded")
}

func TestAVoterWhoseGroupsHaveGrownApprovesAgainAndTheLogVerifies(t *testing.T) {
	const finance, legal, both = "{roles: [approver], groups: [finance]}", "{roles: [approver], groups: [legal]}", "{roles: [approver], groups: [finance, legal]}"
	for name, c := range map[string]struct{ who, amount, atVote, meanwhile, now string }{
		"left and came back": {kim, "600.00", finance, legal, finance},
		"joined":             {joe, "2500.00", legal, both, both},
	} {
		t.Run(name, func(t *testing.T) {
			s := installTeam(t).start()
			r, voter := s.agent(botKey).prepare("refund", refundOf("A", c.amount)), s.person(c.who)
			voter.approve(r)
			contains(t, s.agent(botKey).confirm(r).text, "It needs more approvals")
			s.edit(c.who+": "+c.atVote, c.who+": "+c.meanwhile).restart()
			s.person(lee).open(r.URL).press("Approve").is(http.StatusOK, "1 of 2 from finance")
			s.edit(c.who+": "+c.meanwhile, c.who+": "+c.now).restart()

			voter.open(r.URL).is(http.StatusOK, "Waiting for you").press("Approve")
			done := <-s.agent(botKey).confirmInBackground(r)
			equal(t, "status", done.Status, "succeeded")
			equal(t, "decisions", strings.Count(done.text, `"approved"`), 2)
			s.write("export", s.succeeds("export"))
			s.succeeds("verify", "export")
		})
	}
}

func TestAPasskeyRuleRefusesAPlainApproval(t *testing.T) {
	s := installTeam(t).edit("from: [legal]", "passkey: true").start()
	bot, approver := s.agent(botKey), s.person(lee)
	r := bot.prepare("refund", refundOf("A", "2500.00"))
	review := approver.open("/review")
	equal(t, "routine", len(review.picks("data-routine")), 0)
	review.pressFor("Approve", true).is(http.StatusForbidden, "with a passkey")
	lacks(t, bot.confirm(r).text, "decisions")
}

func TestAFollowUpNeedsNoLessThanTheActionDidAtFirst(t *testing.T) {
	s, sales := installQuotes(t)
	s.edit("people:\n", "people:\n  lee@example.com: {roles: [approver]}\n")
	s.edit("    rules:\n", "    rules:\n      - {if: lookups.customer.max_discount < 20, approvals: 2}\n")
	sales.refuses = "/quotes/N-1/send"
	bot := s.start().agent(botKey)
	r := bot.prepare("send_quote", aQuote)
	s.person(ana).approve(r)
	s.person(lee).approve(r)
	equal(t, "status", (<-bot.confirmInBackground(r)).Status, "partial")

	sales.change(func() {
		sales.records["/customers/C-7"] = strings.Replace(sales.records["/customers/C-7"], "15", "50", 1)
	})
	contains(t, bot.prepare("send_quote", aQuote).text, `"needs":"2 approvals"`)
}

func TestMistakesInApprovalRulesAreNamed(t *testing.T) {
	s := installTeam(t)
	original := s.read("assent.yaml")
	for _, c := range [][3]string{
		{"approvals: 2", "approvals: 0", "nothing runs without a person's yes"},
		{"from: [finance]", "from: []", "name the groups"},
		{"from: [legal]", "refuse: No.", "make it two rules"},
		{"from: [legal], expires_in: 2h", "passkey: false", "the rule does nothing"},
		{"expires_in: 2h", "expires_in: " + (-time.Hour).String(), "above zero"},
		{"editable: [amount", "editable: [sum", `there is no argument "sum"`},
	} {
		s.write("assent.yaml", original)
		out, err := s.edit(c[0], c[1]).run("check")
		equal(t, "check fails", err != nil, true)
		contains(t, out, c[2])
	}
	s.write("assent.yaml", original)
	out, _ := s.edit("from: [legal]", "passkey: true").edit("//localhost", "//127.0.0.1").run("check")
	contains(t, out, "passkeys do not work on an IP address")
}
