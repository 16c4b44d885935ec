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

// found pages through a search, two at a time, and names each request by its summary and the rest by type.
func (w *world) found(f Filter) string {
	w.t.Helper()
	var names []string
	for cursor := Newest; cursor != 0; {
		page, err := w.Search(w.t.Context(), ana.Person, f, cursor, 2)
		w.must(err)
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

// busyDay leaves a sign-in and four requests, and returns the first of those.
func (w *world) busyDay() Snapshot {
	ctx := w.t.Context()
	w.must(w.ledger().Record(ctx, Event{Type: EventSignedIn, Actor: "person:raj@example.com"}))
	first := w.run("Zoë-1042")
	w.must(w.Deny(ctx, ana, w.prepare("b-1043").ID, "", "Wrong parcel"))
	_, err := w.Prepare(ctx, Agent{Name: "bot/2", Actions: []string{"*"}}, "do_more", []byte("c"))
	w.must(err)
	w.prepare("d")
	return first
}

func (w *world) checkFilters(first Snapshot) {
	w.t.Helper()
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
		{Text: "-104"}:                 "b-1043, Zoë-1042",
		{Text: "ZOE\u0308"}:            "Zoë-1042",
		{Text: " parcel  -104 "}:       "b-1043",
		{Text: "-104", State: Denied}:  "b-1043",
		{Text: "raj@"}:                 "signed_in",
		{Text: first.ID[:8]}:           "Zoë-1042",
		{Text: "https://assent.example/r/" + strings.ToUpper(first.ID) + "-1"}: "Zoë-1042",
		{Text: first.Token}: "",
	} {
		w.equal(fmt.Sprintf("%+v", f), w.found(f), want)
	}
	choices, err := w.Choices(w.t.Context(), ana.Person)
	w.must(err)
	w.equal("choices", fmt.Sprint(choices), "{[do do_more] [bot bot/2] [ana@example.com] [ana@example.com]}")
}

func TestFilters(t *testing.T) {
	scenario(t, func(w *world) {
		w.checkFilters(w.busyDay())
		_, err := w.Search(w.t.Context(), ana.Person, Filter{Text: strings.Repeat("é", MaxSearch)}, Newest, 1)
		w.must(err)
		_, err = w.Search(w.t.Context(), ana.Person, Filter{Text: strings.Repeat("é", MaxSearch+1)}, Newest, 1)
		w.equal("a long search", CodeOf(err), CodeLimitExceeded)
		_, err = w.Search(w.t.Context(), Person{Email: "lee@example.com", Roles: []Role{Approver}}, Filter{}, Newest, 1)
		w.equal("an approver's search", CodeOf(err), CodeForbidden)
	})
}

// uncatalogued writes as a store of format 2 did.
type uncatalogued struct{ Store }

func (s uncatalogued) Update(ctx context.Context, fn func(Reader) (Change, error)) error {
	return s.Store.Update(ctx, func(rd Reader) (Change, error) {
		change, err := fn(rd)
		change.Cards = nil
		return change, err
	})
}

func TestALogWithoutACatalogGetsOneAtTheStart(t *testing.T) {
	scenario(t, func(w *world) {
		store := w.store.Store
		w.store.Store = uncatalogued{store}
		first := w.busyDay()
		w.equal("found before", w.found(Filter{}), "")
		w.store.Store = store
		w.start()
		w.checkFilters(first)
	})
}

func TestDatesAreFoundWhateverTheClockDid(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w, start := newWorld(t), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		seconds := rapid.SliceOfN(rapid.IntRange(0, 360), 1, 12).Draw(t, "seconds")
		minute := func(label string) time.Time {
			return start.Add(time.Duration(rapid.IntRange(0, 6).Draw(t, label)) * time.Minute)
		}
		f, ledger := Filter{Since: minute("since"), Until: minute("until")}, w.ledger()
		var want []string
		w.must(ledger.Write(w.t.Context(), func(tx *Tx) (err error) {
			for i := 0; i < len(seconds) && err == nil; i++ {
				if tx.Now = start.Add(time.Duration(seconds[i]) * time.Second); !tx.Now.Before(f.Since) && tx.Now.Before(f.Until) {
					want = slices.Insert(want, 0, fmt.Sprint(i))
				}
				err = tx.Log(Event{Type: EventType(fmt.Sprint(i))})
			}
			return err
		}))
		w.equal("entries", w.found(f), strings.Join(want, ", "))
	})
}
