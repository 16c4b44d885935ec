package web

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/internal/jsonview"
)

// reviewGroup is some rows. Those of one table have the same action, and there is at least one.
type reviewGroup []reviewRow

// countRoutine returns how many rows Select all includes.
func (g reviewGroup) countRoutine() (n int) {
	for _, row := range g {
		if row.isRoutine() {
			n++
		}
	}
	return n
}

// firstDeadline returns when the first of the requests expires.
func (g reviewGroup) firstDeadline() time.Time {
	return slices.MinFunc(g, func(x, y reviewRow) int { return x.Deadline.Compare(y.Deadline) }).Deadline
}

// table returns the rows' arguments, with a column for each argument that any of them has.
func (g reviewGroup) table() jsonview.Table {
	var rows []jsonview.Value
	for _, row := range g {
		rows = append(rows, jsonview.Value{Fields: row.arguments})
	}
	return jsonview.Tabulate(rows)
}

// hasOneAsker reports whether the same agent asks for all of the requests, for the same user.
func (g reviewGroup) hasOneAsker() bool {
	return !slices.ContainsFunc(g, func(row reviewRow) bool { return row.Agent != g[0].Agent || row.User != g[0].User })
}

// hasOneEffect reports whether approving does the same for all of the requests.
func (g reviewGroup) hasOneEffect() bool {
	return !slices.ContainsFunc(g, func(row reviewRow) bool { return row.effect != g[0].effect })
}

// total adds up the rows' amounts, in each currency. It returns "" unless every row has the same kind of amount.
func (g reviewGroup) total() string {
	var currencies []string
	sums := map[string]*apd.Decimal{}
	for _, row := range g {
		a := row.amount
		if a.value == nil || a.label != g[0].amount.label || len(g) == 1 {
			return ""
		}
		if sums[a.currency] == nil {
			currencies, sums[a.currency] = append(currencies, a.currency), new(apd.Decimal)
		}
		_, _ = apd.BaseContext.Add(sums[a.currency], sums[a.currency], a.value) // which never rounds
	}
	var totals []string
	for _, currency := range currencies {
		totals = append(totals, strings.TrimSpace(sums[currency].Text('f')+" "+currency))
	}
	return g[0].amount.label + ": " + strings.Join(totals, " and ") + " in all"
}

// amount is the sum of money that a request is about.
type amount struct {
	label, currency string
	// value is nil if the request has no amount, or several.
	value *apd.Decimal
}

var (
	amountKey   = regexp.MustCompile(`(?i)amount|^total`)
	currencyKey = regexp.MustCompile(`(?i)currency|ccy`)
	// plainAmount has no sign, so that a negative amount cannot hide a large one in a total.
	plainAmount   = regexp.MustCompile(`^\d{1,30}(\.\d{1,18})?$`)
	plainCurrency = regexp.MustCompile(`^[A-Za-z]{0,5}$`)
)

// amountOf returns the amount that a request's connector shows or, without one, its argument named for an amount.
func amountOf(d approval.Dossier, arguments jsonview.Value) amount {
	var found []amount
	for i, step := range d.Plan.Steps {
		for _, b := range step.Blocks {
			if b.Kind == approval.MoneyBlock && !d.Steps[i].Inherited {
				number, currency, _ := strings.Cut(b.Text, " ")
				found = append(found, newAmount("Amount", number, currency))
			}
		}
	}
	if found == nil && d.Follows == "" {
		for _, f := range arguments.Fields {
			if amountKey.MatchString(f.Key) {
				found = append(found, newAmount(f.Label, f.Text, currencyOf(arguments)))
			}
		}
	}
	if len(found) != 1 {
		return amount{}
	}
	return found[0]
}

// currencyOf returns the texts of the arguments that are named for a currency. Unless there is at most one,
// and that is a text, the result is no plainCurrency.
func currencyOf(arguments jsonview.Value) string {
	var texts []string
	for _, f := range arguments.Fields {
		switch {
		case !currencyKey.MatchString(f.Key):
		case f.Kind == jsonview.Text:
			texts = append(texts, f.Text)
		default:
			return "?"
		}
	}
	return strings.Join(texts, " ")
}

func newAmount(label, number, currency string) amount {
	if !plainAmount.MatchString(number) || !plainCurrency.MatchString(currency) {
		return amount{}
	}
	value, _, _ := apd.NewFromString(number) // which plainAmount has checked
	return amount{label, strings.ToUpper(currency), value}
}
