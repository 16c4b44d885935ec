package approval_test

import (
	"slices"
	"strings"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// This file states what a request may do, a second time and with none of the product's code.
// model_calls_test.go makes the same calls on a Service. The property and linearizability tests compare the two.

// A person is one letter: ana asks and is the admin, she, lee and kim are in finance, joe is in legal, and raj audits.
const everybody = "lkjar"

// An amount is the first of a request's two steps, and decides who has to approve it.
var amounts = []string{"small", "large", "huge"}

// The model's times are short, since the server looks at a stop once a second.
const secondsToDecide, secondsToConfirm, secondsOfDelay = 60, 20, 5

// call is one thing that can happen to a request. The verb "stand" stores a confirm, and "server" is the server's own claim.
type call struct {
	verb string
	who  string
	// shown is the amount that the person saw, and amount the one that they edit it to.
	shown, amount string
	// yes is the new position of the stop switch, or that a step in doubt happened.
	yes     bool
	seconds int
	// failure is what a run meets: the world has "moved", the plan was "altered", or step is "refused" or "lost".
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
	state                State
	amount               string
	voters, denier, away string
	secondsLeft, done    int
	// dueIn is what is left of an approved request's delay.
	dueIn                 int
	delayed, stands       bool
	edits                 int
	lastEdit              call
	held, erased, restore bool
}

func newModel(amount string, delayed bool) model {
	return model{state: Pending, amount: amount, delayed: delayed, secondsLeft: secondsToDecide}
}

func (m model) due() bool { return m.state == Approved && m.dueIn == 0 }

// serverMayStart is the only case in which a step may begin that no call has started.
func (m model) serverMayStart() bool { return m.due() && m.stands && !m.held }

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
		if m.due() && m.held {
			return m, answer{code: CodeUnavailable}
		}
		if m.due() {
			a.sent = m.run(c)
		}
		a.state = m.state
	case "stand":
		m.stands = m.stands || waiting
	case "server":
		if m.serverMayStart() {
			a.sent = m.run(c)
		}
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
			m.state, m.secondsLeft = Pending, secondsToDecide
		}
	case "wait":
		m.secondsLeft, m.dueIn = m.secondsLeft-c.seconds, max(m.dueIn-c.seconds, 0)
		if waiting && m.secondsLeft <= 0 {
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
				m.setApproved()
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
			m.amount, m.voters, m.secondsLeft, m.edits = c.amount, "", secondsToDecide, m.edits+1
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

func (m *model) setApproved() {
	if m.delayed {
		m.dueIn = secondsOfDelay
	}
	m.state, m.secondsLeft = Approved, m.dueIn+secondsToConfirm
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
