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

func (h *harness) erase(s Snapshot) error { return h.Erase(h.t.Context(), ana, s.Seq(), "On request") }

func (h *harness) export() (string, verify.Report) {
	h.t.Helper()
	var file bytes.Buffer
	h.must(h.ledger().Export(h.t.Context(), logKey, &file))
	report, err := verify.File(bytes.NewReader(file.Bytes()), verify.Options{Key: logKey.Public})
	h.must(err)
	return file.String(), report
}

func TestAnErasedRequestKeepsItsStatusAndRunsNoMore(t *testing.T) {
	scenario(t, func(h *harness) {
		done := h.run("ada-lovelace")
		h.run("grace-hopper")
		h.must(errors.Join(h.erase(done), h.erase(done)))
		for _, late := range []Snapshot{h.confirm(done), h.prepare("ada-lovelace")} {
			h.equal("the answer", [3]any{late.ID, late.State, late.Replayed}, [3]any{done.ID, Succeeded, true})
		}
		h.equal("effects", h.effectCount(), 2)
		h.equal("by text", h.searchNames(Filter{Text: "lovelace"}), "")
		h.equal("by id", h.searchNames(Filter{Text: done.ID, Approver: ana.Email}), "do (erased)")
		file, report := h.export()
		if strings.Contains(file, "lovelace") || !strings.Contains(file, "hopper") {
			h.t.Fatalf("want hopper and no lovelace in the export:\n%s", file)
		}
		h.equal("reasons in the export", strings.Count(file, "On request"), 1)
		h.equal("erased", report.Erased, 1)
		receipt, err := h.Receipt(h.t.Context(), ana.Person, done.ID)
		h.must(err)
		report, err = verify.File(bytes.NewReader(receipt), verify.Options{Key: logKey.Public})
		h.must(err)
		h.equal("the receipt's state", report.State, Succeeded)
	})
}

func TestOnlyAnAdminErasesAndOnlyWhatHasFinished(t *testing.T) {
	scenario(t, func(h *harness) {
		h.must(h.ledger().Record(h.t.Context(), Event{Type: EventSignedIn, Actor: ana.Actor()}))
		h.equal("a sign-in", CodeOf(h.Erase(h.t.Context(), ana, 0, "")), CodeRefused)
		h.equal("no entry", CodeOf(h.Erase(h.t.Context(), ana, 99, "")), CodeNotFound)
		h.failStep("lost", errors.New("no answer"))
		for _, s := range []Snapshot{h.prepare("a"), h.approve(h.prepare("b")), h.run("lost")} {
			h.equal(s.Summary, CodeOf(h.erase(s)), CodeRefused)
		}
		others := Session{Person: Person{Email: "raj@example.com", Roles: []Role{Auditor, Approver}}}
		h.equal("another role", CodeOf(h.Erase(h.t.Context(), others, h.run("c").Seq(), "")), CodeForbidden)
		_, report := h.export()
		h.equal("erased", report.Erased, 0)
	})
}

func TestAnErasedPartialRunIsNotStartedOver(t *testing.T) {
	scenario(t, func(h *harness) {
		h.failStep("mail", Errorf(CodeFailed, "refused"))
		partial := h.run("charge mail")
		h.moveClock(48 * time.Hour)
		h.must(h.erase(partial))
		_, err := h.Prepare(h.t.Context(), bot, "do", []byte("charge mail"))
		h.equal("the same prepare", CodeOf(err), CodeRefused)
		h.equal("a knowing repeat", h.prepare("charge mail#"+partial.ID).State, Pending)
	})
}

func TestAFingerprintOutlivesAnErasureOnlyWhileItIsNeeded(t *testing.T) {
	scenario(t, func(h *harness) {
		fingerprint := func(s Snapshot) string {
			r, err := h.Peek(h.t.Context(), ana.Person, s.ID)
			h.must(err)
			return r.Fingerprint
		}
		h.failStep("half", Errorf(CodePartial, "some of it"))
		plain, partial := h.run("plain"), h.run("half")
		h.onStep = nil
		retry := h.run("half")
		h.must(errors.Join(h.erase(plain), h.erase(partial), h.erase(retry)))
		if fingerprint(plain) == "" {
			h.t.Fatalf("the fingerprint %s was removed within the hour", plain.Fingerprint)
		}
		h.moveClock(time.Hour)
		h.equal("the fingerprint after the hour", fingerprint(plain), "")
		h.equal("what was finished can be asked for again", h.prepare("half").State, Pending)
	})
}

func TestAnErasedRequestStillBelongsToItsUser(t *testing.T) {
	scenario(t, func(h *harness) {
		user := bot
		user.Subject = "u-1"
		s, err := h.Prepare(h.t.Context(), user, "do", []byte("a"))
		h.must(errors.Join(err, h.Deny(h.t.Context(), ana, s.ID, "", ""), h.erase(s)))
		_, err = h.Confirm(h.t.Context(), user, s.Token, 0)
		h.must(err)
		_, err = h.Confirm(h.t.Context(), bot, s.Token, 0)
		h.equal("for another account", CodeOf(err), CodeNotFound)
	})
}

func TestRetentionCountsFromTheLastChange(t *testing.T) {
	scenario(t, func(h *harness) {
		const month = 30 * 24 * time.Hour
		h.failStep("lost", errors.New("no answer"))
		h.must(h.ledger().Record(h.t.Context(), Event{Type: EventRefused, Actor: "agent:bot", Detail: Detail{Reason: "old refusal"}}))
		h.run("old")
		doubtful := h.run("lost")
		h.moveClock(month - time.Hour)
		h.run("young")
		h.must(h.EraseOlderThan(h.t.Context(), month))
		h.equal("just before", h.searchNames(Filter{Text: "old"}), "old, refused")

		h.moveClock(2 * time.Hour)
		h.must(h.EraseOlderThan(h.t.Context(), month))
		h.equal("just after", h.searchNames(Filter{Text: "old"})+"|"+h.searchNames(Filter{Kind: Requests}), "|young, lost, do (erased)")
		h.must(h.Settle(h.t.Context(), ana, doubtful.ID, 0, true, "I saw it."))
		h.store.setFaults(commitLost)
		h.must(h.EraseOlderThan(h.t.Context(), month)) // which has nothing to write
		h.store.setFaults()

		h.moveClock(month + time.Minute)
		h.must(h.EraseOlderThan(h.t.Context(), month))
		_, report := h.export()
		h.equal("erased", report.Erased, 4)
	})
}
