package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent/assent/actions/tools"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// withDelay gives call_shop a delay, and 20 minutes to confirm.
func withDelay(s *Server, delay string) *Server {
	return s.Edit("{uses: shop.request}", "{uses: shop.request, rules: [{delay: "+delay+", confirm_within: 20m}]}")
}

func TestThePagesSayWhatApproveDoes(t *testing.T) {
	s := withDelay(InstallTeam(t), "90m").Start()
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	refund := func(order, amount string) Reply { return bot.Prepare("refund", RefundOf(order, amount)) }
	cases := []struct {
		request             Reply
		before, held, after string
	}{
		{
			refund("A", "1.00"), "it runs only if support-bot confirms it within 1 hour.",
			"only if the stop is lifted and support-bot confirms it within 1 hour.", "It has not run yet. It runs once, when support-bot confirms it. Without a confirm it expires at",
		},
		{
			ConfirmInAdvance(bot, refund("B", "1.00")), "It runs at once when you approve.",
			"only if the stop is lifted within 1 hour.", "It has happened",
		},
		{
			ConfirmInAdvance(bot, refund("C", "600.00")), "It needs more approvals than yours",
			"It needs more approvals than yours", "Nothing runs until the others have approved",
		},
		{
			bot.Prepare("call_shop", PostTo("/d")), "You can undo for 1 hour 30 minutes after you approve. It then runs only if support-bot confirms it within 20 minutes.",
			"and support-bot confirms it within 1 hour 50 minutes. It waits at least 1 hour 30 minutes", "It can run from",
		},
		{
			ConfirmInAdvance(bot, bot.Prepare("call_shop", PostTo("/e"))), "It runs 1 hour 30 minutes after you approve. You can undo until then.",
			"is lifted within 1 hour 50 minutes.", "It runs at",
		},
	}
	admin := s.Person(Root)
	admin.Open("/admin").Press("Stop")
	for _, c := range cases {
		approver.Open(c.request.ApprovalURL).Is(http.StatusOK, c.held)
		approver.Open("/review").Is(http.StatusOK, c.held)
	}
	openLift(admin).Press("Lift the stop").Is(http.StatusOK, "was lifted")
	for _, c := range cases {
		approver.Open("/review").Is(http.StatusOK, c.before)
		approver.Open(c.request.ApprovalURL).Is(http.StatusOK, c.before).Press("Approve")
		awaitText(approver, c.request.ApprovalURL, c.after)
	}
	s.Person(Kim).Open(cases[2].request.ApprovalURL).Is(http.StatusOK, "It runs at once when you approve.")
	approver.Open("/").Is(http.StatusOK, "waits for the agent to confirm", "can run from", "runs at")
	Equal(t, "effects", s.Shop.Count(), 1)
}

// openLift opens the confirmation for lifting the stop for all agents.
func openLift(admin Person) Page {
	action, values := admin.Open("/admin").Form("Lift the stop for all agents")
	return admin.Open(action + "?stop=" + values.Get("stop"))
}

func awaitText(p Person, address, text string) {
	p.T.Helper()
	Eventually(p.T, "the page says "+text, func() bool { return strings.Contains(p.Open(address).Text(), text) })
}

func TestUndoDeniesFromEveryPageAndCountsOnce(t *testing.T) {
	s := withDelay(Install(t), "1h").Start()
	bot, approver, auditor := s.Agent(BotKey), s.Person(Ana), s.Person(Raj)
	for i, address := range []string{"", "/", "/decided"} {
		r := ConfirmInAdvance(bot, bot.Prepare("call_shop", PostTo(fmt.Sprint("/", i))))
		approver.Approve(r)
		if address == "" {
			address = r.ApprovalURL
		}
		Lacks(t, auditor.Open(address).Is(http.StatusOK).Texts("button"), "Undo")
		approver.Open(r.ApprovalURL+"/version").Is(http.StatusOK, "scheduled")
		page := approver.Open(address)
		Contains(t, page.Source, `class="local" datetime="`+bot.Confirm(r).RunsAt)
		page.Press("Undo").Is(http.StatusOK, "Undone")
		page.Press("Undo").Is(http.StatusOK, "Undone")

		undone := approver.Open(r.ApprovalURL).Is(http.StatusOK, "It was undone by "+Ana, "Not to run before")
		Equal(t, "undos in the history", strings.Count(undone.Text(), Ana+" undid it"), 1)
		Equal(t, "status", bot.Confirm(r).Status, "denied")
		Lacks(t, approver.Open("/").Texts("button"), "Undo")
	}
	Equal(t, "effects", s.Shop.Count(), 0)
}

func TestTheInboxPagesThroughWhatCanBeUndone(t *testing.T) {
	s := withDelay(InstallTeam(t), "1h").Edit("delay: 1h,", "delay: 1h, from: [finance],").Start()
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	for i := range 11 {
		approver.Approve(bot.Prepare("call_shop", PostTo(fmt.Sprintf("/order-%02d", i))))
	}
	inbox := approver.Open("/")
	Equal(t, "buttons", strings.Count(inbox.Texts("button"), "Undo"), 10)
	Equal(t, "buttons on the next page", inbox.Follow("Older").Is(http.StatusOK, "/order-00").Texts("button"), "Undo")
	Lacks(t, approver.Open("/?action=refund").Text()+s.Person(Joe).Open("/").Text(), "/order-")
}

func TestTheEndOfADelayShowsAndALateUndoIsToldSo(t *testing.T) {
	s := withDelay(Install(t), "1s").Start()
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	r := bot.Prepare("call_shop", ARefund)
	page := approver.Open(r.ApprovalURL)
	page.Press("Approve")
	Eventually(t, "the version tells that the delay has ended", func() bool {
		return !strings.Contains(approver.Open(r.ApprovalURL+"/version").Source, "scheduled")
	})
	Equal(t, "buttons", approver.Open(r.ApprovalURL).Is(http.StatusOK, "It has not run yet", " UTC.").Texts("button"), "Deny")
	Equal(t, "status", bot.Confirm(r).Status, "succeeded")
	// Undo sends what Deny sends.
	page.Press("Deny", "reason", "Wrong order.").Is(http.StatusConflict, "too late", "It has happened", "Wrong order.")
}

func TestThePagesTellOfAConfirmThatCannotBeCarriedOut(t *testing.T) {
	s := Running(t)
	bot, other, approver := s.Agent(BotKey), s.Agent(OtherKey), s.Person(Ana)
	ended := ConfirmInAdvance(other, other.Prepare("send_email", AMail))
	postponed := ConfirmInAdvance(bot, bot.Prepare("call_shop", ARefund))
	s.Shop.Close()
	s.Edit(tools.KeyHash(OtherKey), tools.KeyHash("assent_a_new_key")).Restart()

	const noLonger = "other-bot had confirmed it in advance, but that no longer counts. The agent's key has been replaced"
	awaitText(approver, ended.ApprovalURL, noLonger)
	approver.Open(ended.ApprovalURL).Is(http.StatusOK, "only if other-bot confirms it").Press("Approve").Is(http.StatusOK, noLonger, "It has not run yet")

	approver.Approve(postponed)
	awaitText(approver, postponed.ApprovalURL, "Assent keeps trying until")
	approver.Open("/").Is(http.StatusOK, "could not start yet")
}

func TestTheLiftPageCountsWhatWillStart(t *testing.T) {
	s := withDelay(Install(t), "1h").Start()
	bot, admin := s.Agent(BotKey), s.Person(Ana)
	mail := func(subject string) Reply {
		return bot.Prepare("send_email", strings.Replace(AMail, "Your refund", subject, 1))
	}
	requests := []Reply{ConfirmInAdvance(bot, mail("One")), ConfirmInAdvance(bot, mail("Two")), mail("Three"), ConfirmInAdvance(bot, bot.Prepare("call_shop", ARefund))}
	admin.Open("/admin").Press("Stop")
	for _, r := range requests {
		admin.Open(r.ApprovalURL).Press("Approve").Is(http.StatusOK, "The stop switch holds it")
	}
	openLift(admin).Is(http.StatusOK, "Lifting it starts 2 requests at once", "2 approved requests will start at once",
		"1 approved request will start after a delay", "1 approved request can run if the agent confirms").Press("Lift the stop")
	Eventually(t, "two mails have gone", func() bool { return len(s.Mails()) == 2 })
}
