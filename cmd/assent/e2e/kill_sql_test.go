package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

const insertPayment = "insert into payments values ($1)"

// sqlKills is a server that guards a table of payments, and is killed while it inserts one.
type sqlKills struct {
	*Server
	exec     ExecSQL
	approver Person
	payments int
}

func newSQLKills(s *Server, connector string, exec ExecSQL) *sqlKills {
	exec("create table payments (number integer)")
	s.Edit("connectors:\n", "connectors:\n  db: {type: sql, free_form: true, "+connector+"}\n").Start()
	return &sqlKills{Server: s, exec: exec, approver: s.Person(Ana)}
}

// payAndKill confirms a payment whose number is $1, kills the server when moment returns, and starts it again.
// The request has to end by itself, and as the data has it. It returns the status if Assent had to find that out, or else "".
func (k *sqlKills) payAndKill(sql string, moment func(Agent, Reply), afterRestart func()) string {
	k.payments++
	bot := k.Agent(BotKey)
	r := bot.Prepare("db_execute", fmt.Sprintf(`{"sql": %q, "params": [%d]}`, sql, k.payments))
	k.approver.Approve(r)
	broken := ConfirmInBackground(bot, r)
	moment(bot, r)
	k.Kill()
	<-broken

	bot = k.Start().Agent(BotKey)
	afterRestart()
	var status string
	Eventually(k.T, "the request ends", func() bool {
		status = bot.Confirm(r).Status
		return status == "succeeded" || status == "failed"
	})
	Equal(k.T, "rows after it "+status, k.paid(), status == "succeeded")
	if !strings.Contains(bot.Call("get_request", fmt.Sprintf(`{"request_id": %q, "detail": "full"}`, r.RequestID)).Text, `"reconciled"`) {
		return ""
	}
	return status
}

// paid reports whether the last payment is in the table. It must not be there twice.
func (k *sqlKills) paid() bool {
	count := k.exec(fmt.Sprint("select count(*) from payments where number = ", k.payments))
	AtMost(k.T, "copies of the payment", count, "1")
	return count == "1"
}

// untilFound repeats a kill that can miss its moment, until Assent has had to find out that status.
func (k *sqlKills) untilFound(status string, kill func() string) {
	for range 50 {
		if kill() == status {
			return
		}
	}
	k.T.Fatalf("no kill left a request that turned out to have %s", status)
}

func TestKillAroundAnSQLiteCommitEndsWithNoPerson(t *testing.T) {
	s := Install(t)
	path := filepath.Join(s.Dir, "shop.db")
	k := newSQLKills(s, "file: shop.db", OpenSQLite(t, path))
	nothing := func() {}

	const slowly = "with recursive n(i) as (select 300000 union all select i - 1 from n where i > 0) insert into payments select $1 from n where i = 0"
	k.untilFound("failed", func() string { // before the commit
		return k.payAndKill(slowly, func(bot Agent, r Reply) {
			Eventually(t, "it starts", func() bool {
				return bot.Call("get_request", fmt.Sprintf(`{"request_id": %q}`, r.RequestID)).Status != "approved"
			})
		}, nothing)
	})

	// A reader holds up the commit, which meanwhile keeps new readers out.
	other, err := sqlite3.Open(path)
	Check(t, err)
	defer other.Close()
	k.exec("begin; select count(*) from payments")
	during := k.payAndKill(insertPayment, func(Agent, Reply) {
		Eventually(t, "the commit begins", func() bool { return errors.Is(other.Exec("select count(*) from payments"), sqlite3.BUSY) })
	}, func() { k.exec("rollback") })
	Equal(t, "after a kill during the commit", during, "failed")

	k.exec("pragma journal_mode = wal")       // so that watching holds up no commit
	k.untilFound("succeeded", func() string { // after the commit
		return k.payAndKill(insertPayment, func(Agent, Reply) {
			for began := time.Now(); !k.paid() && time.Since(began) < time.Minute; {
				runtime.Gosched()
			}
		}, nothing)
	})
}
