package approval

import (
	"maps"
	"slices"
	"time"

	"github.com/cockroachdb/apd/v3"
)

// holding is a share that counts now.
type holding struct {
	amount *apd.Decimal
	// pending is set if its request has not started.
	pending bool
	// until is when it comes free. It is zero until its request has an outcome.
	until time.Time
}

// account adds up the holdings of a budget, or of one value of its By.
type account struct {
	budget    Budget
	max, used apd.Decimal
	// byOrigin has the holdings of each request and its follow-ups. Only the largest of those counts.
	byOrigin map[string][]holding
	// unsaved is set once it counts a share of the transaction's own, which is that of a batch's earlier item.
	unsaved bool
	// figures is what use has worked out since the last add, or nil.
	figures *BudgetUse
}

func newAccount(b Budget) *account {
	a := &account{budget: b, byOrigin: map[string][]holding{}}
	_, _, _ = a.max.SetString(b.Max) // which the config has checked
	a.used.Set(a.zero())
	return a
}

// zero returns 0 with the places of the budget's Max, so that sums have them too.
func (a *account) zero() *apd.Decimal { return apd.New(0, min(a.max.Exponent, 0)) }

// add counts a holding.
func (a *account) add(origin string, h holding) {
	a.used.Set(plus(&a.used, a.growth(origin, h.amount)))
	a.byOrigin[origin] = append(a.byOrigin[origin], h)
	a.figures = nil
}

// growth returns how much more would be used if the origin held that amount.
func (a *account) growth(origin string, amount *apd.Decimal) *apd.Decimal {
	return a.above(amount, a.largest(a.byOrigin[origin], func(holding) bool { return true }))
}

// usedWith returns how much would be used if the origin's request that has yet to start held that amount.
func (a *account) usedWith(origin string, amount *apd.Decimal) *apd.Decimal {
	held := a.largest(a.byOrigin[origin], func(holding) bool { return true })
	started := a.largest(a.byOrigin[origin], func(h holding) bool { return !h.pending })
	return plus(a.above(&a.used, held), plus(started, a.above(amount, started)))
}

// largest returns the largest amount of the holdings that pass the test, or zero.
func (a *account) largest(holdings []holding, test func(holding) bool) *apd.Decimal {
	largest := a.zero()
	for _, h := range holdings {
		if test(h) && h.amount.Cmp(largest) > 0 {
			largest = h.amount
		}
	}
	return largest
}

// sum returns how much would be used if only the holdings that pass the test were left.
func (a *account) sum(test func(holding) bool) *apd.Decimal {
	total := a.zero()
	for _, holdings := range a.byOrigin {
		total = plus(total, a.largest(holdings, test))
	}
	return total
}

// usedAt returns how much will be used at a later time, if no request is made or ends until then.
func (a *account) usedAt(t time.Time) *apd.Decimal {
	return a.sum(func(h holding) bool { return h.until.IsZero() || h.until.After(t) })
}

// firstTimeWhen returns the first whole second at which the amount used passes the test, or a zero time.
func (a *account) firstTimeWhen(test func(used *apd.Decimal) bool) time.Time {
	seconds := map[time.Time]bool{}
	for _, holdings := range a.byOrigin {
		for _, h := range holdings {
			if !h.until.IsZero() {
				seconds[h.until.Add(time.Second-1).Truncate(time.Second)] = true
			}
		}
	}
	times := slices.SortedFunc(maps.Keys(seconds), time.Time.Compare)
	i, _ := slices.BinarySearchFunc(times, 0, func(t time.Time, _ int) int {
		if test(a.usedAt(t)) {
			return 1
		}
		return -1
	})
	if i == len(times) {
		return time.Time{}
	}
	return times[i]
}

// use returns the account's figures.
func (a *account) use() BudgetUse {
	if a.figures != nil {
		return *a.figures
	}
	started := a.sum(func(h holding) bool { return !h.pending })
	use := BudgetUse{
		Budget: a.budget, Used: a.used.Text('f'), Pending: a.above(&a.used, started).Text('f'), Left: a.above(&a.max, &a.used).Text('f'),
		FreesAt: a.firstTimeWhen(func(used *apd.Decimal) bool { return used.Cmp(&a.used) < 0 }),
	}
	if !use.FreesAt.IsZero() {
		use.Frees = a.above(&a.used, a.usedAt(use.FreesAt)).Text('f')
	}
	a.figures = &use
	return use
}

// above returns by how much x exceeds y, or zero.
func (a *account) above(x, y *apd.Decimal) *apd.Decimal {
	if x.Cmp(y) <= 0 {
		return a.zero()
	}
	return plus(a.zero(), plus(x, new(apd.Decimal).Neg(y)))
}

// plus adds exactly. It cannot fail, since amounts have few digits.
func plus(x, y *apd.Decimal) *apd.Decimal {
	sum := new(apd.Decimal)
	_, _ = apd.BaseContext.Add(sum, x, y)
	return sum
}
