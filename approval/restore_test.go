package approval_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func (h *harness) restore() int {
	inDoubt, err := h.ledger().Restore(h.t.Context(), func(*Tx) error { return nil })
	h.must(err)
	h.start()
	return inDoubt
}

func TestOnlyPeopleSettleWhatWasOpenAtARestore(t *testing.T) {
	scenario(t, func(h *harness) {
		asked := 0
		h.onReconcile = func(Doubt) (json.RawMessage, error) { asked++; return nil, Errorf(CodeFailed, "no trace") }
		done := h.run("done")
		h.failStep("lost", context.DeadlineExceeded)
		open := []Snapshot{h.prepare("pending"), h.approve(h.prepare("approved")), h.run("lost")}
		h.equal("in doubt", h.restore(), 3)
		h.moveClock(time.Hour)
		h.must(h.Reconcile(h.t.Context()))
		for _, s := range open {
			h.equal(s.Summary, h.confirm(s).State, Unknown)
			h.equal("a new prepare", h.prepare(s.Steps[0].Name).ID, s.ID)
		}
		h.equal("a vote", CodeOf(h.Approve(h.t.Context(), ana, open[0].ID, open[0].Digest, "")), CodeRefused)
		h.equal("the finished one", h.confirm(done).State, Succeeded)
		h.equal("effects and questions to the provider", [2]int{h.effectCount(), asked}, [2]int{2, 0})
	})
}

func TestAfterARestoreEachStepIsSettledInTurn(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.approve(h.prepare("charge mail file"))
		h.restore()
		h.must(h.Settle(h.t.Context(), ana, s.ID, 1, true, "It is on the statement."))
		h.must(h.Settle(h.t.Context(), ana, s.ID, 1, true, "It is on the statement.")) // a double click
		h.equal("step 2 after a double click on step 1", h.confirm(s).Steps[1].State, Unknown)
		h.equal("after the first", h.confirm(s).State, Unknown)
		h.must(h.Settle(h.t.Context(), ana, s.ID, 2, false, "Not in the mail log."))
		h.equal("after the second", h.confirm(s).State, Partial)
		h.equal("the follow-up", h.run("charge mail file").State, Succeeded)
		h.equal("effects", h.effectCount(), 2)
	})
}

func TestAFollowUpAcrossARestoreSaysSo(t *testing.T) {
	scenario(t, func(h *harness) {
		h.failStep("mail", Errorf(CodeFailed, "refused"))
		h.run("charge mail")
		h.restore()
		for i, want := range []bool{true, false} {
			d, err := h.Inspect(h.t.Context(), ana.Person, h.run("charge mail").ID)
			h.must(err)
			if d.AcrossRestore != want {
				h.t.Fatalf("follow-up %d has AcrossRestore = %v, want %v", i+1, d.AcrossRestore, want)
			}
		}
	})
}

func TestRequestsOfTheDayAfterARestoreAreWarnedOfIt(t *testing.T) {
	scenario(t, func(h *harness) {
		restores := func(s Snapshot) []Event {
			d, err := h.Inspect(h.t.Context(), ana.Person, s.ID)
			h.must(err)
			return d.Restores
		}
		backupEnd := h.run("before").Changed
		h.moveClock(3 * time.Hour)
		h.restore()
		h.moveClock(23 * time.Hour)
		s := h.prepare("again")
		h.moveClock(2 * time.Hour)
		h.equal("restores, while it waits", len(restores(s)), 1)
		h.equal("the end of the backup", restores(s)[0].BackupEnd.Sub(backupEnd), time.Duration(0))
		h.equal("restores, once it has run", len(restores(h.confirm(h.approve(s)))), 0)
		h.equal("restores of a later request", len(restores(h.prepare("later"))), 0)
	})
}
