package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/approval"
)

// customer stands for content that an erasure must remove.
const customer = "Lovelace"

var errHalfDone = approval.Errorf(approval.CodePartial, "Half of %s.", customer)

func (w *world) erase(r *approval.Request) {
	w.t.Helper()
	w.must(w.Erase(w.t.Context(), as("root"), r.Seq(), "They asked."))
}

// eachErasure runs a test with an admin's erasure, and with the one that retain makes.
func eachErasure(t *testing.T, test func(*testing.T, func(*world, *approval.Request))) {
	t.Parallel()
	t.Run("admin", func(t *testing.T) { test(t, (*world).erase) })
	t.Run("retain", func(t *testing.T) {
		test(t, func(w *world, _ *approval.Request) {
			w.elapsed.Add(int64(2 * approval.MinRetention))
			w.must(w.Retain(w.t.Context(), approval.MinRetention))
		})
	})
}

// checkErased looks for the customer in the request, its notices and its log entries.
func (w *world) checkErased(r *approval.Request) {
	w.t.Helper()
	d := w.inspect(r)
	stored, err := json.Marshal([]any{d.Request, d.Notices, d.History})
	w.must(err)
	if bytes.Contains(stored, []byte(customer)) {
		w.t.Fatalf("%q is still stored: %s", customer, stored)
	}
}

// undelivered returns the channel of each undelivered entry about the request.
func (w *world) undelivered(r *approval.Request) (channels []string) {
	w.t.Helper()
	for _, e := range w.inspect(r).History {
		if e.Type == approval.EventUndelivered {
			channels = append(channels, e.Channel)
		}
	}
	return channels
}

func TestQueuedNoticesOfAnErasedRequestArriveWithoutContent(t *testing.T) {
	eachErasure(t, func(t *testing.T, erase func(*world, *approval.Request)) {
		var box mailbox
		hook, slack, phone := newReceiver(t), newReceiver(t), newReceiver(t)
		ntfy := NewChannel("phone", &Ntfy{Endpoint: phone.endpoint()})
		w := newWorld(t, box.channel("mail"), hook.webhook(), slack.slack(), ntfy)
		r := w.run(customer, errHalfDone)
		erase(w, r)
		w.after(time.Minute)

		var types []string
		for _, p := range hook.take() {
			var e event
			w.must(json.Unmarshal([]byte(p.body), &e))
			types = append(types, e.Type)
			w.contains(p.body, `"summary":"send (erased)"`, `"erased":true`)
			w.same([]any{e.Data.ID, e.Data.Reason, e.Data.ExpiresAt}, []any{r.ID, "", time.Time{}})
		}
		w.same(types, []string{"request.pending", "request.approved", "request.partial"})
		w.same(len(box.take()), 4)
		for _, text := range []string{box.text, slack.take()[0].body, phone.take()[0].body} {
			w.contains(text, "Partly done", "send (erased)")
			w.same(strings.Count(text, customer), 0)
		}
		w.same(w.waiting(), nothing)
	})
}

func TestAnErasedRequestsNoticesThatNeverArriveAreLogged(t *testing.T) {
	eachErasure(t, func(t *testing.T, erase func(*world, *approval.Request)) {
		mail := NewChannel("mail", &Email{Send: func(context.Context, string, string, string, string) error {
			return errors.New("550 the word " + customer + " is not allowed")
		}})
		hook := newReceiver(t)
		hook.answer = status(http.StatusInternalServerError)
		w := newWorld(t, mail, hook.webhook())
		r := w.run("Write to "+customer, errHalfDone)
		w.after(time.Minute)
		erase(w, r)
		w.checkErased(r)
		w.after(mail.GiveUpAfter)
		w.same(w.undelivered(r), []string{"mail", "hook", "hook", "hook"})
		w.checkErased(r)
	})
}

func TestAnErasureDuringASendHoldsForTheRestOfTheRound(t *testing.T) {
	hook := newReceiver(t)
	w := newWorld(t, hook.webhook())
	r := w.run(customer, nil)
	hook.answer = func(http.ResponseWriter, post) { w.erase(r) }
	w.after(0)
	w.after(0)
	w.same(hook.events(), []string{"pending " + customer, "approved send (erased)", "succeeded send (erased)"})
}

func TestASendThatFailsDuringAnErasureBringsNoContentBack(t *testing.T) {
	for name, giveUpAfter := range map[string]time.Duration{"tried again": time.Hour, "given up": 0} {
		t.Run(name, func(t *testing.T) {
			medium := &Email{}
			mail := NewChannel("mail", medium)
			mail.GiveUpAfter = giveUpAfter
			w := newWorld(t, mail)
			r := w.run("Write to "+customer, errHalfDone)
			medium.Send = func(_ context.Context, _, to, _, _ string) error {
				if to != "root" { // whose letter is the last
					return nil
				}
				w.erase(r)
				return errors.New("550 the word " + customer + " is not allowed")
			}
			w.after(time.Minute)
			w.same(len(w.inspect(r).Notices)+len(w.undelivered(r)), 1)
			w.checkErased(r)
		})
	}
}

func TestADigestsProblemQuotesNoOtherRequest(t *testing.T) {
	w := newWorld(t, NewChannel("mail", &Email{Send: func(_ context.Context, _, _, _, text string) error {
		return fmt.Errorf("550 refused: %s", text)
	}}))
	w.run(customer, errHalfDone)
	other := w.prepare("send", "Other")
	w.after(time.Minute)
	w.contains(w.inspect(other).Notices[0].Problem, "550 refused")
	w.checkErased(other)
}

func TestNoticesThatAChangedConfigDropsAreLogged(t *testing.T) {
	narrowed, removed := newReceiver(t).webhook(), newReceiver(t).slack()
	removed.RemindAfter = time.Hour
	w := newWorld(t, narrowed, removed)
	done := w.run("Done", nil)
	w.after(time.Minute) // which leaves only a reminder that no longer applies
	waiting := w.prepare("send", "Waiting")

	narrowed.Actions = []string{"refund"}
	w.Channels = []Channel{narrowed}
	w.must(w.dropOrphans(t.Context()))
	w.after(0)
	w.same(w.undelivered(done), nothing)
	w.same(w.undelivered(waiting), []string{"slack", "slack", "hook"})
	w.same(w.waiting(), nothing)
}
