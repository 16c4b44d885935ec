package notify

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/approval"
)

// prepareBatch prepares a batch whose last items are large, and so need two people from finance.
func (h *harness) prepareBatch(usual, large int) approval.Batch {
	h.t.Helper()
	in := approval.BatchIntent{Action: "send"}
	for i := range usual + large {
		kind := "private"
		if i >= usual {
			kind = "large private"
		}
		in.Items = append(in.Items, fmt.Append(nil, kind, i))
	}
	snap, err := h.PrepareBatch(h.t.Context(), bot, in)
	h.must(err)
	return snap.Batch
}

func (h *harness) approveBatch(name string, b approval.Batch) {
	h.t.Helper()
	votes := map[string]approval.ItemVote{}
	for _, item := range b.Items {
		votes[item.ID] = approval.ItemVote{Approve: true, Digest: item.Digest}
	}
	refusals, err := h.DecideBatch(h.t.Context(), sessionOf(name), b.ID, votes, "", approval.Seen{})
	h.must(err)
	h.equal(len(refusals), 0)
}

// runBatch runs the items, each of which takes 20 seconds, with the workers' rounds in between.
func (h *harness) runBatch(b approval.Batch, outcomes ...error) {
	h.t.Helper()
	started := 0
	h.execute = func() error {
		h.wait(20 * time.Second)
		started++
		return outcomes[(started-1)%len(outcomes)]
	}
	_, err := h.ConfirmBatch(h.t.Context(), bot, b.ID, time.Minute, false)
	h.must(err)
}

// wait is advance in small steps.
func (h *harness) wait(d time.Duration) {
	for range d / (5 * time.Second) {
		h.advance(5 * time.Second)
	}
}

var (
	errFailed = approval.Errorf(approval.CodeFailed, "A private cause.")
	errDoubt  = errors.New("the line broke")
)

func TestABatchOfAThousandIsOneMessageForEachReader(t *testing.T) {
	box, slack, phone := new(mailbox), newReceiver(t), newReceiver(t)
	h := newHarness(t, box.channel("mail"), slack.slack(), NewChannel("phone", &Ntfy{Endpoint: phone.endpoint()}))
	h.prepare("send", "An earlier request, so that the batch does not fit in one round")
	h.must(h.Deny(t.Context(), sessionOf("ana"), h.prepareBatch(990, 10).Items[0].ID, "", ""))
	h.wait(2 * time.Minute)
	h.equal(box.take(), []string{"ana: 1,000 requests need attention", "joe: 990 requests need attention", "lee: 1,000 requests need attention"})
	for _, posts := range [][]post{slack.take(), phone.take()} {
		h.equal(len(posts), 1)
		h.contains(posts[0].body, "An earlier request", "Approval needed: 999 requests in a batch of 1,000: send")
	}
}

func TestABatchsMessageSaysOnlyWhatIsTrueForItsReader(t *testing.T) {
	finance, managers, further := new(mailbox), new(mailbox), new(mailbox)
	slack, phone, hook := newReceiver(t), newReceiver(t), newReceiver(t)
	channels := []Channel{finance.channel("a"), managers.channel("b"), further.channel("c"), slack.slack(), hook.webhook(), NewChannel("phone", &Ntfy{Endpoint: phone.endpoint()})}
	channels[0].Groups, channels[1].Groups = []string{"finance"}, []string{"managers"}
	channels[0].RemindAfter, channels[2].EscalateAfter = time.Hour, time.Hour
	h := newHarness(t, channels...)
	b := h.prepareBatch(7, 3)
	page := "https://assent.test/b/" + b.ID
	h.wait(time.Minute)
	h.equal(finance.take(), []string{"ana: Approval needed: A batch of 10 requests: send", "lee: Approval needed: A batch of 10 requests: send"})
	h.contains(finance.text, "From bot. They differ in what approval they need. The first expires in 48 h. Once approved, each may run at once.\n"+page)
	h.equal(managers.take(), []string{"joe: Approval needed: 7 requests in a batch of 10: send"})
	h.contains(managers.text, "Each needs 1 approval.", page)
	h.contains(slack.take()[0].body, page+"|Open the batch")
	h.contains(phone.take()[0].body, `"click":"`+page)
	events := hook.take()
	h.equal(len(events), 10)
	h.contains(events[9].body, `"batch_id":"`+b.ID)

	h.approve("ana", b.Items[9].Request)
	h.advance(time.Hour)
	h.wait(time.Minute)
	h.equal(finance.take(), []string{"ana: Still waiting: 9 requests in a batch of 10: send", "lee: Still waiting: A batch of 10 requests: send"})
	h.equal(len(further.take()), len(testPeople))
	h.contains(further.text, "Still waiting (escalated): A batch of 10", "You cannot do that yourself, so")
	h.equal(len(h.waiting()), 0)
}

func TestABatchsCommentAndExpiryAreOneMessageEach(t *testing.T) {
	h := newReaders(t)
	b := h.prepareBatch(20, 0)
	h.approveBatch("ana", b)
	_, err := h.CommentOnBatch(t.Context(), bot, b.ID, "A private word.")
	h.must(err)
	const all = ": A batch of 20 requests: send"
	h.equal(h.told(), []string{"ana: The agent has added a comment" + all, "slack: The agent has added a comment" + all})
	h.advance(2 * time.Hour)
	h.must(h.Sweep(t.Context()))
	h.equal(h.told(), []string{"ana: Expired, did not run" + all, "slack: Expired, did not run" + all})
	h.contains(h.box.text, "You approved them, but they were not carried out.")
}

func TestABatchsOutcomesAreToldTogetherOnceItHasRun(t *testing.T) {
	box, slack, hook := new(mailbox), newReceiver(t), newReceiver(t)
	chat := slack.slack()
	chat.RemindAfter = time.Hour
	h := newHarness(t, box.channel("mail"), chat, hook.webhook())
	b := h.prepareBatch(18, 0)
	h.approveBatch("ana", b)
	h.runBatch(b, nil, errFailed, errDoubt)
	h.contains(strings.Join(hook.events(), ","), "unknown private2")
	h.wait(70 * time.Second)
	const doubts = ": Outcome unknown: 6 requests in a batch of 18: send"
	h.equal(box.take(), []string{"ana: 12 requests need attention", "joe" + doubts, "lee" + doubts, "root" + doubts})
	posts := slack.take()
	h.equal(len(posts), 1)
	var m slackMessage
	h.must(json.Unmarshal([]byte(posts[0].body), &m))
	h.equal([]string{m.Blocks[1].Text.Text, m.Blocks[3].Text.Text, m.Blocks[5].Text.Text},
		[]string{doubts[2:], "Failed: 6 requests in a batch of 18: send", "<https://assent.test/b/" + b.ID + "|Open the batch>"})

	h.advance(50 * time.Minute)
	h.wait(12 * time.Minute)
	posts = slack.take()
	h.equal(len(posts), 1)
	h.contains(posts[0].body, "Outcome still unknown: 6 requests")
}

func TestADoubtDoesNotWaitForALongBatchToEnd(t *testing.T) {
	slack := newReceiver(t)
	h := newHarness(t, slack.slack())
	b := h.prepareBatch(40, 0)
	h.approveBatch("ana", b)
	h.runBatch(b, errDoubt, nil)
	h.equal(len(slack.take()), 1)
	h.wait(70 * time.Second)
	h.equal(len(slack.take()), 1)
	h.equal(len(h.waiting()), 0)
}
