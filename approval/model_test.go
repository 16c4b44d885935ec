package approval_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// This file states what a request may do, a second time and with none of the product's code, and
// makes the same calls on a Service. The property and linearizability tests compare the two.

// A person is one letter: ana asks and is the admin, she, lee and kim are in finance, joe is in legal, and raj audits.
const everybody = "lkjar"

// An amount is the first of a request's two steps, and decides who has to approve it.
var amounts = []string{"small", "large", "huge"}

// call is one thing that can happen to a request.
type call struct {
	verb string
	who  string
	// shown is the amount that the person saw, and amount the one that they edit it to.
	shown, amount string
	// yes is the new position of the stop switch, or that a step in doubt happened.
	yes   bool
	hours int
	// failure is what a confirm meets: the world has "moved", the plan was "altered", or step is "refused" or "lost".
	failure string
	step    int
}

// asEdit returns the part of a call that tells one edit from another.
func (c call) asEdit() call { return call{verb: c.verb, who: c.who, shown: c.shown, amount: c.amount} }

// answer is what a caller and the outside world see of a call.
type answer struct {
	code  Code
	state State  // for an agent's calls
	sent  string // the steps that this very call dispatched
}

type model struct {
	state                 State
	amount                string
	voters, denier, away  string
	hoursLeft, done       int
	edits                 int
	lastEdit              call
	held, erased, restore bool
}

func newModel(amount string) model { return model{state: Pending, amount: amount, hoursLeft: 24} }

func count(people, among string) int { return len(among) - len(without(among, people)) }

func without(people, gone string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(people, ""), func(p string) bool { return strings.Contains(gone, p) }), "")
}

func (m model) enoughVotes(people, amount string) bool {
	people = without(people, m.away)
	if amount == "small" {
		return count(people, "lkja") > 0
	}
	return count(people, "lk") == 2 && (amount == "large" || count(people, "j") == 1)
}

func (m model) may(who, verb string) bool {
	eligible := map[string]string{"small": "lkja", "large": "lk", "huge": "lkj"}[m.amount]
	switch verb {
	case "deny", "settle":
		eligible += "a"
	case "erase":
		eligible = "a"
	}
	return strings.Contains(without(eligible, m.away), who)
}

// after returns the model after a call, and the one right answer.
func (m model) after(c call) (model, answer) {
	var a answer
	waiting := m.state == Pending || m.state == Approved
	switch c.verb {
	case "approve", "deny", "edit", "settle", "erase":
		a.code = CodeForbidden
		if m.may(c.who, c.verb) {
			a.code = m.decide(c, waiting)
		}
		if c.asEdit() == m.lastEdit && c.who != m.away && !m.erased {
			a.code = "" // a double click
		}
	case "cancel":
		if waiting {
			m.state = Cancelled
		}
		a.state = m.state
	case "confirm":
		if m.state == Approved && m.held {
			return m, answer{code: CodeUnavailable}
		}
		if m.state == Approved {
			a.sent = m.run(c)
		}
		a.state = m.state
	case "get":
		a.state = m.state
	case "switch":
		m.held = c.yes
	case "leave":
		m.away = c.who
		if waiting { // their vote is gone for good
			m.voters = without(m.voters, c.who)
		}
		if m.state == Approved && !m.enoughVotes(m.voters, m.amount) {
			m.state, m.hoursLeft = Pending, 24
		}
	case "wait":
		m.hoursLeft -= c.hours
		if waiting && m.hoursLeft <= 0 {
			m.state = Expired
		}
	case "restore":
		if waiting {
			m.state, m.restore = Unknown, true
		}
	}
	return m, a
}

func (m *model) decide(c call, waiting bool) Code {
	voted := strings.Contains(m.voters, c.who)
	switch c.verb {
	case "approve":
		switch {
		case c.shown != m.amount || m.erased:
			return CodeStale
		case voted && !slices.Contains([]State{Denied, Cancelled, Expired, Stale}, m.state):
		case m.state != Pending:
			return CodeRefused
		default:
			m.voters += c.who
			if m.enoughVotes(m.voters, m.amount) {
				m.state, m.hoursLeft = Approved, 1
			}
		}
	case "deny":
		if waiting {
			m.state, m.denier = Denied, c.who
		} else if m.denier != c.who {
			return CodeRefused
		}
	case "edit":
		switch {
		case m.state != Pending:
			return CodeRefused
		case c.shown != m.amount:
			return CodeStale
		case m.edits == 20:
			return CodeLimitExceeded
		case c.amount == m.amount:
		case !m.enoughVotes(everybody, c.amount):
			return CodeRefused
		default:
			m.amount, m.voters, m.hoursLeft, m.edits = c.amount, "", 24, m.edits+1
			m.lastEdit = c.asEdit()
		}
	case "settle":
		if m.state != Unknown {
			return CodeRefused
		}
		if c.yes {
			m.done++
		}
		if !m.restore || !c.yes || m.done == 2 { // after a restore, the next step is in doubt too
			m.conclude()
		}
	case "erase":
		if waiting || m.state == Unknown {
			return CodeRefused
		}
		m.erased = true
	}
	return ""
}

func (m *model) run(c call) (sent string) {
	if c.failure == "moved" || c.failure == "altered" {
		m.state = Stale
		return ""
	}
	for _, step := range []string{m.amount, "mail"} {
		sent += step + " "
		if c.failure != "" && c.step == m.done {
			break
		}
		m.done++
	}
	m.conclude()
	if c.failure == "lost" {
		m.state = Unknown
	}
	return sent
}

func (m *model) conclude() { m.state = []State{Failed, Partial, Succeeded}[m.done] }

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
	sent chan string
}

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
		c.sent <- "with no claim in the store:"
	}
	c.sent <- step.Name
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

func (h *harness) newModelRequest(number int, amount string) modelRequest {
	agent := Agent{Name: fmt.Sprint("bot", number), User: personOf("a").Email, Actions: []string{"*"}}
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
	sent := make(chan string, 16)
	ctx = context.WithValue(ctx, actionsWithRules{}, activeCall{c, sent})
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
	case "get":
		snap, err = service.Get(ctx, s.agent, s.ID)
	}
	a.code = CodeOf(err)
	if err != nil && a.code == "" {
		a.code = Code(err.Error())
	} else if err == nil && snap.Request != nil {
		a.state = snap.State
	}
	for len(sent) > 0 {
		a.sent += <-sent + " "
	}
	return a
}
