package approval_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

const ann = "ann@example.com"

func (h *harness) searchForErasure(text string) *ErasureSearch {
	h.t.Helper()
	search, err := h.SearchForErasure(h.t.Context(), ana, text)
	h.must(err)
	for !search.Done() {
		h.must(search.Continue(h.t.Context()))
	}
	return search
}

func entriesOf(all Findings) (entries []int64) {
	for _, f := range all.Listed {
		entries = append(entries, f.Item.Event.Index)
	}
	return entries
}

func placesOf(all Findings) string {
	var places []string
	for _, f := range all.Listed {
		places = append(places, f.Match.Where)
	}
	return strings.Join(places, ", ")
}

// eraseAll erases what a search offers, and returns how many items that was.
func (h *harness) eraseAll(text string) int {
	h.t.Helper()
	erased, err := h.EraseMatching(h.t.Context(), ana, text, entriesOf(h.searchForErasure(text).Erasable), "Ticket 7")
	h.must(err)
	return erased
}

func TestEraseMatchingErasesOnlyWhatWasListedAndStillMatches(t *testing.T) {
	scenario(t, func(h *harness) {
		ctx := h.t.Context()
		for i := range 20 { // more than one transaction's worth
			h.run(fmt.Sprint(ann, " ", i))
		}
		neighbour, open := h.run("jo"+ann), h.prepare(ann)
		preview := h.searchForErasure(`"ANN@example.com"`)
		h.equal("the preview", fmt.Sprint(preview.Erasable.Count, entriesOf(preview.Unfinished), preview.Longer()), fmt.Sprint(20, []int64{open.Seq()}, []string{"jo" + ann}))
		later := h.run(ann + " later")

		listed := append(entriesOf(preview.Erasable), neighbour.Seq(), open.Seq(), preview.Erasable.Listed[0].Item.Event.Index)
		h.store.setFaults(commitOK, commitLost)
		_, err := h.EraseMatching(ctx, ana, ann, listed, "Ticket 7")
		h.equal("a failed commit", errors.Is(err, errDisk), true)
		for range 2 {
			erased, err := h.EraseMatching(ctx, ana, ann, listed, "Ticket 7")
			h.must(err)
			h.equal("erased", erased, 20)
		}
		file, report := h.export()
		h.equal("erased, and erasures logged", [2]int{report.Erased, strings.Count(file, "Ticket 7")}, [2]int{20, 20})
		h.equal("what is left", fmt.Sprint(entriesOf(h.searchForErasure(ann).Erasable)), fmt.Sprint([]int64{later.Seq()}))
	})
}

func TestEraseMatchingRefusesBadInput(t *testing.T) {
	scenario(t, func(h *harness) {
		entries := []int64{h.run(ann).Seq()}
		code := func(by Session, text, reason string, entries ...int64) Code {
			_, err := h.EraseMatching(h.t.Context(), by, text, entries, reason)
			return CodeOf(err)
		}
		auditor := Session{Person: Person{Email: "raj@example.com", Roles: []Role{Auditor, Approver}}}
		h.equal("another role", code(auditor, ann, "", entries...), CodeForbidden)
		h.equal("the address as the reason", code(ana, ann, "For Ann@example.com.", entries...), CodeInvalidInput)
		for _, text := range []string{"", `""`, "@", `"a" "b"`} {
			h.equal("the text "+text, code(ana, text, "", entries...), CodeInvalidInput)
		}
		h.equal("a long text", code(ana, strings.Repeat("a", MaxSearch+1), "", entries...), CodeLimitExceeded)
		h.equal("no such entry", code(ana, ann, "", entries[0], 99), CodeNotFound)
		h.equal("what is left", h.searchForErasure(ann).Erasable.Count, 1)
	})
}

func TestTheErasureSearchReadsWhatComesAfterThePlan(t *testing.T) {
	scenario(t, func(h *harness) {
		ctx := h.t.Context()
		h.onStep = func(_ context.Context, name string) (json.RawMessage, error) {
			switch name {
			case "result":
				return json.RawMessage(`{"owners": {"ann@example.com": 10234}}`), nil
			case "error":
				return nil, Errorf(CodeFailed, "No <%s>.", ann)
			case "lost":
				return nil, errors.New("no answer")
			}
			return nil, nil
		}
		h.run("result")
		h.run("error")
		h.must(h.Deny(ctx, ana, h.prepare("denied").ID, "", "Not for "+ann))
		h.must(h.RecordExport(ctx, ana, `/log?q="`+ann+`" as csv`))
		waiting := h.run("notified")
		h.must(h.ledger().Write(ctx, func(tx *Tx) error {
			tx.Keep(Notice{Request: waiting.ID, Channel: "mail", Due: tx.Now, Failures: 1, Problem: "550 " + ann})
			return nil
		}))
		h.must(h.Settle(ctx, ana, h.run("lost other").ID, 0, true, ann+" has it."))
		h.run("lost other") // a follow-up, which inherits that reason
		h.must(h.Erase(ctx, ana, h.run("other").Seq(), ann+" asked"))

		search := h.searchForErasure(ann)
		h.equal("erasable", placesOf(search.Erasable), "owners.ann@example.com of a result, an error, a reason, what was exported, a notification's error, a reason, a step")
		h.equal("kept", placesOf(search.Kept), "an erasure's reason")
		h.equal("a number in a result", h.searchForErasure("10234").Erasable.Count, 1)
		for _, own := range []string{"1", "summary", waiting.Digest, waiting.Token} {
			h.equal("Assent's own "+own, h.searchForErasure(own).Erasable.Count, 0)
		}
		h.equal("erased", h.eraseAll(ann), 7)
		file, _ := h.export()
		h.equal("left in the log", strings.Count(file, ann), 1)
		h.equal("left to erase", h.searchForErasure(ann).Erasable.Count, 0)
	})
}

func TestWhoDidWhatIsNamedAsKeptAndNotOfferedForErasure(t *testing.T) {
	scenario(t, func(h *harness) {
		other := Agent{Name: "bot", Actions: []string{"*"}}
		s, err := h.Prepare(h.t.Context(), other, "do", []byte("a"))
		h.must(errors.Join(err, h.Deny(h.t.Context(), ana, s.ID, "", "")))
		search := h.searchForErasure(ana.Email)
		h.equal("erasable and kept", fmt.Sprint(search.Erasable.Count, " ", placesOf(search.Kept)), "0 who did it")
	})
}

func TestWhomARefusedAgentActedForIsNamedAsKept(t *testing.T) {
	scenario(t, func(h *harness) {
		for _, user := range []string{ann, "jo" + ann} {
			_, err := h.Prepare(h.t.Context(), Agent{Name: "bot", User: user, Actions: []string{"*"}}, "do", []byte("refuse"))
			h.equal("the prepare", CodeOf(err), CodeRefused)
		}
		h.equal("kept, in the preview", placesOf(h.searchForErasure("Ann@example.com").Kept), "whom the agent acted for")
		h.equal("erased", h.eraseAll(ann), 1)
		h.equal("the log's filter", h.searchNames(Filter{User: ann}), "refused")
		search := h.searchForErasure(ann)
		h.equal("erasable and kept, afterwards", fmt.Sprint(search.Erasable.Count, " ", placesOf(search.Kept)), "0 whom the agent acted for")
	})
}

func TestAnIDIsNotFoundInAssentsOwnTimes(t *testing.T) {
	scenario(t, func(h *harness) {
		h.moveClock(h.now().Truncate(time.Hour).Add(time.Hour + 47*time.Minute).Sub(h.now()))
		h.run("done")
		h.prepare("waiting")
		h.must(h.Deny(h.t.Context(), ana, h.prepare("denied").ID, "", "Not for customer 47."))
		search := h.searchForErasure("47")
		h.equal("erasable, unfinished and kept", [3]int{search.Erasable.Count, search.Unfinished.Count, search.Kept.Count}, [3]int{1, 0, 0})
		h.equal("erased", h.eraseAll("47"), 1)
	})
}
