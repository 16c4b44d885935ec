package approval_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func (w *world) restore() int {
	inDoubt, err := w.ledger().Restore(w.t.Context(), func(*Tx) error { return nil })
	w.must(err)
	w.start()
	return inDoubt
}

func TestOnlyPeopleSettleWhatWasOpenAtARestore(t *testing.T) {
	scenario(t, func(w *world) {
		asked := 0
		w.onDoubt = func(Doubt) (json.RawMessage, error) { asked++; return nil, Errorf(CodeFailed, "no trace") }
		done := w.run("done")
		w.failStep("lost", context.DeadlineExceeded)
		open := []Snapshot{w.prepare("pending"), w.approve(w.prepare("approved")), w.run("lost")}
		w.equal("in doubt", w.restore(), 3)
		w.jump(time.Hour)
		w.must(w.Reconcile(w.t.Context()))
		for _, s := range open {
			w.equal(s.Summary, w.confirm(s).State, Unknown)
			w.equal("a new prepare", w.prepare(s.Steps[0].Name).ID, s.ID)
		}
		w.equal("a vote", CodeOf(w.Approve(w.t.Context(), ana, open[0].ID, open[0].Digest, "")), CodeRefused)
		w.equal("the finished one", w.confirm(done).State, Succeeded)
		w.equal("effects and questions to the provider", [2]int{w.count(), asked}, [2]int{2, 0})
	})
}

func TestAfterARestoreEachStepIsSettledInTurn(t *testing.T) {
	scenario(t, func(w *world) {
		s := w.approve(w.prepare("charge mail file"))
		w.restore()
		w.must(w.Settle(w.t.Context(), ana, s.ID, 1, true, "It is on the statement."))
		w.must(w.Settle(w.t.Context(), ana, s.ID, 1, true, "It is on the statement.")) // a double click
		w.equal("step 2 after a double click on step 1", w.confirm(s).Steps[1].State, Unknown)
		w.equal("after the first", w.confirm(s).State, Unknown)
		w.must(w.Settle(w.t.Context(), ana, s.ID, 2, false, "Not in the mail log."))
		w.equal("after the second", w.confirm(s).State, Partial)
		w.equal("the follow-up", w.run("charge mail file").State, Succeeded)
		w.equal("effects", w.count(), 2)
	})
}

func TestAFollowUpAcrossARestoreSaysSo(t *testing.T) {
	scenario(t, func(w *world) {
		w.failStep("mail", Errorf(CodeFailed, "refused"))
		w.run("charge mail")
		w.restore()
		for _, want := range []bool{true, false} {
			d, err := w.Inspect(w.t.Context(), ana.Person, w.run("charge mail").ID)
			w.must(err)
			w.equal("the warning", d.AcrossRestore, want)
		}
	})
}
