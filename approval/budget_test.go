package approval_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

var dailyBudget = Budget{Name: "refunds", Max: "10.00", Per: 24 * time.Hour}

func (h *harness) budgetUse() BudgetUse {
	h.t.Helper()
	status, err := h.ledger().BudgetUse(h.t.Context(), h.budgets)
	h.must(err)
	return status[0]
}

// refusalOf returns the message and the next step with which a prepare is refused.
func (h *harness) refusalOf(arguments string) string {
	h.t.Helper()
	_, err := h.Prepare(h.t.Context(), bot, "do", []byte(arguments))
	h.equal("code", CodeOf(err), CodeRefused)
	e, _ := errors.AsType[*Error](err)
	return e.Message + " " + e.NextStep
}

func TestARefusalSaysWhatIsLeftWhatIsPendingAndWhenMoreFreesUp(t *testing.T) {
	scenario(t, func(h *harness) {
		h.budgets = []Budget{dailyBudget}
		h.run("pay:1.10:")
		time.Sleep(time.Hour)
		h.run("pay:4.99:")
		h.prepare("pay:3:")
		h.equal("the refusal", h.refusalOf("pay:2.5:"), "The budget refunds allows 10.00 within 1 day. This needs 2.50, and 0.91 is left. "+
			"Of the 9.09 in use, 3.00 is only pending, and comes back if it does not run. 1.10 frees up at 2000-01-02T00:00:01Z. "+
			"Tell the user. Do not split it, or ask through another action. It can fit from 2000-01-02T01:00:01Z on.")
		h.contains(h.refusalOf("pay:10.01:"), "It would never fit.")
		h.prepare("pay:0.91:")
		h.equal("left", h.budgetUse().Left, "0.00")
	})
}

func TestAFollowUpCountsOnceAndForAWholePeriodAfterItRan(t *testing.T) {
	scenario(t, func(h *harness) {
		h.budgets = []Budget{dailyBudget}
		h.failStep("pay:8:", Errorf(CodeFailed, "Refused."))
		h.equal("state", h.run("note pay:8:").State, Partial)
		time.Sleep(20 * time.Hour)
		h.onStep = nil
		followUp := h.prepare("note pay:8:")
		h.equal("used", h.budgetUse().Used, "8.00")
		h.equal("pending", h.budgetUse().Pending, "0.00")
		h.confirm(h.approve(followUp))
		time.Sleep(23 * time.Hour)
		h.equal("used after the first part's period", h.budgetUse().Used, "8.00")
		time.Sleep(time.Hour + time.Second)
		h.equal("used after the follow-up's", h.budgetUse().Used, "0.00")
	})
}

func TestARepeatCountsAgainAndARetryDoesNot(t *testing.T) {
	scenario(t, func(h *harness) {
		h.budgets = []Budget{dailyBudget}
		first := h.run("pay:4:")
		h.prepare("pay:4:")
		second := h.run("pay:4:#" + first.ID)
		h.equal("used", h.budgetUse().Used, "8.00")
		h.contains(h.refusalOf("pay:4:#"+second.ID), "2.00 is left")
		_, err := h.CheckPermission(h.t.Context(), bot, "do", []byte("pay:4:"))
		h.equal("the permission for a retry", err, nil)
	})
}

func TestTakingByOutOfTheConfigRefillsNothing(t *testing.T) {
	scenario(t, func(h *harness) {
		h.budgets = []Budget{dailyBudget}
		h.budgets[0].By = "args.customer"
		h.run("pay:6:ann")
		h.run("pay:7:bob")
		h.equal("the fullest of two", fmt.Sprint(h.budgetUse().Used, " ", h.budgetUse().Values), "7.00 2")
		h.budgets[0].By = ""
		h.contains(h.refusalOf("pay:1:"), "Of the 13.00 in use")
	})
}

// payment is a request in the model of a budget. Amounts are in cents.
type payment struct {
	Snapshot
	cents   int
	key     string
	state   State
	started time.Time
	expires time.Time
}

// budgetModel adds up a budget from what the test did, without reading the store.
type budgetModel struct {
	*harness
	payments []*payment
}

func (m *budgetModel) used(key string) (cents int) {
	for _, p := range m.payments {
		recent := p.state == Succeeded && m.now().Sub(p.started) < dailyBudget.Per
		if p.key == key && (recent || p.state == Unknown || p.state == Pending && m.now().Before(p.expires)) {
			cents += p.cents
		}
	}
	return cents
}

// draw returns new payments with their arguments, and whether they all fit.
func (m *budgetModel) draw(t *rapid.T, n int) (all []*payment, arguments []string, fit bool) {
	added := map[string]int{}
	fit = true
	for range n {
		p := &payment{cents: rapid.IntRange(1, 600).Draw(t, "cents"), key: rapid.SampledFrom([]string{"ann", "bob"}).Draw(t, "key")}
		p.state, p.expires = Pending, m.now().Add(24*time.Hour)
		added[p.key] += p.cents
		fit = fit && m.used(p.key)+added[p.key] <= 1000
		arguments = append(arguments, fmt.Sprintf("pay:%d.%02d:%s:%d", p.cents/100, p.cents%100, p.key, len(m.payments)+len(all)))
		all = append(all, p)
	}
	return all, arguments, fit
}

// pick returns a payment in one of the states, or skips the step.
func (m *budgetModel) pick(t *rapid.T, states ...State) *payment {
	candidates := slices.DeleteFunc(slices.Clone(m.payments), func(p *payment) bool {
		return !slices.Contains(states, p.state) || p.state == Pending && !m.now().Before(p.expires)
	})
	if len(candidates) == 0 {
		t.Skip()
	}
	return candidates[rapid.IntRange(0, len(candidates)-1).Draw(t, "which")]
}

func TestABudgetsSumFollowsTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		h := newHarness(t)
		h.budgets = []Budget{dailyBudget}
		h.budgets[0].By = "args.customer"
		m, ctx := &budgetModel{harness: h}, h.t.Context()
		t.Repeat(map[string]func(*rapid.T){
			"prepare": func(t *rapid.T) {
				all, arguments, fit := m.draw(t, 1)
				s, err := h.Prepare(ctx, bot, "do", []byte(arguments[0]))
				h.equal(fmt.Sprint("stored, with the error ", err), err == nil, fit)
				if fit {
					all[0].Snapshot = s
					m.payments = append(m.payments, all[0])
				}
			},
			"batch": func(t *rapid.T) {
				all, arguments, fit := m.draw(t, 3)
				b, err := h.tryBatch(arguments...)
				h.equal(fmt.Sprint("stored, with the error ", err), err == nil, fit)
				for i, item := range b.Items {
					own, err := h.Get(ctx, bot, item.ID)
					h.must(err)
					all[i].Snapshot = own
					m.payments = append(m.payments, all[i])
				}
			},
			"run": func(t *rapid.T) {
				p := m.pick(t, Pending)
				p.state, p.started = rapid.SampledFrom([]State{Succeeded, Succeeded, Failed, Unknown}).Draw(t, "outcome"), m.now()
				h.failStep(p.Steps[0].Name, map[State]error{Failed: Errorf(CodeFailed, "Refused."), Unknown: errors.New("no reply")}[p.state])
				h.equal("state", h.confirm(h.approve(p.Snapshot)).State, p.state)
			},
			"deny": func(t *rapid.T) {
				p := m.pick(t, Pending)
				p.state = Denied
				h.must(h.Deny(ctx, ana, p.ID, "", ""))
			},
			"settle": func(t *rapid.T) {
				p := m.pick(t, Unknown)
				p.state = rapid.SampledFrom([]State{Succeeded, Failed}).Draw(t, "outcome")
				h.must(h.Settle(ctx, ana, p.ID, 0, p.state == Succeeded, "I looked."))
			},
			"erase":   func(t *rapid.T) { h.must(h.Erase(ctx, ana, m.pick(t, Succeeded, Failed).Seq(), "")) },
			"restart": func(*rapid.T) { h.restart() },
			// No sum of these comes within minutes of the period's end.
			"wait": func(t *rapid.T) { h.moveClock(time.Duration(rapid.IntRange(1, 3).Draw(t, "periods")) * 7 * time.Hour) },
			"": func(*rapid.T) {
				for _, key := range []string{"ann", "bob"} {
					p, err := h.CheckPermission(ctx, bot, "do", []byte("pay:0:"+key))
					h.must(err)
					h.equal("used by "+key, p.Budgets[0].Used, fmt.Sprintf("%d.%02d", m.used(key)/100, m.used(key)%100))
				}
			},
		})
	})
}
