package approval_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func (h *harness) tryBatch(items ...string) (BatchSnapshot, error) {
	in := BatchIntent{Action: "do"}
	for _, item := range items {
		in.Items = append(in.Items, json.RawMessage(item))
	}
	return h.PrepareBatch(h.t.Context(), bot, in)
}

func (h *harness) prepareBatch(items ...string) BatchSnapshot {
	h.t.Helper()
	b, err := h.tryBatch(items...)
	h.must(err)
	return b
}

// numbered returns the arguments of n items, each a step whose name begins with prefix.
func numbered(prefix string, n int) (items []string) {
	for i := range n {
		items = append(items, fmt.Sprint(prefix, i+1))
	}
	return items
}

// approveBatch approves the pending items, and denies those at the given positions.
func (h *harness) approveBatch(b BatchSnapshot, leftOut ...int) BatchSnapshot {
	h.t.Helper()
	votes := map[string]ItemVote{}
	for _, item := range b.Where(func(r *Request) bool { return r.State == Pending }) {
		votes[item.ID] = ItemVote{Approve: !slices.Contains(leftOut, item.Position), Digest: item.Digest}
	}
	refusals, err := h.DecideBatch(h.t.Context(), ana, b.ID, votes, "", Seen{LogSize: Newest})
	h.must(err)
	h.equal("refused votes", len(refusals), 0)
	return b
}

func (h *harness) confirmBatch(b BatchSnapshot, wait time.Duration, stand bool) BatchSnapshot {
	h.t.Helper()
	b, err := h.ConfirmBatch(h.t.Context(), bot, b.ID, wait, stand)
	h.must(err)
	return b
}

// countsAfter lets that much time pass, and returns how many items are then in each state.
func (h *harness) countsAfter(d time.Duration, b BatchSnapshot) string {
	h.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	b, err := h.GetBatch(h.t.Context(), bot, b.ID)
	h.must(err)
	return strings.Trim(fmt.Sprint(b.Counts())[len("map"):], "[]")
}

// slowSteps makes each step take a second. One whose name begins with "bad" fails, and one with "lost" gets no reply.
func (h *harness) slowSteps() {
	h.onStep = func(_ context.Context, name string) (json.RawMessage, error) {
		time.Sleep(time.Second)
		switch {
		case strings.HasPrefix(name, "bad"):
			return nil, Errorf(CodeFailed, "Refused.")
		case strings.HasPrefix(name, "lost"):
			return nil, errors.New("no reply")
		}
		return nil, nil
	}
}

func TestABatchRunsItsApprovedItemsOnceAndHasSucceededOnlyIfAllHave(t *testing.T) {
	scenario(t, func(h *harness) {
		b := h.prepareBatch(numbered("mail", 20)...)
		h.equal("state", h.confirmBatch(b, time.Second, false).State(), Pending)
		h.approveBatch(b, 3, 20)
		h.equal("with no confirm", h.countsAfter(time.Minute, b), "approved:18 denied:2")
		first, again := h.confirmBatch(b, 0, false), h.confirmBatch(b, 0, false)
		h.equal("the first confirm", fmt.Sprint(first.State(), first.Replayed), "partialfalse")
		h.equal("the second", fmt.Sprint(again.State(), again.Replayed), "partialtrue")
		h.equal("effects", h.effectCount(), 18)
		h.equal("an item's history", h.history(Snapshot{Request: b.Items[0].Request}), "prepared approved step_started step_finished")
		h.equal("state of another", h.confirmBatch(h.approveBatch(h.prepareBatch("a", "b")), 0, false).State(), Succeeded)
	})
}

func TestARefusedItemKeepsTheWholeBatchOutAndTheFirstFiveAreNamed(t *testing.T) {
	scenario(t, func(h *harness) {
		h.budgets = []Budget{dailyBudget}
		_, err := h.tryBatch(slices.Concat([]string{"pay:6:", "pay:5:", "fine"}, numbered("refuse ", 6))...)
		refusal, _ := errors.AsType[*BatchRefusal](err)
		h.equal("positions", fmt.Sprint(refusal.Refused), "[2 4 5 6 7 8 9]")
		h.contains(err.Error(), "Refused items: 7 of 9. Item 2: The budget refunds allows 10.00 within 1 day. This needs 5.00, and 4.00 is left. That counts the batch's earlier items as pending.")
		h.equal("the last item named", strings.HasSuffix(err.Error(), "Item 7: A rule refuses it."), true)
		page, err := h.List(h.t.Context(), bot, Query{}, Newest, 10)
		h.must(err)
		h.equal("requests", page.Total, 0)
	})
}

func TestABatchsItemsCountAgainstOpenRequestsAndARateOfTheirOwn(t *testing.T) {
	scenario(t, func(h *harness) {
		h.limits = Limits{OpenRequests: 10, PreparesPerMinute: 1, BatchItemsPerMinute: 12}
		h.restart()
		h.prepare("alone")
		_, err := h.tryBatch(numbered("a", 10)...)
		h.contains(err.Error(), "This would make 10 new requests. You have 1 open, and the limit is 10")
		_, err = h.tryBatch(numbered("refuse ", 8)...)
		h.equal("code", CodeOf(err), CodeRefused)
		_, err = h.tryBatch(numbered("a", 5)...)
		h.contains(err.Error(), "past the limit of 12 batch items a minute")
		for range 5 { // a repeat is free
			h.prepareBatch(numbered("a", 4)...)
		}
	})
}

func TestNoItemIsMadeTwice(t *testing.T) {
	scenario(t, func(h *harness) {
		done, open := h.run("done"), h.prepare("open")
		b := h.prepareBatch("new", "done", "new", "open")
		h.equal("positions", fmt.Sprint(b.Repeated, b.Existing), "[3] [2 4]")
		h.equal("the items", b.Items[1].ID+b.Items[2].ID, done.ID+open.ID)
		again := h.prepareBatch("open", "done", "new")
		h.equal("the same items in another order", fmt.Sprint(again.Token, again.Replayed), b.Token+"true")
		h.equal("an item alone", h.prepare("new").ID, b.Items[0].ID)

		larger := h.prepareBatch("new", "done", "open", "more")
		h.equal("a larger batch is another", larger.Token == b.Token, false)
		h.equal("state", h.confirmBatch(h.approveBatch(larger), 0, false).State(), Succeeded)
		h.equal("state of the first", h.confirmBatch(b, 0, false).State(), Succeeded)
		h.equal("effects", h.effectCount(), 4)
		h.equal("the first again", h.prepareBatch("new", "done", "open").Token, b.Token)
	})
}

func TestRepeatingABatchThatTookHoursAsksOnlyForWhatFailed(t *testing.T) {
	scenario(t, func(h *harness) {
		h.slowSteps()
		items := []string{"early", "bad", "late"}
		b := h.prepareBatch(items...)
		h.confirm(h.approve(h.prepare("early")))
		h.confirm(h.approve(h.prepare("bad")))
		time.Sleep(3 * time.Hour)
		h.equal("while an item is open", h.prepareBatch(items...).Token, b.Token)
		h.confirm(h.approve(h.prepare("late")))
		retry := h.prepareBatch(items...)
		h.equal("afterwards", h.countsAfter(0, retry), "pending:1 succeeded:2")
		h.equal("the retry again", h.prepareBatch(items...).Token, retry.Token)
	})
}

func TestABatchRunsWithinItsConcurrencyAndOutlastsTheCall(t *testing.T) {
	scenario(t, func(h *harness) {
		h.concurrency = 2
		var running, most atomic.Int64
		h.onStep = func(context.Context, string) (json.RawMessage, error) {
			most.Store(max(most.Load(), running.Add(1)))
			defer running.Add(-1)
			time.Sleep(4 * time.Second)
			return nil, nil
		}
		b := h.approveBatch(h.prepareBatch(numbered("mail", 30)...))
		h.equal("state after the wait", h.confirmBatch(b, 0, false).State(), Running)
		h.equal("later", h.countsAfter(40*time.Second, b), "succeeded:30")
		h.equal("the most at once", most.Load(), int64(2))
	})
}

func TestFiveFailuresInARowLeaveTheRestApprovedForAnotherConfirm(t *testing.T) {
	for _, stand := range []bool{false, true} {
		t.Run(fmt.Sprint("standing: ", stand), func(t *testing.T) {
			scenario(t, func(h *harness) {
				h.concurrency = 1
				h.slowSteps()
				items := slices.Concat(numbered("bad", 4), []string{"good"}, numbered("lost", 2), numbered("bad_", 3), numbered("rest", 4))
				b := h.approveBatch(h.prepareBatch(items...))
				h.equal("paused", h.confirmBatch(b, 40*time.Second, stand).Paused, true)
				h.restart()
				h.equal("much later", h.countsAfter(30*time.Minute, b), "approved:4 failed:7 succeeded:1 unknown:2")
				h.equal("state", h.confirmBatch(b, 0, false).State(), Unknown)
				h.equal("effects", h.effectCount(), len(items))
			})
		})
	}
}

func TestABatchThatOnlyFailsGetsFiveTriesAtAnyConcurrency(t *testing.T) {
	scenario(t, func(h *harness) {
		h.slowSteps()
		b := h.approveBatch(h.prepareBatch(numbered("bad", 30)...))
		h.confirmBatch(b, 0, false)
		h.equal("counts", h.countsAfter(time.Minute, b), "approved:25 failed:5")
	})
}

func TestAPauseBetweenTwoConfirmsIsReportedBeforeTheBatchGoesOn(t *testing.T) {
	scenario(t, func(h *harness) {
		h.concurrency = 1
		h.slowSteps()
		b := h.approveBatch(h.prepareBatch(slices.Concat(numbered("good", 30), numbered("bad", 5), numbered("rest", 2))...))
		h.equal("state", h.confirmBatch(b, 0, false).State(), Running)
		time.Sleep(time.Minute)
		h.equal("paused", h.confirmBatch(b, 0, false).Paused, true)
		h.equal("after that reply", h.countsAfter(time.Minute, b), "approved:2 failed:5 succeeded:30")
		h.equal("after another confirm", h.confirmBatch(b, 0, false).State(), Partial)
	})
}

func TestAnItemThatCannotBeCheckedHoldsUpNoOther(t *testing.T) {
	scenario(t, func(h *harness) {
		h.concurrency = 1
		var checks atomic.Int64
		h.setCheck(func() error {
			if checks.Add(1) <= 6 {
				return Errorf(CodeUnavailable, "The lookup is down.")
			}
			return nil
		})
		b := h.approveBatch(h.prepareBatch(numbered("mail", 10)...))
		h.equal("the cause", h.confirmBatch(b, 10*time.Second, false).Held.Error(), "The lookup is down.")
		h.equal("counts", h.countsAfter(0, b), "approved:6 succeeded:4")
	})
}

func TestAStopAndACancelHoldWhatHasNotStarted(t *testing.T) {
	scenario(t, func(h *harness) {
		h.concurrency = 1
		h.slowSteps()
		b := h.prepareBatch(numbered("mail", 10)...)
		h.confirmBatch(b, 0, true)
		h.approveBatch(b)
		time.Sleep(2500 * time.Millisecond)
		h.setSwitch(true, "")
		h.equal("under the stop", h.countsAfter(time.Minute, b), "approved:7 succeeded:3")
		held, _ := errors.AsType[*Error](h.confirmBatch(b, 0, false).Held)
		h.equal("a live confirm is told of the stop", held != nil && held.Stopped, true)

		h.setSwitch(false, "")
		for h.effectCount() < 5 {
			time.Sleep(100 * time.Millisecond)
		}
		_, err := h.CancelBatch(h.t.Context(), bot, b.ID)
		h.must(err)
		h.equal("after the cancel", h.countsAfter(time.Minute, b), "cancelled:5 succeeded:5")
	})
}

func TestAStandingBatchRunsAfterARestartAndItsDelay(t *testing.T) {
	scenario(t, func(h *harness) {
		b := h.prepareBatch("now", "delayed 1", "delayed 2", "undecided")
		h.equal("stands", h.confirmBatch(b, 0, true).Stands(), true)
		h.restart()
		b.Items = b.Items[:3]
		h.approveBatch(b)
		h.equal("during the delay", h.countsAfter(fakeDelay-time.Second, b), "approved:2 pending:1 succeeded:1")
		h.must(h.Deny(h.t.Context(), ana, b.Items[1].ID, "", "Undo."))
		h.equal("after it", h.countsAfter(2*time.Second, b), "denied:1 pending:1 succeeded:2")
	})
}

func TestAWaitingConfirmRunsABatchOnceItIsApprovedAndOneThatHasGoneDoesNot(t *testing.T) {
	scenario(t, func(h *harness) {
		b := h.prepareBatch("a", "b")
		time.AfterFunc(5*time.Second, func() { h.approveBatch(b) })
		h.equal("state", h.confirmBatch(b, 20*time.Second, false).State(), Succeeded)

		left := h.prepareBatch("c", "d")
		ctx, hangUp := context.WithTimeout(h.t.Context(), time.Second)
		defer hangUp()
		_, err := h.ConfirmBatch(ctx, bot, left.ID, 20*time.Second, false)
		h.must(err)
		h.equal("counts", h.countsAfter(time.Minute, h.approveBatch(left)), "approved:2")
	})
}

func TestAVoteOnAnotherPlanOrOutsideTheBatchIsRefusedByItself(t *testing.T) {
	scenario(t, func(h *harness) {
		b, outside := h.prepareBatch("a", "b"), h.prepare("outside")
		refusals, err := h.DecideBatch(h.t.Context(), ana, b.ID, map[string]ItemVote{
			b.Items[0].ID: {true, b.Items[0].Digest}, b.Items[1].ID: {true, b.Items[0].Digest}, outside.ID: {true, outside.Digest},
		}, "", Seen{LogSize: Newest})
		h.must(err)
		h.equal("codes", CodeOf(refusals[b.Items[1].ID])+" "+CodeOf(refusals[outside.ID]), CodeStale+" "+CodeNotFound)
		h.equal("counts", h.countsAfter(0, b), "approved:1 pending:1")
		seen, _, err := h.PeekBatch(h.t.Context(), ana.Person, b.ID)
		h.must(err)
		h.equal("the token that people see", seen.Token+seen.Items[0].Batches[0].Token, "")
	})
}

func TestAQuestionOnAnItemEndsTheWaitAndANewNoteReachesEveryItem(t *testing.T) {
	scenario(t, func(h *harness) {
		b := h.prepareBatch("a", "b")
		time.AfterFunc(time.Second, func() { h.must(h.Ask(h.t.Context(), ana, b.Items[1].ID, "Which ticket?")) })
		began := time.Now()
		h.equal("the question", h.confirmBatch(b, 20*time.Second, false).Items[1].OpenQuestions()[0].Text, "Which ticket?")
		h.equal("it returned early", time.Since(began) < 2*time.Second, true)
		answered, err := h.CommentOnBatch(h.t.Context(), bot, b.ID, "Ticket 7.")
		h.must(err)
		h.equal("open questions", len(answered.Items[1].OpenQuestions()), 0)

		stop := []string{"a // STOP", "b // STOP"}
		h.equal("the note is added", h.prepareBatch(stop...).NoteAdded, true)
		h.equal("it is added again", h.prepareBatch(stop...).NoteAdded, false)
		h.equal("history", h.history(Snapshot{Request: b.Items[0].Request}), "prepared commented commented")
	})
}
