package web_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestNothingPromisesAFollowUpThatAnErasureRulesOut(t *testing.T) {
	s := Install(t).Edit("\nactions:\n", `
actions:
  two_calls:
    input: {properties: {}}
    steps:
      - {name: first, uses: shop.request, with: {method: POST, path: /first}}
      - {name: second, uses: shop.request, with: {method: POST, path: /refuse}}
`).Start()
	bot, admin := s.Agent(BotKey), s.Person(Ana)
	first, second := Perform(bot, admin, "two_calls", "{}"), Perform(bot, admin, "two_calls", "{}")
	withdrawn := bot.Prepare("two_calls", "{}")
	bot.Call("cancel_request", `{"token": "`+withdrawn.Token+`"}`)
	admin.Open(first.ApprovalURL).Is(http.StatusOK, "asked only about the rest").Press("Erase for good")

	Contains(t, bot.Call("prepare_two_calls", "{}").Text, `"code":"refused"`, "cannot be continued")
	for _, text := range []string{
		admin.Open(first.ApprovalURL).Text(), admin.Open(second.ApprovalURL).Text(),
		bot.Confirm(first).Text, bot.Confirm(second).Text, bot.Confirm(withdrawn).Text,
	} {
		Contains(t, text, "Assent cannot continue it")
		Lacks(t, strings.ToLower(text), "only about the rest", "prepare it again")
	}
}

func TestAnErasedRefusalKeepsItsActionsName(t *testing.T) {
	s := InstallTeam(t).Start()
	bot, admin := s.Agent(BotKey), s.Person(Root)
	bot.Prepare("call_shop", ARefund) // so that the log has another action's name before it
	Contains(t, bot.Call("prepare_refund", RefundOf("Z-77", "9000.00")).Text, `"code":"refused"`)
	const refusal = "support-bot asked for refund, and was refused"
	entry := admin.Open("/log?kind=refusals").Follow(refusal)
	entry.Press("Erase for good")
	for _, address := range []string{entry.URL.Path, "/log", "/log?action=refund"} {
		Lacks(t, admin.Open(address).Is(http.StatusOK, refusal).Text(), "Z-77")
	}
}
