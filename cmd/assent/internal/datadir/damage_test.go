package datadir_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/cmd/assent/internal/datadir"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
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

var damageSeed = flag.Uint64("seed", 1, "decides the damage to the store's pages")

// eachDamagedPage calls try with the whole store, and with the store as it is after each damage to each page.
func eachDamagedPage(s *Server, ways []pageDamage, try func(what, whole, damaged string)) {
	dice, size := rand.New(rand.NewPCG(*damageSeed, 0)), os.Getpagesize()
	whole, mark := s.Read(StorePath), s.Read("assent-data/"+MarkFile)
	for at := 0; at < len(whole); at += size {
		for _, way := range ways {
			data := []byte(whole)
			way.apply(dice, data[at:at+size], []byte(whole[max(0, at-size):]))
			s.Write("assent-data/"+MarkFile, mark)
			try(fmt.Sprintf("with %s in page %d", way.name, at/size), whole, string(data))
		}
	}
}

var namesAFix = regexp.MustCompile(`assent (restore|backup)`)

// isRefusal reports whether err is one, and ends the test unless it is a single line that says how to go on.
func isRefusal(t *testing.T, what string, err error) bool {
	t.Helper()
	if err != nil && (strings.Contains(err.Error(), "\n") || !namesAFix.MatchString(err.Error())) {
		t.Fatalf("%s: got %q, want one line that says how to go on", what, err)
	}
	return errors.Is(err, bolt.ErrDamaged) || errors.Is(err, bolt.ErrBehind)
}

// A crash in any goroutine would end this test too, since the store is in its own process.
func TestAnyDamagedPageGivesASentenceAtTheStart(t *testing.T) {
	s, _ := SmallStore(t)
	c, err := s.LoadConfig()
	Check(t, err)
	refusals := 0
	eachDamagedPage(s, append(partialDamage, wholePageDamage...), func(what, whole, damaged string) {
		if strings.Count(damaged, "format3") != strings.Count(whole, "format3") { // it may now pass for another format
			return
		}
		s.Write(StorePath, damaged)
		checkErr := datadir.CheckBackup(t.Context(), filepath.Join(s.Dir, StorePath))
		served, err := datadir.Open(t.Context(), c.File, false)
		if err == nil {
			Check(t, served.Close())
			store, openErr := s.OpenStore()
			Check(t, openErr)
			err = store.Check(t.Context())
			Check(t, store.Close())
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
	s, requests := SmallStore(t)
	c, err := s.LoadConfig()
	Check(t, err)
	keyFiles := bolt.Files{}
	for _, name := range []string{datadir.LogKeyFile, datadir.AccountKeyFile} {
		keyFiles[name] = []byte(s.Read("assent-data/" + name))
	}
	logKey, err := audit.ParseKey(string(keyFiles[datadir.LogKeyFile]))
	Check(t, err)
	c.Catalog.AccountKey = keyFiles[datadir.AccountKeyFile]
	bot, refusals := c.Agents["support-bot"].Agent("support-bot"), 0
	eachDamagedPage(s, wholePageDamage, func(what, whole, damaged string) {
		s.Write(StorePath, whole)
		store, err := s.OpenStore()
		Check(t, err)
		defer store.Close()
		OverwriteFile(s, StorePath, damaged)

		ledger := QuietLedger(store)
		service := approval.NewService(approval.Config{Ledger: ledger, Actions: c.Catalog, People: c.People, Limits: c.Limits, Expiry: c.Expiry})
		defer service.Shutdown()
		_, searchErr := service.Search(t.Context(), c.People[Ana], approval.Filter{}, approval.Newest, 10)
		_, replayErr := service.Confirm(t.Context(), bot, requests[0].Token, 0)
		_, cancelErr := service.Cancel(t.Context(), bot, requests[2].Token)
		for _, err := range []error{searchErr, replayErr, cancelErr, ledger.Export(t.Context(), logKey, io.Discard), store.Backup(io.Discard, keyFiles)} {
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
	Equal(t, "calls", s.Shop.Count(), 1)
}
