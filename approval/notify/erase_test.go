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

func (h *harness) erase(r *approval.Request) {
	h.t.Helper()
	h.must(h.Erase(h.t.Context(), sessionOf("root"), r.Seq(), "They asked."))
}

// eachErasure runs a test with an admin's erasure, and with the one that retain makes.
func eachErasure(t *testing.T, test func(*testing.T, func(*harness, *approval.Request))) {
	t.Parallel()
	t.Run("admin", func(t *testing.T) { test(t, (*harness).erase) })
	t.Run("retain", func(t *testing.T) {
		test(t, func(h *harness, _ *approval.Request) {
			h.elapsed.Add(int64(2 * approval.MinRetention))
			h.must(h.EraseOlderThan(h.t.Context(), approval.MinRetention))
		})
	})
}

// checkErased looks for the customer in the request, its notices and its log entries.
func (h *harness) checkErased(r *approval.Request) {
	h.t.Helper()
	d := h.inspect(r)
	stored, err := json.Marshal([]any{d.Request, d.Notices, d.History})
	h.must(err)
	if bytes.Contains(stored, []byte(customer)) {
		h.t.Fatalf("%q is still stored: %s", customer, stored)
	}
}

// undelivered returns the channel of each undelivered entry about the request.
func (h *harness) undelivered(r *approval.Request) (channels []string) {
	h.t.Helper()
	for _, e := range h.inspect(r).History {
		if e.Type == approval.EventUndelivered {
			channels = append(channels, e.Channel)
		}
	}
	return channels
}

func TestQueuedNoticesOfAnErasedRequestArriveWithoutContent(t *testing.T) {
	eachErasure(t, func(t *testing.T, erase func(*harness, *approval.Request)) {
		var box mailbox
		hook, slack, phone := newReceiver(t), newReceiver(t), newReceiver(t)
		ntfy := NewChannel("phone", &Ntfy{Endpoint: phone.endpoint()})
		h := newHarness(t, box.channel("mail"), hook.webhook(), slack.slack(), ntfy)
		r := h.run(customer, errHalfDone)
		erase(h, r)
		h.advance(time.Minute)

		var types []string
		for _, p := range hook.take() {
			var e event
			h.must(json.Unmarshal([]byte(p.body), &e))
			types = append(types, e.Type)
			h.contains(p.body, `"summary":"send (erased)"`, `"erased":true`)
			h.equal([]any{e.Data.ID, e.Data.Reason, e.Data.ExpiresAt}, []any{r.ID, "", time.Time{}})
		}
		h.equal(types, []string{"request.pending", "request.approved", "request.partial"})
		h.equal(len(box.take()), 4)
		for _, text := range []string{box.text, slack.take()[0].body, phone.take()[0].body} {
			h.contains(text, "Partly done", "send (erased)")
			h.equal(strings.Count(text, customer), 0)
		}
		h.equal(h.waiting(), none)
	})
}

func TestAnErasedRequestsNoticesThatNeverArriveAreLogged(t *testing.T) {
	eachErasure(t, func(t *testing.T, erase func(*harness, *approval.Request)) {
		mail := NewChannel("mail", &Email{Send: func(context.Context, string, string, string, string) error {
			return errors.New("550 the word " + customer + " is not allowed")
		}})
		hook := newReceiver(t)
		hook.answer = status(http.StatusInternalServerError)
		h := newHarness(t, mail, hook.webhook())
		r := h.run("Write to "+customer, errHalfDone)
		h.advance(time.Minute)
		erase(h, r)
		h.checkErased(r)
		h.advance(mail.GiveUpAfter)
		h.equal(h.undelivered(r), []string{"mail", "hook", "hook", "hook"})
		h.checkErased(r)
	})
}

func TestAnErasureDuringASendHoldsForTheRestOfTheRound(t *testing.T) {
	hook := newReceiver(t)
	h := newHarness(t, hook.webhook())
	r := h.run(customer, nil)
	hook.answer = func(http.ResponseWriter, post) { h.erase(r) }
	h.advance(0)
	h.advance(0)
	h.equal(hook.events(), []string{"pending " + customer, "approved send (erased)", "succeeded send (erased)"})
}

func TestASendThatFailsDuringAnErasureBringsNoContentBack(t *testing.T) {
	for name, giveUpAfter := range map[string]time.Duration{"tried again": time.Hour, "given up": 0} {
		t.Run(name, func(t *testing.T) {
			medium := &Email{}
			mail := NewChannel("mail", medium)
			mail.GiveUpAfter = giveUpAfter
			h := newHarness(t, mail)
			r := h.run("Write to "+customer, errHalfDone)
			medium.Send = func(_ context.Context, _, to, _, _ string) error {
				if to != "root" { // whose delivery is the last
					return nil
				}
				h.erase(r)
				return errors.New("550 the word " + customer + " is not allowed")
			}
			h.advance(time.Minute)
			h.equal(len(h.inspect(r).Notices)+len(h.undelivered(r)), 1)
			h.checkErased(r)
		})
	}
}

func TestADigestsProblemQuotesNoOtherRequest(t *testing.T) {
	h := newHarness(t, NewChannel("mail", &Email{Send: func(_ context.Context, _, _, _, text string) error {
		return fmt.Errorf("550 refused: %s", text)
	}}))
	h.run(customer, errHalfDone)
	other := h.prepare("send", "Other")
	h.advance(time.Minute)
	h.contains(h.inspect(other).Notices[0].Problem, "550 refused")
	h.checkErased(other)
}

func TestNoticesThatAChangedConfigDropsAreLogged(t *testing.T) {
	narrowed, removed := newReceiver(t).webhook(), newReceiver(t).slack()
	removed.RemindAfter = time.Hour
	h := newHarness(t, narrowed, removed)
	done := h.run("Done", nil)
	h.advance(time.Minute) // which leaves only a reminder that no longer applies
	waiting := h.prepare("send", "Waiting")

	narrowed.Actions = []string{"refund"}
	h.Channels = []Channel{narrowed}
	h.must(h.dropOrphans(t.Context()))
	h.advance(0)
	h.equal(h.undelivered(done), none)
	h.equal(h.undelivered(waiting), []string{"slack", "slack", "hook"})
	h.equal(h.waiting(), none)
}
