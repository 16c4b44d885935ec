package approval_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// voting is a request with the model's people and rules, in a directory that a test can change.
type voting struct {
	*harness
	people  People
	request modelRequest
}

func (h *harness) newVoting(amount string) voting {
	people := directory()
	h.Service = h.serviceWithRules(h.ledger(), people)
	return voting{h, people, h.newModelRequest(0, amount)}
}

func (v voting) vote(voters string) {
	v.t.Helper()
	for who := range strings.SplitSeq(voters, "") {
		v.must(v.Approve(v.t.Context(), Session{Person: v.people[personOf(who).Email]}, v.request.ID, v.request.Digest, ""))
	}
}

func (v voting) setKimsGroups(groups ...string) {
	p := personOf("k")
	p.Groups = groups
	v.people[p.Email] = p
}

func (v voting) confirm() answer {
	return v.request.perform(v.t.Context(), v.Service, v.people, call{verb: "confirm"})
}

// stored returns the request's state, number of votes and lapses, read in a way that recounts nothing.
func (v voting) stored() string {
	v.t.Helper()
	r, err := v.Peek(v.t.Context(), ana.Person, v.request.ID)
	v.must(err)
	parts := []string{fmt.Sprint(r.State, " ", len(r.Votes))}
	for _, l := range r.Lapsed {
		parts = append(parts, l.Cause)
	}
	return strings.Join(parts, " ")
}

func TestAVoteLapsesWhereverItsRequestIsNextUsed(t *testing.T) {
	for name, use := range map[string]func(context.Context, voting) error{
		"a recount": func(ctx context.Context, v voting) error { return v.RecountVotes(ctx) },
		"a page": func(ctx context.Context, v voting) error {
			_, err := v.Inspect(ctx, ana.Person, v.request.ID)
			return err
		},
		"a poll": func(ctx context.Context, v voting) error {
			_, err := v.Poll(ctx, ana.Person, v.request.ID)
			return err
		},
		"a confirm": func(ctx context.Context, v voting) error {
			_, err := v.Confirm(ctx, v.request.agent, v.request.Token, 0)
			return err
		},
		"a repeated prepare": func(ctx context.Context, v voting) error {
			_, err := v.Prepare(ctx, v.request.agent, "do", []byte("large mail"))
			return err
		},
	} {
		for voters, want := range map[string]string{"k": "pending 0", "kl": "pending 1"} {
			t.Run(name+" after "+voters, func(t *testing.T) {
				scenario(t, func(h *harness) {
					v := h.newVoting("large")
					v.vote(voters)
					v.setKimsGroups("legal")
					h.must(use(h.t.Context(), v))
					h.equal("the request", v.stored(), want+" k@example.com is no longer in finance.")
					h.equal("effects", h.effectCount(), 0)
				})
			})
		}
	}
}

func TestAVoterWhoLeavesDuringTheLastCheckRunsNothingAndTheConfirmWaitsOn(t *testing.T) {
	scenario(t, func(h *harness) {
		people := People{ana.Email: ana.Person, "l@example.com": personOf("l")}
		h.Service = NewService(Config{Ledger: h.ledger(), Key: logKey, Actions: fakeActions{harness: h}, People: people, Limits: h.limits})
		s := h.prepare("charge")
		h.must(h.Approve(h.t.Context(), Session{Person: personOf("l")}, s.ID, s.Digest, ""))
		h.onCheck = func() error {
			delete(people, "l@example.com")
			return nil
		}
		done := make(chan State)
		go func() {
			got, _ := h.Confirm(h.t.Context(), bot, s.Token, time.Minute)
			done <- got.State
		}()
		synctest.Wait()
		h.equal("effects", h.effectCount(), 0)
		h.approve(s)
		h.equal("state", <-done, Succeeded)
	})
}

func TestAVoterWhoComesBackHasToApproveAgain(t *testing.T) {
	scenario(t, func(h *harness) {
		v := h.newVoting("large")
		v.vote("kl")
		delete(v.people, personOf("k").Email)
		s, err := h.Get(h.t.Context(), v.request.agent, v.request.ID)
		h.must(err)
		h.equal("shortfall", s.Shortfall, "It needs 2 approvals from finance, but the number of people who could give one is 1, since a@example.com may not approve their own agent's request.")
		h.equal("time to decide", s.Deadline.Sub(h.now()), 24*time.Hour)

		v.setKimsGroups("finance")
		h.equal("the confirm", v.confirm(), answer{state: Pending})
		h.equal("the request", v.stored(), "pending 1 k@example.com is no longer an approver.")
		v.vote("k")
		h.equal("the request", v.stored(), "approved 2")
		h.equal("the confirm", v.confirm(), answer{state: Succeeded, sent: "large mail "})
	})
}

func TestAVoteThatLosesOneOfTwoQuorumsStandsOnlyIfThereAreEnoughAnyway(t *testing.T) {
	for voters, want := range map[string]string{
		"jkl": "approved 3",
		"kl":  "pending 1 k@example.com is no longer in legal.",
	} {
		t.Run(voters, func(t *testing.T) {
			scenario(t, func(h *harness) {
				v := h.newVoting("huge")
				v.setKimsGroups("finance", "legal", "choir")
				v.vote(voters)
				v.setKimsGroups("finance")
				h.must(h.RecountVotes(h.t.Context()))
				h.equal("the request", v.stored(), want)
			})
		})
	}
}

func TestASpareVoteLapsesAndTheRequestStillRuns(t *testing.T) {
	scenario(t, func(h *harness) {
		v := h.newVoting("huge")
		v.setKimsGroups("finance", "legal")
		v.vote("jkl")
		delete(v.people, personOf("j").Email)
		h.equal("the confirm", v.confirm(), answer{state: Succeeded, sent: "huge mail "})
		h.equal("the request", v.stored(), "succeeded 2 j@example.com is no longer an approver.")
	})
}

func TestAnOutdatedReplicaNeitherLapsesVotesNorRunsOnThem(t *testing.T) {
	scenario(t, func(h *harness) {
		ctx := h.t.Context()
		start := func(config string, people People) *Service {
			ledger, err := h.ledger().Join(ctx, map[string]string{"people": config}, func(map[string]string) error { return nil })
			h.must(err)
			return h.serviceWithRules(ledger, people)
		}
		withoutKim := directory()
		delete(withoutKim, personOf("k").Email)
		beforeKim := start("before kim", withoutKim)
		withKim := start("with kim", directory())
		h.Service = withKim
		v := voting{h, directory(), h.newModelRequest(0, "small")}
		v.vote("k")
		h.equal("code of the oldest replica's recount", CodeOf(beforeKim.RecountVotes(ctx)), CodeUnavailable)
		h.equal("the request", v.stored(), "approved 1")

		h.Service = start("after kim", withoutKim)
		h.equal("the outdated replica's confirm", v.request.perform(ctx, withKim, nil, call{verb: "confirm"}), answer{code: CodeUnavailable})
		h.equal("the confirm", v.confirm(), answer{state: Pending})
	})
}

// editingActions is actionsWithRules with a hook in its first check.
type editingActions struct {
	actionsWithRules
	first chan func()
}

func (o editingActions) Check(context.Context, *Plan, int) error {
	if len(o.first) > 0 {
		(<-o.first)()
	}
	return nil
}

func TestARequestThatIsReopenedAndEditedDuringItsCheckRunsOnlyTheNewPlan(t *testing.T) {
	scenario(t, func(h *harness) {
		ctx, v := h.t.Context(), h.newVoting("large")
		actions := editingActions{actionsWithRules{fakeActions{harness: h}}, make(chan func(), 1)}
		h.Service = NewService(Config{Ledger: h.ledger(), Key: logKey, Actions: actions, People: v.people, Limits: h.limits})
		v.vote("kl")
		actions.first <- func() {
			lee := Session{Person: personOf("l")}
			v.setKimsGroups()
			h.must(h.RecountVotes(ctx))
			h.must(h.Edit(ctx, lee, v.request.ID, v.request.Digest, map[string]string{"amount": "small"}))
			h.must(h.Approve(ctx, lee, v.request.ID, v.request.digest("small"), ""))
		}
		h.equal("the confirm", v.confirm(), answer{state: Succeeded, sent: "small mail "})
	})
}
