package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/approval"
)

func TestABurstIsOneDigestAndWhatFollowsWaitsItsTurn(t *testing.T) {
	var box mailbox
	c := box.channel("mail")
	c.Groups = []string{"finance"}
	hook := newReceiver(t)
	w := newWorld(t, c, hook.webhook())
	for i := range 50 {
		w.prepare("send", fmt.Sprint("Send ", i))
		w.after(time.Millisecond)
	}
	w.same(len(hook.take()), 50)
	w.run("Lost", errLost)
	w.after(gatherFor)
	w.same(box.take(), []string{"ana: 51 requests need attention", "lee: 51 requests need attention"})
	w.same(strings.HasPrefix(box.text, "Outcome unknown: Lost\n"), true)
	w.contains(box.text, "Approval needed: Send 8\n", "And 41 more. Open the inbox:\nhttps://assent.test/\n")

	w.prepare("send", "Next")
	w.after(c.DigestEvery - time.Second)
	w.same(box.take(), nothing)
	w.after(time.Second)
	w.same(box.take(), []string{"ana: Approval needed: Next", "lee: Approval needed: Next"})
}

func TestTriesGrowRarerAndEndInTheLog(t *testing.T) {
	slack := newReceiver(t)
	slack.answer = status(http.StatusInternalServerError)
	c := slack.slack()
	c.GiveUpAfter = time.Hour
	w := newWorld(t, c)
	r := w.prepare("send", "A")
	w.after(gatherFor)
	var pauses []string
	for d := w.inspect(r); d.Notices != nil; d = w.inspect(r) {
		pause := d.Notices[0].Due.Sub(w.Ledger.Now())
		pauses = append(pauses, pause.Round(time.Second).String())
		w.after(pause - time.Second)
		w.same(len(slack.take()), 1)
		w.after(time.Second + gatherFor)
	}
	w.same(strings.Join(pauses, " "), "1s 2s 4s 8s 16s 32s 1m4s 2m8s 4m16s 8m32s 15m0s 15m0s 12m33s")

	d := w.inspect(r)
	e := d.History[len(d.History)-1]
	w.same([]any{e.Type, e.Request, e.Channel, e.Reason}, []any{approval.EventUndelivered, r.ID, "slack", d.Undelivered[0].Problem})
	w.same([]any{d.State, d.Entries}, []any{approval.Pending, r.Entries})
}

func TestAFailureOutlivesTheRequestThatExpiredOfIt(t *testing.T) {
	slack := newReceiver(t)
	slack.Close()
	w := newWorld(t, slack.slack())
	r := w.prepare("send", "A")
	w.after(time.Minute)
	w.elapsed.Add(int64(48 * time.Hour))
	w.must(w.Sweep(t.Context()))
	w.after(0)
	w.contains(w.inspect(r).Undelivered[0].Problem, "The connection to the receiver failed")
}

func TestOneBadAddressNeitherBlocksNorRepeatsTheOthersMail(t *testing.T) {
	box := mailbox{refuses: "ana"}
	w := newWorld(t, box.channel("mail"))
	r := w.prepare("refund", "A")
	w.after(time.Minute)
	w.after(time.Minute)
	w.same(box.take(), []string{"lee: Approval needed: A"})
	w.contains(w.inspect(r).Notices[0].Problem, "It did not reach ana. no such mailbox")
	box.refuses = ""
	w.after(time.Minute)
	w.same(box.take(), []string{"ana: Approval needed: A"})
	w.same(w.waiting(), nothing)
}

func TestAReceiverThatIsDownGetsOneTryAndOneThatChokesGetsTheRest(t *testing.T) {
	hook := newReceiver(t)
	hook.answer = func(w http.ResponseWriter, p post) {
		if strings.Contains(p.body, "Poison") {
			w.WriteHeader(http.StatusBadGateway)
		}
	}
	w := newWorld(t, hook.webhook())
	for _, summary := range []string{"Poison", "A", "B"} {
		w.prepare("send", summary)
	}
	w.after(0)
	w.same(hook.events(), []string{"pending Poison"})
	w.after(time.Minute)
	got := hook.events()
	w.same([]any{len(got), got[2]}, []any{3, "pending Poison"})
}

func TestRetryAfterPausesTheWholeChannel(t *testing.T) {
	hook := newReceiver(t)
	hook.answer = status(http.StatusTooManyRequests, "Retry-After", "120")
	w := newWorld(t, hook.webhook())
	w.prepare("send", "A")
	w.after(0)
	hook.answer = status(http.StatusOK)
	w.prepare("send", "B")
	w.after(119 * time.Second)
	w.same(hook.events(), []string{"pending A"})
	w.after(time.Second)
	w.same(len(hook.take()), 2)
}

func TestWorkersThatShareAStoreSendEachNoticeOnce(t *testing.T) {
	hook := newReceiver(t)
	w := newWorld(t, hook.webhook())
	for i := range 10 {
		w.prepare("send", fmt.Sprint(i))
		var replicas sync.WaitGroup
		for range 8 {
			replicas.Go(func() { w.after(0) })
		}
		replicas.Wait()
	}
	w.same(len(hook.take()), 10)
}

func TestAWorkerThatFrozeIsRelievedAndThenStandsDown(t *testing.T) {
	hook, frozen, thaw := newReceiver(t), make(chan bool), make(chan bool)
	var tries atomic.Int32
	hook.answer = func(http.ResponseWriter, post) {
		if tries.Add(1) == 1 {
			close(frozen)
			<-thaw
		}
	}
	c := hook.webhook()
	w := newWorld(t, c)
	w.prepare("send", "A")
	w.prepare("send", "B")
	ended := make(chan error, 1)
	go func() { ended <- w.worker(c).round(t.Context()) }()
	<-frozen
	w.after(c.Timeout)
	early := hook.events()
	w.after(c.Timeout)
	close(thaw)
	w.same(errors.Is(<-ended, errTaken), true)
	w.same([][]string{early, hook.events()}, [][]string{{"pending A"}, {"pending A", "pending B"}})
}

func TestAShutdownCountsNoFailureAndFreesTheChannel(t *testing.T) {
	hook := newReceiver(t)
	ctx, shutDown := context.WithCancel(t.Context())
	hook.answer = func(_ http.ResponseWriter, p post) {
		if ctx.Err() == nil {
			shutDown()
			<-p.Context().Done()
		}
	}
	c := hook.webhook()
	w := newWorld(t, c)
	r := w.prepare("send", "A")
	w.must(w.worker(c).round(ctx))
	w.same(w.inspect(r).Notices[0].Failures, 0)
	w.after(0)
	w.same(w.waiting(), nothing)
}

func TestWithNothingDueNothingIsWritten(t *testing.T) {
	var box mailbox
	c := box.channel("mail")
	c.RemindAfter = time.Hour
	w := newWorld(t, c, newReceiver(t).webhook())
	w.prepare("send", "A")
	w.after(time.Minute)
	before := w.updates.Load()
	for range 50 {
		w.after(time.Minute)
	}
	w.same(w.updates.Load(), before)
}

func TestAStartDropsTheNoticesOfARemovedChannel(t *testing.T) {
	var box mailbox
	kept := box.channel("kept")
	kept.EscalateAfter = time.Hour
	w := newWorld(t, kept)
	r := w.prepare("send", "A")
	w.must(w.Ledger.Write(t.Context(), func(tx *approval.Tx) error {
		for i := range int64(maxBatch + 1) {
			tx.Keep(approval.Notice{Request: r.ID, Channel: "removed", Entry: i, Due: tx.Now})
		}
		return nil
	}))
	stop, err := w.Start(t.Context())
	w.must(err)
	stop()
	w.same(w.waiting(), []string{"kept"})
}
