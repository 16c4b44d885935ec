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
	w := &world{t: t}
	file, err := bolt.Open(filepath.Join(t.TempDir(), "db"))
	w.must(err)
	defer file.Close()
	address, err := postgres.ParseAddress(pgtest.New(t).Database())
	w.must(err)
	database, err := postgres.Open(t.Context(), address, filepath.Join(t.TempDir(), "seen"), postgres.Upgrade)
	w.must(err)
	defer database.Close()

	root, export, found := script(t, file)
	otherRoot, otherExport, otherFound := script(t, database)
	w.equal("root", otherRoot, root)
	w.equal("the exports are the same", bytes.Equal(otherExport, export), true)
	w.equal("what searches find", otherFound, found)
}

func TestRacingCallsAreLinearizableOnTwoReplicas(t *testing.T) {
	t.Parallel()
	w := &world{t: t, limits: Limits{OpenRequests: 1000, PreparesPerMinute: 1000}}
	address, err := postgres.ParseAddress(pgtest.New(t).Database())
	w.must(err)
	var replicas []*Service
	var listeners sync.WaitGroup
	t.Cleanup(listeners.Wait)
	for range 2 {
		store, err := postgres.Open(t.Context(), address, filepath.Join(t.TempDir(), "seen"), postgres.Upgrade)
		w.must(err)
		t.Cleanup(func() { store.Close() })
		w.store = &faultyStore{Store: store}
		ledger, err := w.ledger().Join(t.Context(), map[string]string{"rule": "same"}, func(map[string]string) error { return nil })
		w.must(err)
		w.Service = w.ruledService(ledger, directory())
		defer w.Stop()
		service := w.Service
		listeners.Go(func() { store.Listen(t.Context(), ledger.Logger, service.Changed) })
		replicas = append(replicas, w.Service)
	}
	w.race(t, replicas...)
	w.checkPromises()
}

// script takes requests to every end, with a fixed clock and fixed randomness.
func script(t *testing.T, store Store) (root string, export []byte, found string) {
	ctx, now := t.Context(), time.Date(2030, 1, 1, 0, 0, 0, 123456789, time.UTC)
	ledger := Ledger{Store: store, Now: func() time.Time { return now }, Rand: rand.NewChaCha8([32]byte{}), Logger: slog.New(slog.DiscardHandler)}
	w := &world{t: t, limits: Limits{OpenRequests: 1000, PreparesPerMinute: 1000}}
	w.Service = w.serviceOn(ledger)
	defer w.Stop()
	w.must(ledger.RecordSettings(ctx, map[string]string{"rule": "Grüße\x00"}))
	for round := range 20 {
		named := func(steps string) string { return fmt.Sprint(steps, " round", round) }
		w.failStep("lost", errors.New("no reply"))
		done := w.run(named("charge mail"))
		w.equal("replayed", w.prepare(named("charge mail")).Replayed, true)
		w.must(w.Settle(ctx, ana, w.run(named("lost")).ID, 0, round%2 == 0, "I looked."))
		w.failStep("mail", Errorf(CodeFailed, "Refused."))
		w.equal("state", w.run(named("refund mail")).State, Partial)
		w.onStep = nil
		w.equal("state of the follow-up", w.run(named("refund mail")).State, Succeeded)
		w.must(w.Deny(ctx, ana, w.prepare(named("unwanted")).ID, "", "No, 9007199254740993 times."))
		_, err := w.Cancel(ctx, bot, w.prepare(named("withdrawn")).Token)
		w.must(err)
		for i := range 3 { // these expire at the same moment
			w.prepare(named(fmt.Sprint("forgotten", i)))
		}
		w.approve(w.prepare(named("unconfirmed")))
		if round%3 == 0 {
			w.must(w.Erase(ctx, ana, done.Seq(), "They asked."))
		}
		now = now.Add(7 * time.Hour)
		w.must(errors.Join(w.Sweep(ctx), w.Retain(ctx, 100*time.Hour)))
	}
	for _, f := range []Filter{{}, {State: Expired}, {Text: "mail round1"}, {Approver: ana.Email, Since: now.Add(-30 * time.Hour).Truncate(time.Minute)}} {
		page, err := w.Search(ctx, ana.Person, f, Newest, 500)
		w.must(err)
		w.equal("the search finds some", len(page.Items) > 0, true)
		for _, item := range page.Items {
			found += fmt.Sprint(item.Event.Index, " ")
		}
	}
	var file bytes.Buffer
	w.must(ledger.Export(ctx, logKey, &file))
	_, err := verify.File(bytes.NewReader(file.Bytes()), verify.Options{Key: logKey.Public})
	w.must(err)
	w.must(store.View(ctx, func(rd Reader) error {
		head, err := audit.Head(rd)
		root = fmt.Sprint(head)
		return err
	}))
	return root, file.Bytes(), found
}
