package main

import (
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// succeeds runs a command that must exit 0, and returns what it printed.
func (s *server) succeeds(args ...string) string {
	s.t.Helper()
	out, err := s.run(args...)
	if err != nil {
		s.t.Fatal(args, err, out)
	}
	return out
}

func (s *server) fails(args ...string) string {
	s.t.Helper()
	out, err := s.run(args...)
	if err == nil {
		s.t.Fatal(args, "exited 0:", out)
	}
	return out
}

// verified exports the log as log.jsonl, and returns what verify says of it, with single spaces.
func (s *server) verified(flags ...string) string {
	s.t.Helper()
	s.write("log.jsonl", s.succeeds("export"))
	return strings.Join(strings.Fields(s.succeeds(append([]string{"verify", "log.jsonl"}, flags...)...)), " ")
}

// perform takes a request from its prepare to its end.
func perform(bot agent, approver person, action, arguments string) reply {
	bot.t.Helper()
	r := bot.prepare(action, arguments)
	approver.approve(r)
	bot.confirm(r)
	return r
}

func TestAnAuditorChecksTheLogOffline(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(lee)
	r := perform(bot, approver, "call_shop", aRefund)
	s.write("key", s.stranger().open("/checkpoint/key").source)
	s.write("early", s.stranger().open("/checkpoint").source)
	early := s.succeeds("export")
	perform(bot, approver, "send_email", aMail)
	s.write("late", s.stranger().open("/checkpoint").source)
	s.write("receipt", s.person(raj).open(r.URL).follow("Download a receipt").source)

	said := s.verified("--key", "key", "--since", "early")
	contains(t, said, "log.jsonl verifies.", "Requests 2 ", "Steps started 2 ", "Extends the checkpoint")
	lacks(t, said, "unpinned")
	file := s.read("log.jsonl")
	lacks(t, file, r.Token, shopSecret, botKey, password, "argon2")
	s.kill()
	contains(t, s.verified(), "unpinned", strings.TrimSpace(s.read("key")))
	contains(t, s.succeeds("verify", "receipt", "--key", strings.TrimSpace(s.read("key"))), r.ID, "succeeded")

	s.write("changed", strings.Replace(file, "12.50", "92.50", 1))
	contains(t, s.fails("verify", "changed", "--key", "key"), "changed does not verify: entry 4, on line 6: its content was changed")
	s.write("cut", early)
	contains(t, s.fails("verify", "cut", "--key", "key", "--since", "late"), "it was cut off: the older checkpoint counts")
	contains(t, s.fails("verify", "log.jsonl", "--key", ""), "neither a public key")

	// As PowerShell's > writes them.
	for _, name := range []string{"log.jsonl", "key", "early"} {
		text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s.read(name), "\n", "\r\n"))
		check(t, err)
		s.write(name, text)
	}
	s.succeeds("verify", "log.jsonl", "--key", "key", "--since", "early")
}

func TestFiltersLiveInTheAddressAndExportWhatTheyShow(t *testing.T) {
	s := running(t)
	bot, approver, auditor := s.agent(botKey), s.person(lee), s.person(raj)
	sent := perform(bot, approver, "send_email", aMail)
	denied := bot.prepare("call_shop", aRefund)
	approver.open(denied.URL).press("Deny", "reason", "=HYPERLINK(\"http://example.com\");@x\n+1")

	today := time.Now().UTC()
	day := func(after int) string { return today.AddDate(0, 0, after).Format(time.DateOnly) }
	for query, want := range map[string]int{
		"kind=requests": 2, "state=denied": 1, "action=send_email": 1, "agent=other-bot": 0, "user=ANA@example.com": 2, "approver=" + lee: 2,
		"q=Ada@Example.com": 1, "q=" + denied.ID: 1, "from=" + day(-1) + "&to=" + day(1): 2, "to=" + day(-2): 0, "from=" + day(2) + "&tz=Asia/Tokyo&q=nothing": 0,
	} {
		equal(t, query, strings.Count(auditor.open("/log?"+query).is(http.StatusOK).source, `href="/r/`), want)
	}
	for _, query := range []string{"state=done", "from=31.01.2030", "tz=Mars", "tz=Local", "before=x"} {
		auditor.open("/log?"+query).is(http.StatusBadRequest, "damaged")
	}

	rows, err := csv.NewReader(strings.NewReader(auditor.open("/log?state=denied").press("CSV").source)).ReadAll()
	check(t, err)
	equal(t, "rows", len(rows), 2)
	equal(t, "who and why", strings.Join(rows[1][10:12], "|"), lee+`|'=HYPERLINK("http://example.com");'@x +1`)

	var row struct {
		ID      string `json:"request_id"`
		History []struct{ Type, Method string }
	}
	check(t, json.Unmarshal([]byte(auditor.open("/log?kind=requests&q=ada@").press("JSON Lines").source), &row))
	equal(t, "the request and its vote", row.ID+row.History[1].Type+row.History[1].Method, sent.ID+"approved"+"password")
	auditor.open("/log?kind=operations").is(http.StatusOK, raj+" made an export").follow(raj).is(http.StatusOK, "/log?kind=requests&q=ada@ as jsonl")
	auditor.open("/log/overview?days=7").is(http.StatusOK, "2 in all", "Denied 1", "call_shop")
}

func TestAChangeOfConfigIsLoggedWithoutItsSecrets(t *testing.T) {
	s := running(t)
	s.edit("people:", "# A comment changes nothing.\npeople:").restart()
	s.edit("lee@example.com: {roles: [approver]}", "lee@example.com: {roles: [approver, admin]}")
	s.edit("Bearer ${SHOP_TOKEN}", "Bearer typed-into-the-file").restart()
	log := s.succeeds("export")
	equal(t, "entries", strings.Count(log, `"type":"configured"`), 2)
	lacks(t, log, "typed-into-the-file", shopSecret)
	s.person(raj).open("/log/1").is(http.StatusOK, "people."+lee, "{roles: [approver]}", "{roles: [approver, admin]}", "connectors.shop")
}

func TestErasureAndCompactionLeaveNoByteOfTheCustomer(t *testing.T) {
	s := running(t)
	bot, admin := s.agent(botKey), s.person(ana)
	long := strings.Repeat("Dear Lovelace, ", 20_000) // so that later writes do not happen to cover it
	r := bot.prepare("send_email", `{"to": ["lovelace@example.com"], "subject": "Lovelace", "text": "`+long+`", "agent_note": "lovelace asked"}`)
	admin.open(r.URL).press("Approve", "reason", "Lovelace rang")
	bot.confirm(r)
	admin.open(r.URL).press("Erase for good", "reason", "Ticket 7").is(http.StatusOK, "erased", "Ticket 7")
	late := bot.confirm(r)
	equal(t, "a late confirm", [3]any{late.Status, late.Replayed, len(s.mails())}, [3]any{"succeeded", true, 1})
	contains(t, late.text, `"code":"erased"`)
	admin.open("/log?q=lovelace").is(http.StatusOK, "Nothing matches")
	contains(t, s.verified(), "Erased 1 ")
	s.succeeds("backup", "after.db")
	contains(t, s.fails("compact"), "stop it first")

	s.kill()
	contains(t, strings.ToLower(s.read("assent-data/assent.db")), "lovelace")
	s.succeeds("compact")
	for _, text := range []string{s.read("assent-data/assent.db"), s.read("after.db"), s.read("log.jsonl"), late.text, s.log.String()} {
		equal(t, "traces", strings.Count(strings.ToLower(text), "lovelace"), 0)
	}
	equal(t, "afterwards", s.start().agent(botKey).confirm(r).text, late.text)
}

func TestATokenThatWasUsedAfterABackupDoesNotRunAgain(t *testing.T) {
	s := running(t)
	bot, approver := s.agent(botKey), s.person(lee)
	before := perform(bot, approver, "call_shop", post("/before"))
	approved, pending := bot.prepare("call_shop", post("/approved")), bot.prepare("call_shop", post("/pending"))
	approver.approve(approved)
	s.write("key", approver.open("/checkpoint/key").source)
	s.write("early", approver.open("/checkpoint").source)
	s.succeeds("backup", "backup.db")
	contains(t, s.fails("backup", "backup.db"), "exists already")
	approver.approve(pending)
	bot.confirm(approved)
	bot.confirm(pending)
	s.write("late", approver.open("/checkpoint").source)
	contains(t, s.fails("restore", "backup.db"), "stop it first")

	s.kill()
	check(t, os.RemoveAll(filepath.Join(s.dir, "assent-data")))
	s.write("assent-data/assent.db", s.read("backup.db"))
	contains(t, s.fails("serve"), "assent restore")
	contains(t, s.succeeds("restore", "backup.db"), "may have run since the backup: 2.")

	bot = s.start().agent(botKey)
	for _, r := range []reply{approved, pending} {
		equal(t, "the token", bot.confirm(r).Error.Code, "outcome_unknown")
	}
	equal(t, "the same prepare", bot.call("prepare_call_shop", post("/approved")).ID, approved.ID)
	equal(t, "what had finished", bot.confirm(before).Status, "succeeded")
	equal(t, "calls", s.shop.count(), 3)
	equal(t, "an old session leads to", approver.open("/").url.Path, "/login")
	s.person(raj).open("/log?kind=operations").is(http.StatusOK, "restored")
	s.verified("--key", "key", "--since", "early")
	contains(t, s.fails("verify", "log.jsonl", "--key", "key", "--since", "late"), "lost to a restore")
}

func TestADamagedBackupChangesNothing(t *testing.T) {
	s := running(t)
	r := perform(s.agent(botKey), s.person(lee), "call_shop", aRefund)
	s.succeeds("backup", "backup.db")
	s.kill()
	whole := s.read("backup.db")
	bare := whole[:len(whole)-sha256.Size] // as a raw copy is
	for _, damaged := range []string{
		strings.ReplaceAll(whole, `"state":"succeeded","votes"`, `"state":"approved" ,"votes"`), whole[:len(whole)/4], whole[:100], "not a store", "",
		strings.ReplaceAll(bare, "12.50", "92.50"), bare[:2*os.Getpagesize()] + strings.Repeat("\x00", len(bare)),
	} {
		s.write("damaged.db", damaged)
		out := s.fails("restore", "damaged.db")
		contains(t, out, "damaged.db")
		lacks(t, out, "goroutine")
	}
	equal(t, "the request", s.start().agent(botKey).confirm(r).Status, "succeeded")
}

func TestTheServerErasesWhatIsPastRetain(t *testing.T) {
	s := install(t)
	for customer, age := range map[string]time.Duration{"old": 91 * 24 * time.Hour, "recent": 89 * 24 * time.Hour} {
		s.inThePast(func() time.Time { return time.Now().Add(-age) }, func(p past) {
			r, err := p.Prepare(t.Context(), p.agent("support-bot"), "call_shop", []byte(post("/"+customer+"-customer")))
			check(t, err)
			check(t, p.Deny(t.Context(), p.person(lee), r.ID, "", ""))
		})
	}
	s.write("assent.yaml", s.read("assent.yaml")+"\nretain: 90d\n")
	s.start()
	eventually(t, "an erasure", func() bool { return strings.Contains(s.verified(), "Erased 1 ") })
	contains(t, s.read("log.jsonl"), "recent-customer")
	lacks(t, s.read("log.jsonl"), "old-customer")
}
