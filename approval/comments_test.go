package approval_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func (h *harness) comment(s Snapshot, text string) Snapshot {
	h.t.Helper()
	s, err := h.Comment(h.t.Context(), bot, s.Token, text)
	h.must(err)
	return s
}

func texts(comments []Comment) string {
	var all []string
	for _, c := range comments {
		all = append(all, c.Text)
	}
	return strings.Join(all, "|")
}

func TestAQuestionEndsAConfirmsWaitOnce(t *testing.T) {
	scenario(t, func(h *harness) {
		s, ctx, began := h.prepare("refund"), h.t.Context(), time.Now()
		first, second := h.startConfirm(ctx, s), h.startConfirm(ctx, s)
		h.must(h.Ask(ctx, ana, s.ID, " Which ticket? "))
		h.must(h.Ask(ctx, ana, s.ID, "Which ticket?")) // a double click
		h.equal("one waiting confirm", texts((<-first).OpenQuestions()), "Which ticket?")
		h.equal("the other", (<-second).State, Pending)

		h.must(h.Ask(ctx, ana, s.ID, "And whose?"))
		h.equal("a confirm after the question", texts((<-h.startConfirm(ctx, s)).OpenQuestions()), "Which ticket?|And whose?")
		h.equal("time waited so far", time.Since(began), time.Duration(0))
		<-h.startConfirm(ctx, s)
		h.equal("time waited by one that has no news", time.Since(began), time.Hour)

		h.equal("open after an answer", texts(h.comment(s, "T-12, Ada's").OpenQuestions()), "")
		h.equal("a retried answer is a replay", h.comment(s, "T-12, Ada's").Replayed, true)
		h.equal("history", h.history(s), "prepared asked asked commented")
	})
}

func TestTheSameAnswerIsTakenForANewQuestion(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.prepare("refund")
		for _, question := range []string{"Is it paid?", "Is it back?"} {
			h.must(h.Ask(h.t.Context(), ana, s.ID, question))
			s = h.comment(s, "Yes")
		}
		h.equal("comments", texts(s.Comments), "Is it paid?|Yes|Is it back?|Yes")
	})
}

func TestOnlyWhoMayDenyMayAskAndOnlyWhileItIsPending(t *testing.T) {
	scenario(t, func(h *harness) {
		s, ctx := h.prepare("refund"), h.t.Context()
		auditor := Session{Person: Person{Email: "raj@example.com", Roles: []Role{Auditor}}}
		h.equal("an auditor", CodeOf(h.Ask(ctx, auditor, s.ID, "Why?")), CodeForbidden)
		h.equal("no text", CodeOf(h.Ask(ctx, ana, s.ID, " \n")), CodeInvalidInput)
		h.equal("too long", CodeOf(h.Ask(ctx, ana, s.ID, strings.Repeat("?", MaxRemark+1))), CodeLimitExceeded)
		h.equal("approved", CodeOf(h.Ask(ctx, ana, h.approve(s).ID, "Why?")), CodeRefused)
		h.comment(s, "A comment is still taken.")
		late, err := h.Comment(ctx, bot, h.confirm(s).Token, "Stop!")
		h.equal("a comment after the run", fmt.Sprint(CodeOf(err), late.State), fmt.Sprint(CodeRefused, Succeeded))
	})
}

func TestANewNoteOnARepeatedPrepareIsAComment(t *testing.T) {
	scenario(t, func(h *harness) {
		s := h.prepare("refund // Ticket 12")
		h.must(h.Ask(h.t.Context(), ana, s.ID, "Why?"))
		again := h.prepare("refund // STOP, the customer withdrew")
		h.equal("id, replayed, added", fmt.Sprint(again.ID, again.Replayed, again.NoteAdded), fmt.Sprint(s.ID, true, true))
		h.equal("it answers no question", texts(again.OpenQuestions()), "Why?")
		for _, retry := range []string{"refund", "refund // Ticket 12", "refund // STOP, the customer withdrew"} {
			h.equal(retry, texts(h.prepare(retry).Comments), "Why?|STOP, the customer withdrew")
		}
		release := h.holdSteps()
		defer release()
		h.confirm(h.approve(s))
		h.equal("a note while it runs", CodeOf(h.prepare("refund // Wait").NoteRefusal), CodeRefused)
	})
}

func TestAnApprovalThatMissedACommentIsAskedAgainAndADenialIsNot(t *testing.T) {
	scenario(t, func(h *harness) {
		s, ctx := h.prepare("refund"), h.t.Context()
		seen := func() Seen {
			d, err := h.Inspect(ctx, ana.Person, s.ID)
			h.must(err)
			return Seen{LogSize: d.LogSize}
		}
		before := seen()
		h.comment(s, "The customer withdrew.")
		h.equal("from the old page", CodeOf(h.ApproveAsSeen(ctx, ana, s.ID, s.Digest, "", before)), CodeStale)
		after := seen()
		h.must(h.Ask(ctx, ana, s.ID, "A question is no news."))
		h.must(h.ApproveAsSeen(ctx, ana, s.ID, s.Digest, "", after))
		h.comment(s, "Do not deny it.")
		h.must(h.Deny(ctx, ana, s.ID, s.Digest, ""))
	})
}

func TestCommentsAreBoundedButAnAnswerIsAlwaysTaken(t *testing.T) {
	scenario(t, func(h *harness) {
		s, ctx := h.prepare("refund"), h.t.Context()
		for i := range 20 {
			h.comment(s, fmt.Sprint("comment ", i))
		}
		_, err := h.Comment(ctx, bot, s.Token, "one more")
		h.equal("one more comment", CodeOf(err), CodeLimitExceeded)
		h.equal("one more note", CodeOf(h.prepare("refund // one more").NoteRefusal), CodeLimitExceeded)
		for i := range 20 {
			h.must(h.Ask(ctx, ana, s.ID, fmt.Sprint("question ", i)))
			h.comment(s, "an answer")
		}
		h.equal("one more question", CodeOf(h.Ask(ctx, ana, s.ID, "one more")), CodeLimitExceeded)
	})
}

func TestCommentsCountTowardsBytesPerDay(t *testing.T) {
	scenario(t, func(h *harness) {
		h.limits.BytesPerDay = 20 << 10
		h.restart()
		s := h.prepare("refund")
		h.comment(s, strings.Repeat("a", 2000))
		h.comment(s, strings.Repeat("b", 2000))
		_, err := h.Comment(h.t.Context(), bot, s.Token, strings.Repeat("c", 2000))
		h.equal("a comment past the limit", CodeOf(err), CodeLimitExceeded)
		_, err = h.Prepare(h.t.Context(), bot, "do", []byte("another"))
		h.equal("a request past the limit", CodeOf(err), CodeLimitExceeded)
	})
}
