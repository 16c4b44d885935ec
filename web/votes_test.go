package web_test

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestThePageTheLogAndTheAgentSayThatAVoteNoLongerCounts(t *testing.T) {
	const finance, none = ": {roles: [approver], groups: [finance]}", ": {roles: [approver]}"
	const lapsed, stuck = "approval by kim@example.com no longer counts", "nobody can complete its approval. It needs 2 approvals from finance"
	s := InstallTeam(t).Start()
	r, unvoted := s.Agent(BotKey).Prepare("refund", RefundOf("A", "600.00")), s.Agent(BotKey).Prepare("refund", RefundOf("B", "600.00"))
	first, second := s.Person(Lee), s.Person(Kim)
	first.Approve(r)
	second.Approve(r)

	s.Edit(Kim+finance, Kim+none).Restart()
	Contains(t, s.Export(), `"type":"vote_lapsed"`, `"person":"kim@example.com"`)
	page := first.Open(r.ApprovalURL).Is(http.StatusOK, "1 of 2 from finance", "The "+lapsed, "Assent found that the "+lapsed, "no longer in finance", stuck)
	Lacks(t, page.Text(), "It runs once", "Approved by "+Kim)
	first.Open(unvoted.ApprovalURL).Is(http.StatusOK, stuck)
	bot := s.Agent(BotKey)
	for _, got := range []Reply{
		bot.Confirm(r), bot.Call("get_request", fmt.Sprintf(`{"request_id": %q}`, r.RequestID)), bot.Call("prepare_refund", RefundOf("A", "600.00")),
	} {
		Contains(t, got.Text, `"status":"pending"`, `{"by":"kim@example.com","decision":"lapsed"`, "no longer in finance", stuck, "operator has to add approvers")
	}

	version := first.Open(r.ApprovalURL + "/version").Source
	s.Edit(Joe+": {roles: [approver], groups: [legal]}", Joe+finance).Restart()
	Differs(t, "the version that an open page asks for", first.Open(r.ApprovalURL+"/version").Source, version)
	waiting := s.Agent(BotKey).Confirm(r).Text
	Contains(t, waiting, "An approval no longer counts. It needs more approvals")
	successor := s.Person(Joe)
	Lacks(t, waiting+successor.Open(r.ApprovalURL).Is(http.StatusOK, "Waiting for you", lapsed).Text(), stuck)
	successor.Approve(r)
	Equal(t, "status", (<-ConfirmInBackground(s.Agent(BotKey), r)).Status, "succeeded")
	Equal(t, "effects", s.Shop.Count(), 1)
	s.VerifyLog()
}

func TestTheRequesterOutsideTheGroupSeesAndDeniesButCannotApprove(t *testing.T) {
	s := InstallTeam(t).Edit("[approver], groups: [finance]}", "[approver]}").
		Edit("{uses: mail.send}", "{uses: mail.send, rules: [{from: [finance], not_requester: true}]}").Start()
	bot, requester, outsider := s.Agent(BotKey), s.Person(Ana), s.Person(Joe)
	r := bot.Prepare("send_email", `{"to": ["ada@example.com"], "subject": "Your refund", "text": "Attached.",
		"attachments": [{"filename": "note.txt", "content_base64": "Y3JlZGl0IG5vdGU="}]}`)
	forNobody := s.Agent(OtherKey).Prepare("send_email", AMail)

	page := requester.Open(r.ApprovalURL).Is(http.StatusOK, "somebody else has to approve")
	Lacks(t, page.Texts("button"), "Approve")
	page.Follow("note.txt").Is(http.StatusOK, "credit note")
	requester.Open("/").Is(http.StatusOK, "Your refund", "for somebody else to approve")
	for _, path := range []string{"", "/version", "/plan.json"} {
		requester.Open(r.ApprovalURL + path).Is(http.StatusOK)
		requester.Open(forNobody.ApprovalURL + path).Is(http.StatusForbidden)
		outsider.Open(r.ApprovalURL + path).Is(http.StatusForbidden)
	}
	SubmitVote(requester, s.Person(Lee).Open(r.ApprovalURL), "Approve").Is(http.StatusForbidden, "needs somebody else")
	Equal(t, "status", bot.Confirm(r).Status, "pending")

	page.Press("Deny", "reason", "I did not ask for this.").Is(http.StatusOK, "denied it")
	Contains(t, bot.Confirm(r).Text, `"code":"denied"`, "I did not ask for this.")
}

func TestAVoterWhoHasComeBackIsToldThatTheirApprovalLapsed(t *testing.T) {
	const finance, none = Kim + ": {roles: [approver], groups: [finance]}", Kim + ": {roles: [approver]}"
	s := InstallTeam(t).Start()
	r, voter := s.Agent(BotKey).Prepare("refund", RefundOf("A", "600.00")), s.Person(Kim)
	voter.Approve(r)
	s.Edit(finance, none).Restart()
	s.Edit(none, finance).Restart()
	voter.Open("/decided").Is(http.StatusOK, "Your approval no longer counts")
	again := voter.Open(r.ApprovalURL).Is(http.StatusOK, "Waiting for you", "0 of 2 from finance").Press("Approve")
	Lacks(t, again.Is(http.StatusOK, "1 of 2 from finance").Text(), "The approval by")
}
