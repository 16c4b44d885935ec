//go:build outside

package approval_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/approval/verify"
	"github.com/assent/assent/store/bolt"
	"github.com/assent/assent/store/postgres"
	"github.com/assent/assent/store/postgres/pgtest"
)

func TestTheSameHistoryGivesTheSameLogOnBothStores(t *testing.T) {
	t.Parallel()
	h := &harness{t: t}
	file, err := bolt.Open(filepath.Join(t.TempDir(), "db"))
	h.must(err)
	defer file.Close()
	address, err := postgres.ParseAddress(pgtest.New(t).Database())
	h.must(err)
	database, err := postgres.Open(t.Context(), address, filepath.Join(t.TempDir(), "seen"), postgres.Upgrade)
	h.must(err)
	defer database.Close()

	root, export, found := runFixedHistory(t, file)
	otherRoot, otherExport, otherFound := runFixedHistory(t, database)
	h.equal("root", otherRoot, root)
	h.equal("the export", string(otherExport), string(export))
	h.equal("what searches find", otherFound, found)
}

func TestRacingCallsAreLinearizableOnTwoReplicas(t *testing.T) {
	t.Parallel()
	h := &harness{t: t, limits: Limits{OpenRequests: 1000, PreparesPerMinute: 1000}, spareDisk: ampleDisk}
	address, err := postgres.ParseAddress(pgtest.New(t).Database())
	h.must(err)
	r := newRace(h)
	var listeners sync.WaitGroup
	t.Cleanup(listeners.Wait)
	for range 2 {
		store, err := postgres.Open(t.Context(), address, filepath.Join(t.TempDir(), "seen"), postgres.Upgrade)
		h.must(err)
		t.Cleanup(func() { store.Close() })
		h.store = &faultyStore{Store: store}
		ledger, err := h.ledger().Join(t.Context(), map[string]string{"rule": "same"}, func(map[string]string) error { return nil })
		h.must(err)
		service := r.join(ledger)
		defer service.Shutdown()
		listeners.Go(func() { store.Listen(t.Context(), ledger.Logger, service.Changed) })
	}
	r.checkLinearizable(t)
	h.checkInvariants()
}

// runFixedHistory takes requests to every end, with a fixed clock and fixed randomness.
func runFixedHistory(t *testing.T, store Store) (root string, export []byte, found string) {
	ctx, now := t.Context(), time.Date(2030, 1, 1, 0, 0, 0, 123456789, time.UTC)
	ledger := Ledger{Store: store, Now: func() time.Time { return now }, Rand: rand.NewChaCha8([32]byte{}), Logger: slog.New(slog.DiscardHandler)}
	h := &harness{t: t, limits: Limits{OpenRequests: 1000, PreparesPerMinute: 1000}, spareDisk: ampleDisk}
	h.Service = h.serviceOn(ledger)
	defer h.Shutdown()
	h.must(ledger.RecordSettings(ctx, map[string]string{"rule": "Grüße\x00"}))
	for round := range 20 {
		named := func(steps string) string { return fmt.Sprint(steps, " round", round) }
		h.failStep("lost", errors.New("no reply"))
		done := h.run(named("charge mail"))
		h.wantReplayed(h.prepare(named("charge mail")), true)
		h.must(h.Settle(ctx, ana, h.run(named("lost")).ID, 0, round%2 == 0, "I looked."))
		h.failStep("mail", Errorf(CodeFailed, "Refused."))
		h.equal("state", h.run(named("refund mail")).State, Partial)
		h.onStep = nil
		h.equal("state of the follow-up", h.run(named("refund mail")).State, Succeeded)
		h.must(h.Deny(ctx, ana, h.prepare(named("unwanted")).ID, "", "No, 9007199254740993 times."))
		_, err := h.Cancel(ctx, bot, h.prepare(named("withdrawn")).Token)
		h.must(err)
		for i := range 3 { // these expire at the same moment
			h.prepare(named(fmt.Sprint("forgotten", i)))
		}
		h.approve(h.prepare(named("unconfirmed")))
		if round%3 == 0 {
			h.must(h.Erase(ctx, ana, done.Seq(), "They asked."))
		}
		now = now.Add(7 * time.Hour)
		h.must(errors.Join(h.Sweep(ctx), h.EraseOlderThan(ctx, 100*time.Hour)))
	}
	for _, f := range []Filter{{}, {State: Expired}, {Text: "mail round1"}, {Approver: ana.Email, Since: now.Add(-30 * time.Hour).Truncate(time.Minute)}} {
		page, err := h.Search(ctx, ana.Person, f, Newest, 500)
		h.must(err)
		if len(page.Items) == 0 {
			t.Fatalf("the search %+v finds nothing", f)
		}
		for _, item := range page.Items {
			found += fmt.Sprint(item.Event.Index, " ")
		}
	}
	var file bytes.Buffer
	h.must(ledger.Export(ctx, logKey, &file))
	_, err := verify.File(bytes.NewReader(file.Bytes()), verify.Options{Key: logKey.Public})
	h.must(err)
	h.must(store.View(ctx, func(rd Reader) error {
		head, err := audit.Head(rd)
		root = fmt.Sprint(head)
		return err
	}))
	return root, file.Bytes(), found
}
