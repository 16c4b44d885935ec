package approval_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
	"github.com/assent/assent/approval/verify"
)

func (w *world) erase(s Snapshot) error { return w.Erase(w.t.Context(), ana, s.Seq(), "On request") }

func (w *world) export() (string, verify.Report) {
	w.t.Helper()
	var file bytes.Buffer
	w.must(w.ledger().Export(w.t.Context(), logKey, &file))
	report, err := verify.File(bytes.NewReader(file.Bytes()), verify.Options{Key: logKey.Public})
	w.must(err)
	return file.String(), report
}

func TestAnErasedRequestKeepsItsStatusAndRunsNoMore(t *testing.T) {
	scenario(t, func(w *world) {
		done := w.run("ada-lovelace")
		w.run("grace-hopper")
		w.must(errors.Join(w.erase(done), w.erase(done)))
		for _, late := range []Snapshot{w.confirm(done), w.prepare("ada-lovelace")} {
			w.equal("the answer", [3]any{late.ID, late.State, late.Replayed}, [3]any{done.ID, Succeeded, true})
		}
		w.equal("effects", w.count(), 2)
		w.equal("by text", w.found(Filter{Text: "lovelace"}), "")
		w.equal("by id", w.found(Filter{Text: done.ID, Approver: ana.Email}), "do (erased)")
		file, report := w.export()
		w.equal("in the export", [3]any{strings.Contains(file, "lovelace"), strings.Contains(file, "hopper"), strings.Count(file, "On request")}, [3]any{false, true, 1})
		w.equal("erased", report.Erased, 1)
		receipt, err := w.Receipt(w.t.Context(), ana.Person, done.ID)
		w.must(err)
		report, err = verify.File(bytes.NewReader(receipt), verify.Options{Key: logKey.Public})
		w.must(err)
		w.equal("the receipt's state", report.State, Succeeded)
	})
}

func TestOnlyAnAdminErasesAndOnlyWhatHasFinished(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.ledger().Record(w.t.Context(), Event{Type: EventSignedIn, Actor: ana.Actor()}))
		w.equal("a sign-in", CodeOf(w.Erase(w.t.Context(), ana, 0, "")), CodeRefused)
		w.equal("no entry", CodeOf(w.Erase(w.t.Context(), ana, 99, "")), CodeNotFound)
		w.failStep("lost", errors.New("no answer"))
		for _, s := range []Snapshot{w.prepare("a"), w.approve(w.prepare("b")), w.run("lost")} {
			w.equal(s.Summary, CodeOf(w.erase(s)), CodeRefused)
		}
		others := Session{Person: Person{Email: "raj@example.com", Roles: []Role{Auditor, Approver}}}
		w.equal("another role", CodeOf(w.Erase(w.t.Context(), others, w.run("c").Seq(), "")), CodeForbidden)
		_, report := w.export()
		w.equal("erased", report.Erased, 0)
	})
}

func TestAnErasedPartialRunIsNotStartedOver(t *testing.T) {
	scenario(t, func(w *world) {
		w.failStep("mail", Errorf(CodeFailed, "refused"))
		partial := w.run("charge mail")
		w.jump(48 * time.Hour)
		w.must(w.erase(partial))
		_, err := w.Prepare(w.t.Context(), bot, "do", []byte("charge mail"))
		w.equal("the same prepare", CodeOf(err), CodeRefused)
		w.equal("a knowing repeat", w.prepare("charge mail#"+partial.ID).State, Pending)
	})
}

func TestAFingerprintOutlivesAnErasureOnlyWhileItIsNeeded(t *testing.T) {
	scenario(t, func(w *world) {
		kept := func(s Snapshot) bool {
			r, err := w.Peek(w.t.Context(), ana.Person, s.ID)
			w.must(err)
			return r.Fingerprint != ""
		}
		w.failStep("half", Errorf(CodePartial, "some of it"))
		plain, partial := w.run("plain"), w.run("half")
		w.onStep = nil
		retry := w.run("half")
		w.must(errors.Join(w.erase(plain), w.erase(partial), w.erase(retry)))
		w.equal("within the hour", kept(plain), true)
		w.jump(time.Hour)
		w.equal("after it", kept(plain), false)
		w.equal("what was finished can be asked for again", w.prepare("half").State, Pending)
	})
}

func TestAnErasedRequestStillBelongsToItsUser(t *testing.T) {
	scenario(t, func(w *world) {
		user := bot
		user.Subject = "u-1"
		s, err := w.Prepare(w.t.Context(), user, "do", []byte("a"))
		w.must(errors.Join(err, w.Deny(w.t.Context(), ana, s.ID, "", ""), w.erase(s)))
		_, err = w.Confirm(w.t.Context(), user, s.Token, 0)
		w.must(err)
		_, err = w.Confirm(w.t.Context(), bot, s.Token, 0)
		w.equal("for another account", CodeOf(err), CodeNotFound)
	})
}

func TestRetentionCountsFromTheLastChange(t *testing.T) {
	scenario(t, func(w *world) {
		const month = 30 * 24 * time.Hour
		w.failStep("lost", errors.New("no answer"))
		w.must(w.ledger().Record(w.t.Context(), Event{Type: EventRefused, Actor: "agent:bot", Detail: Detail{Reason: "old refusal"}}))
		w.run("old")
		doubtful := w.run("lost")
		w.jump(month - time.Hour)
		w.run("young")
		w.must(w.Retain(w.t.Context(), month))
		w.equal("just before", w.found(Filter{Text: "old"}), "old, refused")

		w.jump(2 * time.Hour)
		w.must(w.Retain(w.t.Context(), month))
		w.equal("just after", w.found(Filter{Text: "old"})+"|"+w.found(Filter{Kind: Requests}), "|young, lost, do (erased)")
		w.must(w.Settle(w.t.Context(), ana, doubtful.ID, 0, true, "I saw it."))
		w.store.expect(lost)
		w.must(w.Retain(w.t.Context(), month)) // which has nothing to write
		w.store.expect()

		w.jump(month + time.Minute)
		w.must(w.Retain(w.t.Context(), month))
		_, report := w.export()
		w.equal("erased", report.Erased, 4)
	})
}
