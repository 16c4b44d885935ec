package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/store/bolt"
)

// pageDamage changes one page. Other is the page before it.
type pageDamage struct {
	name  string
	apply func(dice *rand.Rand, page, other []byte)
}

var (
	wholePageDamage = []pageDamage{
		{"zeros", func(_ *rand.Rand, page, _ []byte) { clear(page) }},
		{"another page", func(_ *rand.Rand, page, other []byte) { copy(page, other) }},
		{"noise", func(dice *rand.Rand, page, _ []byte) {
			for i := range page {
				page[i] = byte(dice.Uint32())
			}
		}},
	}
	partialDamage = []pageDamage{
		{"a bit near the start", func(dice *rand.Rand, page, _ []byte) { page[dice.IntN(64)] ^= 1 << dice.IntN(8) }},
		{"a bit anywhere", func(dice *rand.Rand, page, _ []byte) {
			page[dice.IntN(1+len(bytes.TrimRight(page[1:], "\x00")))] ^= 1 << dice.IntN(8)
		}},
		{"ones after the header", func(_ *rand.Rand, page, _ []byte) { copy(page[16:], bytes.Repeat([]byte{0xff}, 512)) }},
	}
)

// smallStore leaves a stopped server whose store has a finished, a denied and an approved request, and no free pages to speak of.
func smallStore(t *testing.T) (s *server, requests []reply) {
	s = running(t)
	bot, approver := s.agent(botKey), s.person(ana)
	finished := perform(bot, approver, "call_shop", aRefund)
	denied, approved := bot.prepare("call_shop", post("/denied")), bot.prepare("send_email", aMail)
	approver.open(denied.URL).press("Deny").is(http.StatusOK)
	approver.approve(approved)
	s.kill()
	s.succeeds("compact")
	return s, []reply{finished, denied, approved}
}

// eachDamagedPage calls try with the whole store, and with the store as it is after each damage to each page.
func (s *server) eachDamagedPage(ways []pageDamage, try func(what, whole, damaged string)) {
	dice, size := rand.New(rand.NewPCG(*tortureSeed, 0)), os.Getpagesize()
	whole, mark := s.read(storePath), s.read("assent-data/"+markFile)
	for at := 0; at < len(whole); at += size {
		for _, way := range ways {
			data := []byte(whole)
			way.apply(dice, data[at:at+size], []byte(whole[max(0, at-size):]))
			s.write("assent-data/"+markFile, mark)
			try(fmt.Sprintf("with %s in page %d", way.name, at/size), whole, string(data))
		}
	}
}

var wayOn = regexp.MustCompile(`assent (restore|backup)`)

// isRefusal reports whether err is one, and ends the test unless it is a single line that says how to go on.
func isRefusal(t *testing.T, what string, err error) bool {
	t.Helper()
	if err != nil && (strings.Contains(err.Error(), "\n") || !wayOn.MatchString(err.Error())) {
		t.Fatalf("%s: got %q, want one line that says how to go on", what, err)
	}
	return errors.Is(err, bolt.ErrDamaged) || errors.Is(err, bolt.ErrBehind)
}

// A crash in any goroutine would end this test too, since the store is in its own process.
func TestAnyDamagedPageGivesASentenceAtTheStart(t *testing.T) {
	s, _ := smallStore(t)
	refusals := 0
	s.eachDamagedPage(append(partialDamage, wholePageDamage...), func(what, whole, damaged string) {
		if strings.Count(damaged, "format3") != strings.Count(whole, "format3") { // it may now pass for another format
			return
		}
		s.write(storePath, damaged)
		checkErr := checkBackup(t.Context(), filepath.Join(s.dir, storePath))
		store, err := openStore(filepath.Join(s.dir, "assent-data"))
		if err == nil {
			err = store.Check(t.Context())
			check(t, store.Close())
		}
		if isRefusal(t, what, err) {
			refusals++
		}
		if errors.Is(err, bolt.ErrDamaged) && checkErr == nil {
			t.Errorf("%s, the check of a backup passes, but the store says: %v", what, err)
		}
	})
	if refusals < 15 {
		t.Errorf("only %d refusals", refusals)
	}
}

func TestAnyDamagedPageGivesASentenceWhileServing(t *testing.T) {
	s, requests := smallStore(t)
	c, err := loadConfig(configPath(filepath.Join(s.dir, "assent.yaml")))
	check(t, err)
	catalog, err := s.loadCatalog()
	check(t, err)
	k, err := loadKeys(c.Data)
	check(t, err)
	catalog.AccountKey = k.files[accountKeyFile]
	bot, refusals := c.Agents["support-bot"].Agent("support-bot"), 0
	s.eachDamagedPage(wholePageDamage, func(what, whole, damaged string) {
		s.write(storePath, whole)
		store, err := openStore(c.Data)
		check(t, err)
		defer store.Close()
		s.overwrite(storePath, damaged)

		ledger := quietLedger(store)
		service := approval.NewService(approval.Config{Ledger: ledger, Actions: catalog, People: c.People, Limits: c.Limits, Expiry: c.Expiry})
		defer service.Stop()
		_, searchErr := service.Search(t.Context(), c.People[ana], approval.Filter{}, approval.Newest, 10)
		_, replayErr := service.Confirm(t.Context(), bot, requests[0].Token, 0)
		_, cancelErr := service.Cancel(t.Context(), bot, requests[2].Token)
		for _, err := range []error{searchErr, replayErr, cancelErr, ledger.Export(t.Context(), k.log, io.Discard), store.Backup(io.Discard, k.files)} {
			// A key that has been overwritten is simply not found.
			notFound := approval.CodeOf(err) == approval.CodeNotFound || errors.Is(err, audit.ErrErased)
			if !notFound && isRefusal(t, what, err) {
				refusals++
			}
		}
	})
	if refusals < 15 {
		t.Errorf("only %d refusals", refusals)
	}
	equal(t, "calls", s.shop.count(), 1)
}

// overwrite changes a file in place, without emptying it first.
func (s *server) overwrite(name, content string) {
	file, err := os.OpenFile(filepath.Join(s.dir, name), os.O_WRONLY, 0)
	check(s.t, err)
	_, err = file.WriteString(content)
	check(s.t, errors.Join(err, file.Close()))
}

func TestAServerAndEveryCommandSayThatTheStoreIsDamaged(t *testing.T) {
	s, requests := smallStore(t)
	bot := s.start().agent(botKey)
	whole, metas := s.read(storePath), 2*os.Getpagesize()
	s.overwrite(storePath, whole[:metas]+strings.Repeat("\xff", len(whole)-metas))

	equal(t, "code", bot.confirm(requests[2]).Error.Code, "unavailable")
	s.stranger().open("/readyz").is(http.StatusServiceUnavailable)
	contains(t, s.fails("backup", "refused.db"), "it is damaged")
	eventually(t, "the log says why", func() bool { return strings.Contains(s.log.String(), storeFile+": it is damaged") })
	lacks(t, s.log.String(), "goroutine")
	equal(t, "mails", len(s.mails()), 0)

	s.kill()
	s.everyCommandRefuses(storePath, "it is damaged: page", "assent restore FILE")
	contains(t, s.fails("restore", storePath), "nothing was changed", "it is damaged: page")
}
