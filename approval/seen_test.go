package approval_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// actionsWithTargets gives each plan its first step's name as its target.
type actionsWithTargets struct{ fakeActions }

func (o actionsWithTargets) Plan(ctx context.Context, intent Intent) (*Plan, error) {
	plan, err := o.fakeActions.Plan(ctx, intent)
	plan.Targets = []string{plan.Steps[0].Name}
	return plan, err
}

func (h *harness) useTargets() {
	h.Service = NewService(Config{Ledger: h.ledger(), Key: logKey, Actions: actionsWithTargets{fakeActions{harness: h}}, People: testPeople, Limits: h.limits})
}

// openPage returns what a page of the request would tell an approval.
func (h *harness) openPage(s Snapshot) Seen {
	h.t.Helper()
	d, err := h.Inspect(h.t.Context(), ana.Person, s.ID)
	h.must(err)
	return Seen{LogSize: d.LogSize}
}

func TestAnApprovalIsAskedAgainOnlyIfItsPageLackedNewsOfADuplicate(t *testing.T) {
	leave := func(*harness, Snapshot) {}
	approve := func(h *harness, s Snapshot) { h.approve(s) }
	run := func(h *harness, s Snapshot) { h.confirm(h.approve(s)) }
	deny := func(h *harness, s Snapshot) { h.must(h.Deny(h.t.Context(), ana, s.ID, "", "")) }
	runWith := func(err error) func(*harness, Snapshot) {
		return func(h *harness, s Snapshot) {
			h.failStep("ada", err)
			run(h, s)
		}
	}
	for name, c := range map[string]struct {
		other string
		// shown is set if the other request waits already when the page is opened.
		shown     bool
		meanwhile func(*harness, Snapshot)
		want      string
	}{
		"a new one runs":          {"ada again", false, run, "has run"},
		"a waiting one runs":      {"ada again", true, run, "has run"},
		"one ends in doubt":       {"ada again", true, runWith(errDisk), "was started"},
		"a new one is approved":   {"ada again", false, approve, "was approved"},
		"a new one is denied":     {"ada again", false, deny, "was denied"},
		"a new one waits":         {"ada again", false, leave, ""},
		"a shown one is approved": {"ada again", true, approve, ""},
		"a shown one is denied":   {"ada again", true, deny, ""},
		"one fails":               {"ada again", false, runWith(errRefused), ""},
		"another target":          {"bob", false, run, ""},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(h *harness) {
				h.useTargets()
				ctx, s := h.t.Context(), h.prepare("ada")
				if c.shown {
					h.prepare(c.other)
				}
				seen := h.openPage(s)
				c.meanwhile(h, h.prepare(c.other))

				err := h.ApproveAsSeen(ctx, ana, s.ID, s.Digest, "", seen)
				if c.want != "" {
					h.equal("code", CodeOf(err), CodeStale)
					h.equal("that the refusal says "+c.want, strings.Contains(err.Error(), c.want), true)
					h.equal("state", h.confirm(s).State, Pending)
					err = h.ApproveAsSeen(ctx, ana, s.ID, s.Digest, "", h.openPage(s))
				}
				h.must(err)
				h.must(h.ApproveAsSeen(ctx, ana, s.ID, s.Digest, "", seen)) // a double click
			})
		})
	}
}

func TestRequestsThatAreApprovedTogetherAreNoNewsToOneAnother(t *testing.T) {
	scenario(t, func(h *harness) {
		h.useTargets()
		first, second := h.prepare("ada"), h.prepare("ada again")
		seen := h.openPage(second)
		h.confirm(h.approve(first))
		h.equal("code alone", CodeOf(h.ApproveAsSeen(h.t.Context(), ana, second.ID, second.Digest, "", seen)), CodeStale)
		seen.Together = []string{first.ID}
		h.must(h.ApproveAsSeen(h.t.Context(), ana, second.ID, second.Digest, "", seen))
	})
}

func TestATwinThatTurnsOutToHaveRunIsNews(t *testing.T) {
	scenario(t, func(h *harness) {
		ctx, answer := h.t.Context(), make(chan struct{})
		h.onStep = func(context.Context, string) (json.RawMessage, error) {
			<-answer
			return nil, nil
		}
		late := h.run("charge")
		h.moveClock(2 * time.Minute)
		h.must(h.Settle(ctx, ana, late.ID, 0, false, "I saw nothing."))
		again := h.prepare("charge")
		seen := h.openPage(again)
		close(answer)
		synctest.Wait()
		h.equal("code", CodeOf(h.ApproveAsSeen(ctx, ana, again.ID, again.Digest, "", seen)), CodeStale)
	})
}
