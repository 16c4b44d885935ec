package notify

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/assent/assent/approval"
)

var errLost = errors.New("the reply was lost")

func TestMailGoesToThoseWhoCanActWhenItFallsDue(t *testing.T) {
	var box mailbox
	c := box.channel("mail")
	c.RemindAfter = time.Hour
	h := newHarness(t, c)

	r := h.prepare("refund", "Refund A")
	h.advance(time.Minute)
	h.equal(box.take(), []string{"ana: Approval needed: Refund A", "lee: Approval needed: Refund A"})
	h.contains(box.text, "From bot. It needs 2 approvals from finance. It expires in 47 h. Once approved, it may run at once.\nhttps://assent.test/r/"+r.ID)

	h.elapsed.Add(int64(30 * time.Minute))
	h.must(h.Edit(t.Context(), sessionOf("ana"), r.ID, r.Digest, map[string]string{"summary": "Refund B"}))
	h.advance(time.Minute)
	h.equal(box.take(), []string{"ana: Edited, approval needed: Refund B", "lee: Edited, approval needed: Refund B"})

	h.approve("ana", r)
	h.advance(40 * time.Minute) // past the reminder of the first version
	h.equal(box.take(), none)
	h.advance(20 * time.Minute)
	h.equal(box.take(), []string{"lee: Still waiting: Refund B"})
	h.equal(h.waiting(), none)
}

func TestPeopleAreAskedAgainWhenAnApprovalLapses(t *testing.T) {
	var box mailbox
	c, hook := box.channel("mail"), newReceiver(t)
	c.RemindAfter = time.Hour
	h := newHarness(t, c, hook.webhook())
	r := h.prepare("send", "A")
	h.advance(time.Minute)
	h.approve("ana", r)
	h.advance(30 * time.Minute)
	box.take()
	hook.take()

	delete(h.people, "ana")
	h.must(h.RecountVotes(t.Context()))
	h.advance(time.Minute)
	h.equal(box.take(), []string{"joe: Approval needed: A", "lee: Approval needed: A"})
	h.contains(box.text, "An earlier approval no longer counts.")
	h.equal(hook.events(), []string{"pending A", "vote_lapsed A"})

	h.advance(40 * time.Minute) // past the reminder of the first wait
	h.equal(box.take(), none)
	h.advance(20 * time.Minute)
	h.equal(box.take(), []string{"joe: Still waiting: A", "lee: Still waiting: A"})
}

func TestPeopleHearNothingOfWhatNoLongerNeedsThem(t *testing.T) {
	var box mailbox
	c := box.channel("mail")
	slack := newReceiver(t)
	shared := slack.slack()
	c.RemindAfter, shared.RemindAfter = time.Hour, time.Hour
	h := newHarness(t, c, shared)
	h.must(h.Deny(t.Context(), sessionOf("ana"), h.prepare("send", "denied").ID, "", ""))
	h.run("succeeded", nil)
	h.must(h.Settle(t.Context(), sessionOf("ana"), h.run("settled", errLost).ID, 0, true, "I looked."))
	h.prepare("send", "expired while the server was down")
	h.advance(49 * time.Hour)
	h.equal(box.take(), none)
	h.equal(len(slack.take()), 0)
	h.equal(h.waiting(), none)
}

func TestDoubtAndHalfDoneWorkReachApproversAndAdmins(t *testing.T) {
	var box mailbox
	c := box.channel("mail")
	c.RemindAfter = time.Hour
	h := newHarness(t, c)
	everybody := func(subject string) []string {
		return []string{"ana: " + subject, "joe: " + subject, "lee: " + subject, "root: " + subject}
	}
	h.run("A", approval.Errorf(approval.CodePartial, "Half."))
	h.advance(time.Minute)
	h.equal(box.take(), everybody("Partly done: A"))
	h.run("B", errLost)
	h.advance(time.Minute)
	h.equal(box.take(), everybody("Outcome unknown: B"))
	h.advance(time.Hour)
	h.equal(box.take(), everybody("Outcome still unknown: B"))
}

func TestPeopleHearOfAnAcceptedStepOnlyOnceItIsInDoubt(t *testing.T) {
	var box mailbox
	c, hook := box.channel("mail"), newReceiver(t)
	c.RemindAfter = time.Hour
	h := newHarness(t, c, hook.webhook())
	accepted := &approval.Error{Code: approval.CodeUnknown, Message: "The bank has it.", Accepted: true}
	learn := func(answer error) {
		h.execute = func() error { return answer }
		h.must(h.Reconcile(t.Context()))
	}
	h.run("debit", accepted)
	h.advance(2 * time.Hour)
	h.equal(box.take(), none)
	h.equal(fmt.Sprint(hook.events()[2:]), "[unknown debit]")

	learn(approval.Errorf(approval.CodeUnknown, "A person has to settle it."))
	h.advance(time.Minute)
	h.equal(box.take(), []string{"ana: Outcome unknown: debit", "joe: Outcome unknown: debit", "lee: Outcome unknown: debit", "root: Outcome unknown: debit"})

	learn(accepted)
	h.advance(2 * time.Hour) // past the reminder
	h.equal(box.take(), none)
	h.equal(h.waiting(), none)
}

func TestALateResultIsNewsOnlyIfItContradictsAPerson(t *testing.T) {
	for name, c := range map[string]struct {
		late   error
		events string
		mails  int
	}{
		"contradicts": {nil, "[unknown A failed A corrected A succeeded A]", 4},
		"agrees":      {approval.Errorf(approval.CodeFailed, "No."), "[unknown A failed A]", 0},
		"doubts":      {errLost, "[unknown A failed A]", 0},
	} {
		t.Run(name, func(t *testing.T) {
			var box mailbox
			hook := newReceiver(t)
			h := newHarness(t, box.channel("mail"), hook.webhook())
			r, started, release := h.prepare("send", "A"), make(chan bool), make(chan error)
			h.execute = func() error {
				close(started)
				return <-release
			}
			h.approve("ana", r)
			go h.Confirm(t.Context(), bot, r.Token, 0) //nolint:errcheck // the events tell
			<-started
			h.elapsed.Add(int64(time.Hour))
			h.must(h.Settle(t.Context(), sessionOf("ana"), r.ID, 0, false, "I saw nothing."))
			release <- c.late
			h.Shutdown()
			h.advance(time.Minute)
			h.equal(fmt.Sprint(hook.events()[2:]), c.events)
			h.equal(len(box.take()), c.mails)
			if c.mails > 0 {
				h.contains(box.text, "Outcome corrected: A", "contradicted the person who settled it, and it now stands as succeeded")
			}
		})
	}
}

func TestEscalationTellsAFurtherGroupAndLetsNobodyMoreApprove(t *testing.T) {
	var box mailbox
	first, further := box.channel("first"), box.channel("further")
	first.Groups, further.Groups, further.EscalateAfter = []string{"finance"}, []string{"managers"}, 4*time.Hour
	h := newHarness(t, first, further)

	h.prepare("send", "Send A")
	h.advance(time.Minute)
	h.equal(box.take(), []string{"ana: Approval needed: Send A", "lee: Approval needed: Send A"})
	h.advance(3 * time.Hour)
	h.equal(box.take(), none)
	h.advance(time.Hour)
	h.equal(box.take(), []string{"joe: Still waiting (escalated): Send A", "raj: Still waiting (escalated): Send A"})

	r := h.prepare("refund", "Refund B") // which joe may not even read
	h.advance(5 * time.Hour)
	h.equal(box.take(), []string{"ana: Approval needed: Refund B", "lee: Approval needed: Refund B", "raj: Still waiting (escalated): Refund B"})
	h.contains(box.text, "You cannot do that yourself")
	h.equal(approval.CodeOf(h.Approve(t.Context(), sessionOf("joe"), r.ID, r.Digest, "")), approval.CodeForbidden)
}

func TestAChannelIsLimitedByActionAndByGroup(t *testing.T) {
	a, b, c := newReceiver(t), newReceiver(t), newReceiver(t)
	byAction, finance, managers := a.webhook(), b.webhook(), c.webhook()
	byAction.Actions = []string{"ref*"}
	finance.Name, finance.Groups = "finance", []string{"finance"}
	managers.Name, managers.Groups = "managers", []string{"managers"}
	h := newHarness(t, byAction, finance, managers)
	h.prepare("refund", "A")
	h.prepare("send", "B")
	h.advance(0)
	h.equal([][]string{a.events(), b.events(), c.events()}, [][]string{{"pending A"}, {"pending A", "pending B"}, {"pending B"}})
}

func TestAWebhookGetsEveryEventOnceAndInOrder(t *testing.T) {
	hook := newReceiver(t)
	c := hook.webhook()
	c.RemindAfter = time.Hour
	h := newHarness(t, c)
	r := h.prepare("refund", "A")
	h.must(h.Edit(t.Context(), sessionOf("ana"), r.ID, r.Digest, map[string]string{"summary": "B"}))
	h.approve("ana", r)
	h.approve("lee", r)
	h.must(h.Deny(t.Context(), sessionOf("ana"), r.ID, "", "No."))
	h.run("C", nil)
	h.prepare("send", "D")
	h.advance(2 * time.Hour)
	h.equal(hook.events(), []string{
		"pending B", "edited B", "voted B", "approved B", "denied B", "pending C", "approved C", "succeeded C", "pending D", "reminder D",
	})
	h.elapsed.Add(int64(48 * time.Hour))
	h.must(h.Sweep(t.Context()))
	h.advance(0)
	h.equal(hook.events(), []string{"expired D"})
}

func TestARequestForApprovalSaysHowSoonItRuns(t *testing.T) {
	var box mailbox
	h := newHarness(t, box.channel("mail"))
	mailFor := func(action, summary string) string {
		_, err := h.ConfirmWhenApproved(t.Context(), bot, h.prepare(action, summary).Token, 0)
		h.must(err)
		h.advance(time.Minute)
		return box.text
	}
	h.contains(mailFor("send", "A"), "Once approved, it runs at once.")
	h.contains(mailFor("slow", "B"), "Once approved, it can be undone until its delay ends.")
	h.must(h.Ledger.Switch(t.Context(), approval.Switch{On: true}))
	h.contains(mailFor("send", "C"), "Once approved, it may run at once.")
}
