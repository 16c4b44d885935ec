package approval_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
	"github.com/assent/assent/approval/audit"
)

func TestTheInboxFollowsWhatAnotherServiceDoes(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.checkInboxFollows(400, h.serviceWithRules(h.ledger(), directory()), h.serviceWithRules(h.ledger(), directory()))
}

// checkInboxFollows makes random calls on writer, and compares reader's lists with the requests themselves.
func (h *harness) checkInboxFollows(calls int, writer, reader *Service) {
	ctx, random := h.t.Context(), rand.New(rand.NewPCG(1, 2))
	oneOf := func(words string) string { all := strings.Fields(words); return all[random.IntN(len(all))] }
	var requests []modelRequest // newest first
	for step := range calls {
		if step < 10 || step%8 == 0 {
			user, amount, _ := strings.Cut(oneOf("a:small a:large a:huge j:small j:large"), ":")
			agent := Agent{Name: oneOf("bot1 bot2"), User: personOf(user).Email, Actions: []string{"*"}}
			s, err := writer.Prepare(ctx, agent, oneOf("do redo"), fmt.Append(nil, amount, " mail", step))
			h.must(err)
			requests = slices.Insert(requests, 0, modelRequest{s.Request, agent})
		}
		r := requests[random.IntN(min(len(requests), 15))]
		now, err := writer.Get(ctx, r.agent, r.ID)
		h.must(err)
		by := Session{Person: personOf(oneOf("l k j a"))}
		// Many of these calls are refused, which changes nothing.
		switch verb := oneOf(strings.Repeat(likely[now.State]+" ", 3) + "approve deny cancel erase"); verb {
		case "approve":
			_ = writer.Approve(ctx, by, r.ID, now.Digest, "")
		case "edit":
			if r.User == personOf("a").Email { // for whom the fake actions plan every edit
				_ = writer.Edit(ctx, by, r.ID, now.Digest, map[string]string{"amount": oneOf("small large huge")})
			}
		case "switch", "leave":
			h.moveClock(20 * time.Minute)
		default:
			r.perform(ctx, writer, directory(), call{verb: verb, who: by.Email[:1], failure: oneOf("lost lost refused"), step: random.IntN(3)})
		}
		if step%4 == 0 && step%100 < 70 { // at times, the reader falls far behind
			h.checkInbox(reader, personOf(oneOf("l k j a r")), requests)
		}
	}
}

func (h *harness) checkInbox(s *Service, p Person, requests []modelRequest) {
	ctx := h.t.Context()
	var visible []*Request
	for _, r := range requests {
		if now, err := s.Peek(ctx, p, r.ID); CodeOf(err) != CodeForbidden {
			h.must(err)
			visible = append(visible, now)
		}
	}
	those := func(test func(*Request) bool) []*Request {
		return slices.DeleteFunc(slices.Clone(visible), func(r *Request) bool { return !test(r) })
	}
	for _, q := range []Query{{State: Pending}, {State: Unknown}, {State: Pending, Mine: true}, {State: Pending, Agent: "bot1", Action: "redo"}} {
		want := those(func(r *Request) bool {
			return r.State == q.State && (!q.Mine || r.Awaits(p)) && (q.Agent == "" || r.Agent == q.Agent && r.Action == q.Action)
		})
		var got []*Request
		for cursor := Newest; cursor != 0; {
			page, err := s.Browse(ctx, p, q, cursor, 3)
			h.must(err)
			h.equal("total", page.Total, len(want))
			got, cursor = append(got, page.Requests...), page.Next
		}
		h.equal(fmt.Sprintf("%s's list for %+v", p.Email, q), seqsOf(got), seqsOf(want))
	}

	waiting, err := s.Waiting(ctx, p)
	h.must(err)
	h.equal("waiting", waiting, len(those(func(r *Request) bool { return r.Awaits(p) })))

	var wantAgents []string
	for _, r := range those(func(r *Request) bool { return r.State == Pending || r.State == Unknown }) {
		wantAgents = append(wantAgents, r.Agent)
	}
	slices.Sort(wantAgents)
	_, agents, err := s.Askers(ctx, p)
	h.must(err)
	h.equal("agents", fmt.Sprint(agents), fmt.Sprint(slices.Compact(wantAgents)))

	recent, err := s.Recent(ctx, p, Query{}, 5)
	h.must(err)
	rest := those(func(r *Request) bool { return r.State != Pending && r.State != Unknown })
	h.equal("recent", seqsOf(recent), seqsOf(rest[:min(len(rest), 5)]))
}

func seqsOf(requests []*Request) string {
	var seqs []int64
	for _, r := range requests {
		seqs = append(seqs, r.Seq())
	}
	return fmt.Sprint(seqs)
}

// meteredStore counts the requests and log entries that are read from it, in one goroutine.
type meteredStore struct {
	Store
	reads int
	// roundTrips counts what a database would be asked: each hint, and each of those reads that no hint has named.
	roundTrips int
}

type meteredReader struct {
	Reader
	store  *meteredStore
	hinted Hint
}

func (s *meteredStore) View(ctx context.Context, fn func(Reader) error) error {
	return s.Store.View(ctx, func(rd Reader) error { return fn(&meteredReader{rd, s, HintFrom(ctx)}) })
}

func (m *meteredReader) Prefetch(h Hint) {
	m.store.roundTrips++
	m.hinted = m.hinted.And(h)
}

func (m *meteredReader) Leaf(index int64) (audit.Leaf, error) {
	m.store.reads++
	if !slices.Contains(m.hinted.Leaves, index) && !slices.Contains(m.hinted.Entries, index) {
		m.store.roundTrips++
	}
	return m.Reader.Leaf(index)
}

func (m *meteredReader) Requests(term Term, before int64) iter.Seq2[*Request, error] {
	if !slices.Contains(m.hinted.Terms, term) {
		m.store.roundTrips++
	}
	return func(yield func(*Request, error) bool) {
		for r, err := range m.Reader.Requests(term, before) {
			m.store.reads++
			if !yield(r, err) {
				return
			}
		}
	}
}

// metered returns another service on the harness's store.
func (h *harness) metered() (*Service, *meteredStore) {
	ledger, store := h.ledger(), &meteredStore{Store: h.store}
	ledger.Store = store
	return h.serviceOn(ledger), store
}

func TestTheInboxReadsOnlyWhatIsNewAndWhatItShows(t *testing.T) {
	scenario(t, func(h *harness) {
		s, store := h.metered()
		for i := range 30 {
			h.prepare(fmt.Sprint("step", i))
		}
		_, err := s.Waiting(h.t.Context(), ana.Person)
		h.must(err)
		h.prepare("another")
		store.reads = 0
		page, err := s.Browse(h.t.Context(), ana.Person, Query{State: Pending, Mine: true}, Newest, 5)
		h.must(err)
		h.equal("total", page.Total, 31)
		h.equal("reads: a new entry, its request, and the entry and request of each row", store.reads, 1+1+2*5)
	})
}

func TestALongerPageTakesNoMoreRoundTrips(t *testing.T) {
	scenario(t, func(h *harness) {
		s, store := h.metered()
		ctx := h.t.Context()
		for i := range 20 {
			h.prepare(fmt.Sprint("order-", i))
		}
		_, err := s.Waiting(ctx, ana.Person) // which loads the inbox's summary
		h.must(err)
		for name, list := range map[string]func(rows int) (Page, error){
			"the inbox":       func(rows int) (Page, error) { return s.Browse(ctx, ana.Person, Query{State: Pending}, Newest, rows) },
			"a filtered list": func(rows int) (Page, error) { return s.List(ctx, bot, Query{Text: "order"}, Newest, rows) },
		} {
			for _, rows := range []int{1, 20} {
				store.roundTrips = 0
				page, err := list(rows)
				h.must(err)
				h.equal("rows of "+name, len(page.Requests), rows)
				h.equal("round trips for the rows of "+name, store.roundTrips, 2)
			}
		}
	})
}

func TestDecisionsComeLatestFirstHoweverOldTheRequest(t *testing.T) {
	scenario(t, func(h *harness) {
		ctx, lee := h.t.Context(), Session{Person: personOf("l")}
		requests := make([]Snapshot, 320)
		for i := range requests {
			requests[i] = h.prepare(fmt.Sprint("step", i))
		}
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
		want := map[string][]string{}
		decided := func(by Session, r Snapshot, what EventType) {
			others := slices.DeleteFunc(want[by.Email], func(row string) bool { return strings.HasPrefix(row, r.ID) })
			want[by.Email] = slices.Insert(others, 0, r.ID+" "+string(what))
		}
		for i, r := range requests {
			decided(ana, h.approve(r), EventApproved)
			if earlier := requests[i/2]; i%20 == 0 {
				by := []Session{ana, lee}[i/20%2]
				h.must(h.Deny(ctx, by, earlier.ID, "", ""))
				decided(by, earlier, EventDenied)
			}
		}
		h.failStep(requests[300].Steps[0].Name, errDisk)
		h.confirm(requests[300])
		h.must(h.Settle(ctx, ana, requests[300].ID, 0, true, "I looked."))
		decided(ana, requests[300], EventSettled)
		h.must(h.erase(requests[0]))

		for _, by := range []Session{ana, lee} {
			var got []string
			for cursor := Newest; cursor != 0; {
				page, err := h.Decided(ctx, by.Person, cursor, 30)
				h.must(err)
				for _, d := range page.Decisions {
					got = append(got, d.Request.ID+" "+string(d.Event.Type))
				}
				cursor = page.Next
			}
			h.equal(by.Email+"'s decisions", strings.Join(got, "\n"), strings.Join(want[by.Email], "\n"))
		}
	})
}
