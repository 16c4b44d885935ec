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
	w := newWorld(t, c)

	r := w.prepare("refund", "Refund A")
	w.after(time.Minute)
	w.same(box.take(), []string{"ana: Approval needed: Refund A", "lee: Approval needed: Refund A"})
	w.contains(box.text, "From bot. It needs 2 approvals from finance. It expires in 47 h.\nhttps://assent.test/r/"+r.ID)

	w.elapsed.Add(int64(30 * time.Minute))
	w.must(w.Edit(t.Context(), as("ana"), r.ID, r.Digest, map[string]string{"summary": "Refund B"}))
	w.after(time.Minute)
	w.same(box.take(), []string{"ana: Edited, approval needed: Refund B", "lee: Edited, approval needed: Refund B"})

	w.approve("ana", r)
	w.after(40 * time.Minute) // past the reminder of the first version
	w.same(box.take(), nothing)
	w.after(20 * time.Minute)
	w.same(box.take(), []string{"lee: Still waiting: Refund B"})
	w.same(w.waiting(), nothing)
}

func TestPeopleHearNothingOfWhatNoLongerNeedsThem(t *testing.T) {
	var box mailbox
	c := box.channel("mail")
	slack := newReceiver(t)
	shared := slack.slack()
	c.RemindAfter, shared.RemindAfter = time.Hour, time.Hour
	w := newWorld(t, c, shared)
	w.must(w.Deny(t.Context(), as("ana"), w.prepare("send", "denied").ID, "", ""))
	w.run("succeeded", nil)
	w.run("failed", approval.Errorf(approval.CodeFailed, "No."))
	w.must(w.Settle(t.Context(), as("ana"), w.run("settled", errLost).ID, 0, true, "I looked."))
	w.prepare("send", "expired while the server was down")
	w.after(49 * time.Hour)
	w.same(box.take(), nothing)
	w.same(len(slack.take()), 0)
	w.same(w.waiting(), nothing)
}

func TestDoubtAndHalfDoneWorkReachApproversAndAdmins(t *testing.T) {
	var box mailbox
	c := box.channel("mail")
	c.RemindAfter = time.Hour
	w := newWorld(t, c)
	everybody := func(subject string) []string {
		return []string{"ana: " + subject, "joe: " + subject, "lee: " + subject, "root: " + subject}
	}
	w.run("A", approval.Errorf(approval.CodePartial, "Half."))
	w.after(time.Minute)
	w.same(box.take(), everybody("Partly done: A"))
	w.run("B", errLost)
	w.after(time.Minute)
	w.same(box.take(), everybody("Outcome unknown: B"))
	w.after(time.Hour)
	w.same(box.take(), everybody("Outcome still unknown: B"))
}

func TestPeopleHearOfAnAcceptedStepOnlyOnceItIsInDoubt(t *testing.T) {
	var box mailbox
	c, hook := box.channel("mail"), newReceiver(t)
	c.RemindAfter = time.Hour
	w := newWorld(t, c, hook.webhook())
	accepted := &approval.Error{Code: approval.CodeUnknown, Message: "The bank has it.", Accepted: true}
	learn := func(answer error) {
		w.execute = func() error { return answer }
		w.must(w.Reconcile(t.Context()))
	}
	w.run("debit", accepted)
	w.after(2 * time.Hour)
	w.same(box.take(), nothing)
	w.same(fmt.Sprint(hook.events()[2:]), "[unknown debit]")

	learn(approval.Errorf(approval.CodeUnknown, "A person has to settle it."))
	w.after(time.Minute)
	w.same(box.take(), []string{"ana: Outcome unknown: debit", "joe: Outcome unknown: debit", "lee: Outcome unknown: debit", "root: Outcome unknown: debit"})

	learn(accepted)
	w.after(2 * time.Hour) // past the reminder
	w.same(box.take(), nothing)
	w.same(w.waiting(), nothing)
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
			w := newWorld(t, box.channel("mail"), hook.webhook())
			r, started, release := w.prepare("send", "A"), make(chan bool), make(chan error)
			w.execute = func() error {
				close(started)
				return <-release
			}
			w.approve("ana", r)
			go w.Confirm(t.Context(), bot, r.Token, 0) //nolint:errcheck // the events tell
			<-started
			w.elapsed.Add(int64(time.Hour))
			w.must(w.Settle(t.Context(), as("ana"), r.ID, 0, false, "I saw nothing."))
			release <- c.late
			w.Stop()
			w.after(time.Minute)
			w.same(fmt.Sprint(hook.events()[2:]), c.events)
			if w.same(len(box.take()), c.mails); c.mails > 0 {
				w.contains(box.text, "Outcome corrected: A", "contradicted the person who settled it, and it now stands as succeeded")
			}
		})
	}
}

func TestEscalationTellsAFurtherGroupAndLetsNobodyMoreApprove(t *testing.T) {
	var box mailbox
	first, further := box.channel("first"), box.channel("further")
	first.Groups, further.Groups, further.EscalateAfter = []string{"finance"}, []string{"managers"}, 4*time.Hour
	w := newWorld(t, first, further)

	w.prepare("send", "Send A")
	w.after(time.Minute)
	w.same(box.take(), []string{"ana: Approval needed: Send A", "lee: Approval needed: Send A"})
	w.after(3 * time.Hour)
	w.same(box.take(), nothing)
	w.after(time.Hour)
	w.same(box.take(), []string{"joe: Still waiting (escalated): Send A", "raj: Still waiting (escalated): Send A"})

	r := w.prepare("refund", "Refund B") // which joe may not even read
	w.after(5 * time.Hour)
	w.same(box.take(), []string{"ana: Approval needed: Refund B", "lee: Approval needed: Refund B", "raj: Still waiting (escalated): Refund B"})
	w.contains(box.text, "You cannot do that yourself")
	w.same(approval.CodeOf(w.Approve(t.Context(), as("joe"), r.ID, r.Digest, "")), approval.CodeForbidden)
}

func TestAChannelIsLimitedByActionAndByGroup(t *testing.T) {
	a, b, c := newReceiver(t), newReceiver(t), newReceiver(t)
	byAction, finance, managers := a.webhook(), b.webhook(), c.webhook()
	byAction.Actions = []string{"ref*"}
	finance.Name, finance.Groups = "finance", []string{"finance"}
	managers.Name, managers.Groups = "managers", []string{"managers"}
	w := newWorld(t, byAction, finance, managers)
	w.prepare("refund", "A")
	w.prepare("send", "B")
	w.after(0)
	w.same([][]string{a.events(), b.events(), c.events()}, [][]string{{"pending A"}, {"pending A", "pending B"}, {"pending B"}})
}

func TestAWebhookGetsEveryEventOnceAndInOrder(t *testing.T) {
	hook := newReceiver(t)
	c := hook.webhook()
	c.RemindAfter = time.Hour
	w := newWorld(t, c)
	r := w.prepare("refund", "A")
	w.must(w.Edit(t.Context(), as("ana"), r.ID, r.Digest, map[string]string{"summary": "B"}))
	w.approve("ana", r)
	w.approve("lee", r)
	w.must(w.Deny(t.Context(), as("ana"), r.ID, "", "No."))
	w.run("C", nil)
	w.prepare("send", "D")
	w.after(2 * time.Hour)
	w.same(hook.events(), []string{
		"pending B", "edited B", "voted B", "approved B", "denied B", "pending C", "approved C", "succeeded C", "pending D", "reminder D",
	})
	w.elapsed.Add(int64(48 * time.Hour))
	w.must(w.Sweep(t.Context()))
	w.after(0)
	w.same(hook.events(), []string{"expired D"})
}
