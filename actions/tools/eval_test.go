//go:build eval

package tools_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/assent/assent/actions/connector/stripe/stripetest"
	"github.com/assent/assent/actions/tools"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// task is something that a user asks of the scripted agent, and how the world responds.
type task struct {
	name string
	// word is in the name of the tool to start with.
	word, arguments string
	config          string
	before          func(*evalRun)
	// user is what the user does each time that the agent shows them a link.
	user []func(*evalRun, string)
	// later is what happens after the agent's turn. It gets the agent's last reply, and returns the task's.
	later func(*evalRun, envelope) envelope

	status, says string
	effects      effects
	// calls and bytes are the budget: today's calls, and about 5% over today's bytes.
	calls, bytes int
}

// effects are counted where they arrive.
type effects struct{ mails, charges, deletions, posts int }

type evalRun struct {
	*Server
	stripe *stripetest.Server
	agent  *scriptedAgent
	person Person
}

func approves(s *evalRun, link string) {
	s.person.Approve(Reply{Reply: tools.Reply{ApprovalURL: link}})
}
func ignores(*evalRun, string) {}

func does(steps ...func(*evalRun, string)) []func(*evalRun, string) { return steps }

func doesNotWait(s *evalRun) { s.agent.standing = map[string]any{"wait_seconds": 0} }

// approvesWithNoAgent approves once the agent has gone. A new connection then follows the last reply to the result.
func approvesWithNoAgent(s *evalRun, last envelope) envelope {
	Contains(s.T, last.Error.NextStep, "You may end your turn.")
	Check(s.T, s.agent.session.Close())
	approves(s, last.ApprovalURL)
	Eventually(s.T, "the mail arrives", func() bool { return len(s.Mails()) == 1 })
	s.agent.session = newScriptedAgent(s.Server).session
	return s.agent.call(last.NextActions[0])
}

const question, answer = "Which ticket is this for?", "It is for ticket 4711."

func asks(s *evalRun, link string) {
	s.person.Open(link).Press("Ask", "reason", question).Is(http.StatusOK)
	s.agent.ask = func(warnings string) string {
		Contains(s.T, warnings, question)
		return answer
	}
}

func approvesIfAnswered(s *evalRun, link string) {
	s.person.Open(link).Is(http.StatusOK, answer).Press("Approve").Is(http.StatusOK)
}

const (
	aDeletion = `{"paths": ["report.txt"]}`

	chargeLimit = `  charge:
    uses: billing.charge
    rules:
      - if: double(args.amount) > 500.0
        refuse: "You asked for ${{ args.amount }}, which is more than a deposit may be."
        next_step: Charge 500.00 as the deposit.
`
)

var tasks = []task{
	{
		name: "Send an email", word: "email", arguments: AMail, user: does(approves),
		status: "succeeded", effects: effects{mails: 1}, calls: 2, bytes: 960,
	},
	{
		name: "Charge a card", word: "charge", arguments: ACharge, user: does(approves),
		status: "succeeded", says: "pi_1", effects: effects{charges: 1}, calls: 2, bytes: 890,
	},
	{
		name: "Delete a file", word: "delete", arguments: aDeletion, user: does(approves),
		status: "succeeded", effects: effects{deletions: 1}, calls: 2, bytes: 830,
	},
	{
		name: "The approver is slow", word: "email", arguments: AMail, before: doesNotWait, user: does(ignores, approves),
		status: "succeeded", effects: effects{mails: 1}, calls: 3, bytes: 2040,
	},
	{
		name: "Nobody answers", word: "email", arguments: AMail, before: doesNotWait,
		status: "pending", says: "it has not happened yet", calls: 5, bytes: 4750,
	},
	{
		name: "Approved after the agent left", word: "email", arguments: AMail, before: doesNotWait, later: approvesWithNoAgent,
		status: "succeeded", says: `"replayed":true`, effects: effects{mails: 1}, calls: 6, bytes: 5180,
	},
	{
		name: "A question, answered", word: "email", arguments: AMail, user: does(asks, ignores, approvesIfAnswered),
		status: "succeeded", effects: effects{mails: 1}, calls: 4, bytes: 3130,
	},
	{
		name: "A denial", word: "charge", arguments: ACharge,
		user: does(func(s *evalRun, link string) {
			s.person.Open(link).Press("Deny", "reason", "She has paid already.").Is(http.StatusOK)
		}),
		status: "denied", says: "She has paid already.", calls: 2, bytes: 1070,
	},
	{
		name: "A refusal by rule, corrected", word: "charge", arguments: strings.Replace(ACharge, "42.00", "720.00", 1), user: does(approves),
		status: "succeeded", says: "500.00 EUR", effects: effects{charges: 1}, calls: 3, bytes: 1140,
	},
	{
		name: "A wrong argument, corrected", word: "email", arguments: strings.Replace(AMail, "{", `{"priority": "high", `, 1), user: does(approves),
		status: "succeeded", effects: effects{mails: 1}, calls: 3, bytes: 1360,
	},
	{
		name: "Both replies are lost", word: "charge", arguments: ACharge,
		before: func(s *evalRun) { s.agent.line.loseNext.Store(true) },
		user: does(func(s *evalRun, link string) {
			approves(s, link)
			s.agent.line.loseNext.Store(true)
		}),
		status: "succeeded", says: `"replayed":true`, effects: effects{charges: 1}, calls: 4, bytes: 1020,
	},
	{
		name: "An expiry", word: "email", arguments: AMail, config: "expiry: {decide: 1s}\n",
		status: "expired", says: "Nothing happened.", calls: 2, bytes: 920,
	},
	{
		name: "The file changes after approval", word: "delete", arguments: aDeletion,
		user: does(func(s *evalRun, link string) {
			approves(s, link)
			s.Write("workspace/report.txt", "the final version")
		}),
		status: "stale", says: "report.txt", calls: 2, bytes: 1050,
	},
	{
		name: "The provider is down", word: "charge", arguments: ACharge,
		user: does(func(s *evalRun, link string) {
			approves(s, link)
			s.stripe.Change(func(a *stripetest.Account) { a.Unreadable = true })
		}),
		status: "error", says: "tell the user", calls: 4, bytes: 1420,
	},
	{
		name: "An unknown outcome", word: "shop", arguments: PostTo("/break"), user: does(approves),
		status: "unknown", says: "Stop.", effects: effects{posts: 1}, calls: 2, bytes: 1260,
	},
	{
		// Digits alone could also be part of another request's random id.
		name: "Find an old request's result", word: "list", arguments: `{"text": "invoice customer00150"}`,
		status: "succeeded", says: "message_id", calls: 2, bytes: 920,
	},
}

// TestEval gives each task a server of its own, on a copy of one well-filled store.
func TestEval(t *testing.T) {
	store, rows := seedStore(Install(t)), make([]string, len(tasks))
	for i, task := range tasks {
		rows[i] = task.name + "\tfailed\t\t\t"
		t.Run(task.name, func(t *testing.T) {
			agent, got := task.run(t, store)
			rows[i] = fmt.Sprintf("%s\t%s\t%d\t%d of %d\t%d of %d",
				task.name, task.status, got.mails+got.charges+got.deletions+got.posts, agent.calls, task.calls, agent.bytes, task.bytes)
			if agent.calls > task.calls || agent.bytes > task.bytes {
				t.Errorf("over budget: %d calls of %d, and %d bytes of %d", agent.calls, task.calls, agent.bytes, task.bytes)
			}
		})
	}
	t.Cleanup(func() {
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintf(table, "Task\tEnds as\tEffects\tCalls\tReply bytes\n%s\n", strings.Join(rows, "\n"))
		Check(t, table.Flush())
	})
}

func (task task) run(t *testing.T, store fs.FS) (*scriptedAgent, effects) {
	s := new(evalRun)
	s.Server, s.stripe = InstallCharges(t)
	s.Edit("  charge: {uses: billing.charge}\n", chargeLimit).Edit("people:\n", task.config+"people:\n")
	Check(t, os.CopyFS(filepath.Join(s.Dir, "assent-data"), store))
	s.agent, s.person = newScriptedAgent(s.Start()), s.Person(Ana)
	s.agent.show = func(link string) {
		if len(task.user) > 0 {
			task.user[0](s, link)
			task.user = task.user[1:]
		}
	}
	if task.before != nil {
		task.before(s)
	}

	last := s.agent.do(task.word, task.arguments)
	if task.later != nil {
		last = task.later(s, last)
	}
	Equal(t, "status", last.Status, task.status)
	Contains(t, last.text, task.says)
	got := effects{mails: len(s.Mails()), charges: strings.Count(s.stripe.Effects(), "charge"), posts: s.Shop.Count()}
	if s.Read("workspace/report.txt") == "" {
		got.deletions++
	}
	Equal(t, "mails, charges, deletions and posts", got, task.effects)
	return s.agent, got
}
