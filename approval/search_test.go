package approval_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// searchNames pages through a search, two at a time, and names each request by its summary and the rest by type.
func (h *harness) searchNames(f Filter) string {
	h.t.Helper()
	var names []string
	for cursor := Newest; cursor != 0; {
		page, err := h.Search(h.t.Context(), ana.Person, f, cursor, 2)
		h.must(err)
		for _, item := range page.Items {
			if item.Request != nil {
				names = append(names, strings.TrimPrefix(item.Request.Summary, "Do "))
			} else {
				names = append(names, string(item.Event.Type))
			}
		}
		cursor = page.Next
	}
	return strings.Join(names, ", ")
}

// seedLog leaves a sign-in and four requests, and returns the first of those.
func (h *harness) seedLog() Snapshot {
	ctx := h.t.Context()
	h.must(h.ledger().Record(ctx, Event{Type: EventSignedIn, Actor: "person:raj@example.com"}))
	first := h.run("Zoë-1042")
	h.must(h.Deny(ctx, ana, h.prepare("b-1043").ID, "", "Wrong parcel"))
	_, err := h.Prepare(ctx, Agent{Name: "bot/2", Actions: []string{"*"}}, "do_more", []byte("c"))
	h.must(err)
	h.prepare("d")
	return first
}

func (h *harness) checkFilters(first Snapshot) {
	h.t.Helper()
	for f, want := range map[Filter]string{
		{}:                             "d, c, b-1043, Zoë-1042, signed_in",
		{Kind: Requests}:               "d, c, b-1043, Zoë-1042",
		{Kind: Accounts}:               "signed_in",
		{State: Pending}:               "d, c",
		{Action: "do"}:                 "d, b-1043, Zoë-1042",
		{Agent: "bot/2"}:               "c",
		{Agent: "bot", State: Pending}: "d",
		{Agent: "bo"}:                  "",
		{User: ana.Email}:              "d, b-1043, Zoë-1042",
		{Approver: ana.Email}:          "b-1043, Zoë-1042",
		{Decision: EventDenied}:        "b-1043",
		{Decision: EventApproved, Approver: ana.Email}: "Zoë-1042",
		{Decision: EventApproved, Approver: "ana"}:     "",
		{Text: "waiting"}:             "d, c",
		{Text: "denied -104"}:         "b-1043",
		{Text: first.ID[:20]}:         "Zoë-1042",
		{Text: "-104"}:                "b-1043, Zoë-1042",
		{Text: "ZOE\u0308"}:           "Zoë-1042",
		{Text: " parcel  -104 "}:      "b-1043",
		{Text: "-104", State: Denied}: "b-1043",
		{Text: "raj@"}:                "signed_in",
		{Text: first.ID[:8]}:          "Zoë-1042",
		{Text: "https://assent.example/r/" + strings.ToUpper(first.ID) + "-1"}: "Zoë-1042",
		{Text: first.Token}: "",
	} {
		h.equal(fmt.Sprintf("%+v", f), h.searchNames(f), want)
	}
	choices, err := h.Choices(h.t.Context(), ana.Person)
	h.must(err)
	h.equal("choices", fmt.Sprint(choices), "{[do do_more] [bot bot/2] [ana@example.com] [ana@example.com]}")
}

func TestFilters(t *testing.T) {
	scenario(t, func(h *harness) {
		h.checkFilters(h.seedLog())
		_, err := h.Search(h.t.Context(), ana.Person, Filter{Text: strings.Repeat("é", MaxSearch)}, Newest, 1)
		h.must(err)
		_, err = h.Search(h.t.Context(), ana.Person, Filter{Text: strings.Repeat("é", MaxSearch+1)}, Newest, 1)
		h.equal("a long search", CodeOf(err), CodeLimitExceeded)
		_, err = h.Search(h.t.Context(), Person{Email: "lee@example.com", Roles: []Role{Approver}}, Filter{}, Newest, 1)
		h.equal("an approver's search", CodeOf(err), CodeForbidden)
	})
}

func TestAnErasedRequestIsFoundByWhatItsRowStillShows(t *testing.T) {
	scenario(t, func(h *harness) {
		h.must(h.Erase(h.t.Context(), ana, h.seedLog().Seq(), ""))
		h.equal("by its content", h.searchNames(Filter{Text: "Zoë"}), "")
		h.equal("by its row", h.searchNames(Filter{Text: "do (erased) bot approved by ana@example.com succeeded"}), "do (erased)")
	})
}

// storeWithoutCatalog writes as a store of format 2 did.
type storeWithoutCatalog struct{ Store }

func (s storeWithoutCatalog) Update(ctx context.Context, fn func(Reader) (Change, error)) error {
	return s.Store.Update(ctx, func(rd Reader) (Change, error) {
		change, err := fn(rd)
		change.Cards = nil
		return change, err
	})
}

func TestALogWithoutACatalogGetsOneAtTheStart(t *testing.T) {
	scenario(t, func(h *harness) {
		store := h.store.Store
		h.store.Store = storeWithoutCatalog{store}
		first := h.seedLog()
		h.equal("found before", h.searchNames(Filter{}), "")
		h.store.Store = store
		h.start()
		h.checkFilters(first)
	})
}

func TestAnInterruptedUpgradeOfTheCatalogGoesOn(t *testing.T) {
	scenario(t, func(h *harness) {
		const backups = 2500 // for three transactions
		ctx := h.t.Context()
		h.must(h.ledger().Switch(ctx, Switch{On: true}))
		h.must(h.ledger().Write(ctx, func(tx *Tx) (err error) {
			for i := 0; i < backups && err == nil; i++ {
				err = tx.Log(Event{Type: EventBackedUp, Actor: Operator})
			}
			return err
		}))
		h.must(h.ledger().Switch(ctx, Switch{On: false}))
		migrated := Change{Cards: []Card{{Add: []Term{"log/next"}}}}
		for position := range int64(backups + 1) {
			migrated.Cards = append(migrated.Cards, Card{Position: position, Remove: []Term{"log/type/backed_up"}})
		}
		h.must(h.store.Update(ctx, func(Reader) (Change, error) { return migrated, nil }))

		// Each start saves one transaction, so none may start over.
		for _, faults := range [][]fault{{commitLandsButFails}, {commitOK, commitLost}} {
			h.store.setFaults(faults...)
			h.equal("an interrupted start", h.Recover(ctx), errDisk)
			h.must(h.store.View(ctx, func(rd Reader) error { return CheckStore(ctx, rd) }))
		}
		h.store.setFaults(commitOK, commitLost)
		h.must(h.Recover(ctx))
		results, err := h.Results(ctx, ana.Person, Filter{Text: "backup"}, Newest, 1)
		h.must(err)
		h.equal("backups", results.Total, backups)
	})
}

func TestAListSinceATimeDoesNotReadEveryRequest(t *testing.T) {
	scenario(t, func(h *harness) {
		const requests = 120
		began := h.now()
		for i := range requests {
			h.prepare(fmt.Sprint("order-", i))
			h.moveClock(time.Millisecond)
		}
		s, store := h.metered()
		page, err := s.List(h.t.Context(), bot, Query{Since: began.Add(10 * time.Millisecond), Text: "order"}, Newest, 5)
		h.must(err)
		h.equal("the total", page.Total, requests-10)
		if store.reads > requests/3 {
			h.t.Fatalf("it read %d requests and entries", store.reads)
		}
	})
}

func TestASearchReadsALargeRequestOnlyWithinTheMemoryBudget(t *testing.T) {
	scenario(t, func(h *harness) {
		ctx, exact := h.t.Context(), Query{Text: `"A-1"`}
		h.prepare("A-1 " + strings.Repeat("x", 100_000))
		var releases []func()
		for name, size := range map[string]int{"first": 12 << 20, "second": 4 << 20} { // together the whole budget
			release, err := h.ReserveForCall(ctx, Agent{Name: name}, size)
			h.must(err)
			releases = append(releases, release)
		}
		_, err := h.List(ctx, bot, exact, Newest, 1)
		h.equal("while others have the memory", CodeOf(err), CodeUnavailable)
		releases[0]()
		page, err := h.List(ctx, bot, exact, Newest, 1)
		h.must(err)
		h.equal("afterwards", page.Total, 1)
	})
}

func TestDatesAreFoundWhateverTheClockDid(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		h, start := newHarness(t), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		seconds := rapid.SliceOfN(rapid.IntRange(0, 360), 1, 12).Draw(t, "seconds")
		bound := func(label string) time.Time {
			return start.Add(time.Duration(rapid.IntRange(0, 24).Draw(t, label)) * 15 * time.Second)
		}
		f, ledger := Filter{Since: bound("since"), Until: bound("until")}, h.ledger()
		var want []string
		h.must(ledger.Write(h.t.Context(), func(tx *Tx) (err error) {
			for i := 0; i < len(seconds) && err == nil; i++ {
				tx.Now = start.Add(time.Duration(seconds[i]) * time.Second)
				if !tx.Now.Before(f.Since) && tx.Now.Before(f.Until) {
					want = slices.Insert(want, 0, fmt.Sprint(i))
				}
				err = tx.Log(Event{Type: EventType(fmt.Sprint(i))})
			}
			return err
		}))
		h.equal("entries", h.searchNames(f), strings.Join(want, ", "))
	})
}

// searchRoundTrips returns the round trips of a search that finds one request.
func (h *harness) searchRoundTrips(f Filter) int {
	h.t.Helper()
	s, store := h.metered()
	page, err := s.Search(h.t.Context(), ana.Person, f, Newest, 5)
	h.must(err)
	h.equal("items", len(page.Items), 1)
	return store.roundTrips
}

func TestASearchForExactTextTakesNoMoreRoundTripsInALongerHistory(t *testing.T) {
	scenario(t, func(h *harness) {
		r, f := h.prepare("order"), Filter{Text: `"order"`}
		before := h.searchRoundTrips(f)
		h.approve(r)
		_, err := h.Cancel(h.t.Context(), bot, r.Token)
		h.must(err)
		h.equal("round trips", h.searchRoundTrips(f), before)
	})
}

func TestASearchByDateTakesNoMoreRoundTripsIfTheClockHasGoneBack(t *testing.T) {
	scenario(t, func(h *harness) {
		f := Filter{Since: h.now().Truncate(time.Minute)}
		h.prepare("recent")
		before := h.searchRoundTrips(f)
		for i := range 5 {
			h.moveClock(-time.Hour)
			h.prepare(fmt.Sprint("earlier", i))
		}
		h.equal("round trips", h.searchRoundTrips(f), before)
	})
}
