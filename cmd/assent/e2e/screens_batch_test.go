//go:build outside

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent/assent/actions/connector/stripe/stripetest"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// itemsOnPage returns how many items a page is checked with. A person who looks at it gets the full number.
func itemsOnPage(full int) int {
	if *screenshots == "" {
		return 12
	}
	return full
}

func TestEveryPageOfABatchOfMailsFitsItsScreen(t *testing.T) {
	s, size := Running(t), itemsOnPage(200)
	b, bot := newBrowser(t), s.Agent(BotKey)
	names := []string{"Ada", "Jan van der Berg", "Zoë", "山田 太郎", "<b>O'Neil</b>", "שרה", "Ana\u202e"}
	batch := PrepareBatch(bot, "send_email", size, func(n int) string {
		name, more := names[n%6], ""
		switch n {
		case 9:
			name = names[6]
		case 11:
			more = `, "cc": ["accounts.payable.department@a-rather-long-company-name.example.com"]`
		}
		text := fmt.Sprintf("Dear %s,\n\nyour plan renews on 1 March, at %d.50 EUR a month. You need do nothing. If you would rather leave, reply to this mail.\n\nThe team", name, n)
		return fmt.Sprintf(`{"to": ["customer%d@example.com"], "subject": "Your renewal", "text": %q%s}`, n, text, more)
	})
	b.useSession(s.Person(Lee))
	b.open(s.URL)
	b.look("batch-inbox")
	b.open(batch.ApprovalURL)
	b.enterSendsNothing()
	b.click("Select all")
	b.do(chromedp.Click(chromedp.CSS(`[name=pick][value="2"]`)), chromedp.Click(chromedp.CSS(".sentence summary")))

	b.sees("Destination: ")
	b.look("batch-mails")

	ConfirmInAdvance(bot, batch)
	b.sees("It runs at once when you approve")
	b.secondClick("[value=approve]")
	b.press(fmt.Sprintf("Approve %d, deny 2", size-2))
	b.sees("Every approved request has happened")
	b.look("batch-mails-done")
	b.back()
	b.sees(fmt.Sprintf("You approved %d and denied 2", size-2))
	Equal(t, "mails", len(s.Mails()), size-2)
}

func TestEveryPageOfAWideBatchKeepsItsIDsWhole(t *testing.T) {
	s := Running(t)
	b, bot := newBrowser(t), s.Agent(BotKey)
	b.useSession(s.Person(Lee))
	// With few ids the columns fit, unless the long text takes their room. With more they cannot.
	for _, ids := range []int{2, 6} {
		b.open(PrepareBatch(bot, "call_shop", 4, func(n int) string {
			fields := fmt.Sprintf(`"email": "customer%d@example.com", "qty": %[1]d, "sku": "S%[1]d", "why": %q`, n, strings.Repeat(fmt.Sprint("late", n, " "), 15))
			all := []string{fields}
			for i := range ids {
				all = append(all, fmt.Sprintf(`"id%d": "cus_RmT8kq%08d"`, i, n))
			}
			return `{"method": "POST", "path": "/refunds", "json": {` + strings.Join(all, ", ") + `}}`
		}).ApprovalURL)
		b.look(fmt.Sprint("batch-with-ids-", ids))
		Equal(t, "words broken on a desktop", b.script(fmt.Sprintf(brokenWords, ".cell, .cell *")), "")
	}
}

func TestEveryPageOfABatchOfRefundsFitsItsScreenAndNeedsNoScript(t *testing.T) {
	s, stripe, mail := InstallRefunds(t)
	size := itemsOnPage(100)
	stripe.Change(func(a *stripetest.Account) {
		for n := 1; n <= size; n++ {
			p, charge := *a.Payments[0], *a.Payments[0].Charge
			charge.Captured += int64(n) * 3_10
			p.ID, p.Charge = fmt.Sprintf("pi_3QxA7bK2eZvKYlo2C1%06d", n), &charge
			p.Customer = &stripetest.Customer{ID: fmt.Sprintf("cus_RmT8kq%08d", n), Name: fmt.Sprint("Zoë Müller-", n), Email: fmt.Sprintf("zoe%d@example.com", n)}
			a.Payments = append(a.Payments, &p)
		}
	})
	s.Edit("\nactions:\n", fmt.Sprintf("\nbudgets:\n  refunds: {actions: [refund_payment], sum: args.amount, per: 24h, max: '%d.00', over: {delay: 1h}}\nactions:\n", 13*(size-1))).Start()
	b, bot := newBrowser(t), s.Agent(BotKey)
	batch := PrepareBatch(bot, "refund_payment", size, func(n int) string {
		return fmt.Sprintf(`{"payment": "pi_3QxA7bK2eZvKYlo2C1%06d", "amount": "%d.00", "email": "zoe%[1]d@example.com"}`, n, 12+n%3)
	})
	b.useSession(s.Person(Ana))
	b.open(batch.ApprovalURL)
	b.look("batch-refunds")

	b.allowScripts(false)
	b.open(batch.ApprovalURL + "?select=all")
	b.do(chromedp.Click(chromedp.CSS("[name=pick]")))
	b.press("Approve selected, deny the rest")
	b.allowScripts(true)
	b.do(chromedp.Reload())
	mail.Full.Store(true)
	<-ConfirmInBackground(bot, batch)
	b.sees("Assent starts no more")
	b.look("batch-refunds-paused")
	for name, path := range map[string]string{"batch-inbox-approved": "/", "batch-decided": "/decided", "budgets": "/admin"} {
		b.open(s.URL + path)
		b.look(name)
	}
}
