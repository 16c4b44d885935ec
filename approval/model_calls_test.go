package approval_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func personOf(who string) Person {
	p := Person{Email: who + "@example.com", Roles: []Role{Approver}, Groups: []string{"finance"}}
	switch who {
	case "a":
		p.Roles = []Role{Approver, Admin}
	case "j":
		p.Groups = []string{"legal"}
	case "r":
		p.Roles = []Role{Auditor}
	}
	return p
}

func directory() People {
	people := People{}
	for who := range strings.SplitSeq(everybody, "") {
		people[personOf(who).Email] = personOf(who)
	}
	return people
}

// actionsWithRules is the outside world with rules and edits. It learns its failures from the call's context.
type actionsWithRules struct{ fakeActions }

type activeCall struct {
	call
	sent func(step string)
}

// sentSteps collects the steps that runs send.
type sentSteps chan string

func newSentSteps() sentSteps { return make(sentSteps, 16) }

func (s sentSteps) add(step string) { s <- step }

// take returns the steps that were sent since it was last called.
func (s sentSteps) take() (steps string) {
	for len(s) > 0 {
		steps += <-s + " "
	}
	return steps
}

// delayedAgent begins the name of an agent whose requests have a delay.
const delayedAgent = "delayed-"

func (h *harness) serviceWithRules(ledger Ledger, people People) *Service {
	return NewService(Config{
		Ledger: ledger, Key: logKey, Actions: actionsWithRules{fakeActions{harness: h}}, People: people,
		Limits: h.limits, Expiry: Expiry{Decide: 24 * time.Hour, Confirm: time.Hour},
	})
}

func (o actionsWithRules) Plan(ctx context.Context, intent Intent) (*Plan, error) {
	plan, err := o.fakeActions.Plan(ctx, intent)
	plan.Agent, plan.User = intent.Agent, intent.User
	if plan.Steps[0].Name != "small" {
		plan.Requirement = Requirement{Approvals: 2, NotRequester: true, Quorums: []Quorum{{Approvals: 2, From: []string{"finance"}}}}
	}
	if plan.Steps[0].Name == "huge" {
		plan.Requirement = plan.Requirement.And(Requirement{Quorums: []Quorum{{Approvals: 1, From: []string{"legal"}}}})
	}
	if strings.HasPrefix(intent.Agent, delayedAgent) {
		plan.Requirement.Delay = secondsOfDelay * time.Second
	}
	return plan, err
}

func intentOf(agent, amount string) Intent {
	intent, _ := fakeActions{}.Parse("do", []byte(amount+" mail"))
	intent.Agent, intent.User = agent, personOf("a").Email
	return intent
}

func (actionsWithRules) Amend(plan *Plan, values map[string]string) (_ Intent, changes []Difference, _ error) {
	if was := plan.Steps[0].Name; was != values["amount"] {
		changes = []Difference{{Label: "amount", Was: was, Now: values["amount"]}}
	}
	return intentOf(plan.Agent, values["amount"]), changes, nil
}

func (actionsWithRules) Check(ctx context.Context, _ *Plan, _ int) error {
	if ctx.Value(actionsWithRules{}).(activeCall).failure == "moved" {
		return Errorf(CodeStale, "The order has changed.")
	}
	return nil
}

func (o actionsWithRules) Execute(ctx context.Context, step PlanStep, key string) (json.RawMessage, error) {
	c, index := ctx.Value(actionsWithRules{}).(activeCall), int(key[len(key)-1]-'1')
	if r, err := o.Peek(ctx, ana.Person, key[:36]); err != nil || r.Steps[index].State != Running {
		c.sent("with no claim in the store:")
	}
	c.sent(step.Name)
	result, _ := o.fakeActions.Execute(ctx, step, key)
	if c.step != index {
		return result, nil
	}
	return result, map[string]error{"refused": errRefused, "lost": errDisk}[c.failure]
}

// modelRequest is a request under test. It has an agent, and so a stop switch, of its own.
type modelRequest struct {
	*Request
	agent Agent
}

func modelAgent(name string) Agent {
	return Agent{Name: name, KeyID: name, User: personOf("a").Email, Actions: []string{"*"}}
}

func (h *harness) newModelRequest(number int, amount string) modelRequest {
	return h.prepareAs(modelAgent(fmt.Sprint("bot", number)), amount)
}

func (h *harness) prepareAs(agent Agent, amount string) modelRequest {
	s, err := h.Prepare(h.t.Context(), agent, "do", []byte(amount+" mail"))
	h.must(err)
	return modelRequest{s.Request, agent}
}

func (s modelRequest) digest(amount string) string {
	plan, _ := actionsWithRules{fakeActions{harness: &harness{}}}.Plan(context.Background(), intentOf(s.agent.Name, amount))
	data, _ := Encode(plan)
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// perform makes a call that a person or the agent can make.
func (s modelRequest) perform(ctx context.Context, service *Service, people People, c call) (a answer) {
	sent := newSentSteps()
	ctx = context.WithValue(ctx, actionsWithRules{}, activeCall{c, sent.add})
	by := Session{Person: people[personOf(c.who).Email]}
	var snap Snapshot
	var err error
	switch c.verb {
	case "approve":
		err = service.Approve(ctx, by, s.ID, s.digest(c.shown), "")
	case "deny":
		err = service.Deny(ctx, by, s.ID, "", "")
	case "edit":
		err = service.Edit(ctx, by, s.ID, s.digest(c.shown), map[string]string{"amount": c.amount})
	case "settle":
		err = service.Settle(ctx, by, s.ID, 0, c.yes, "I looked.")
	case "erase":
		err = service.Erase(ctx, by, s.Seq(), "They asked.")
	case "switch":
		err = service.Switch(ctx, ana, Switch{On: c.yes, Agent: s.agent.Name})
	case "cancel":
		snap, err = service.Cancel(ctx, s.agent, s.Token)
	case "confirm":
		snap, err = service.Confirm(ctx, s.agent, s.Token, 0)
	case "stand":
		snap, err = service.ConfirmWhenApproved(ctx, s.agent, s.Token, 0)
	case "get":
		snap, err = service.Get(ctx, s.agent, s.ID)
	}
	a.code = CodeOf(err)
	if err != nil && a.code == "" {
		a.code = Code(err.Error())
	} else if err == nil && snap.Request != nil {
		a.state = snap.State
	}
	a.sent = sent.take()
	return a
}
