package web_test

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/approval"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// record is what a history did with one request, or one refused prepare. The history writes it from its own
// choices, so it does not depend on what the log says.
type record struct {
	// link is the path of its page.
	link                string
	id                  string // empty for a refusal
	created             time.Time
	action, agent, user string
	customer, order     string
	state               approval.State // empty for a refusal
	decisions           []decision
	// decided is when it was denied or had enough approvals, if it was or had.
	decided time.Time
	erased  bool
}

type decision struct {
	kind   approval.EventType
	person string
}

// Eve has left the config by the time the server starts.
const eve = "eve@example.com"

// Each of these is part of another, so that a search for a whole one differs from a search for a part.
var (
	customers = []string{"ann@example.com", "joann@example.com", "ann@example.com.au", "bob@example.org"}
	orders    = []string{"W-12", "W-120", "XW-12", "W-7"}
)

const shipAction = `
actions:
  ship:
    input:
      required: [order, to, pack, send, note]
      properties: {order: {type: string}, to: {type: string}, pack: {type: string}, send: {type: string}, note: {type: string}}
    summary: "Ship order ${{ args.order }}"
    steps:
      - {name: pack, uses: shop.request, with: {method: POST, path: "/${{ args.pack }}"}}
      - {name: send, uses: shop.request, with: {method: POST, path: "/${{ args.send }}"}}
`

// history makes up four weeks of a team's work. Requests overlap, so its clock often goes back.
type history struct {
	OfflineService
	*rand.Rand
	t     *testing.T
	clock atomic.Int64
	// maxWait bounds the time before each decision.
	maxWait time.Duration
	people  []string
}

// makeHistory fills the store of a team's server that has not started, and returns its records, oldest first.
func makeHistory(s *Server, seed uint64) (records []*record) {
	const old, recent, eveInConfig = 280, 30, "  " + eve + ": {roles: [approver]}\n"
	s.Edit("\nactions:\n", shipAction).Edit("people:\n", "people:\n"+eveInConfig)
	h, now := &history{Rand: rand.New(rand.NewPCG(seed, seed)), t: s.T}, time.Now()
	s.AtTime(h.now, func(p OfflineService) {
		h.OfflineService = p
		h.maxWait, h.people = 6*time.Hour, []string{Lee, Kim, Joe, eve}
		for i := range old {
			start := now.Add(-28*24*time.Hour + time.Duration(i)*2*time.Hour + h.upTo(2*time.Hour))
			records = append(records, h.request(i, start, true))
		}
		h.maxWait, h.people = 20*time.Second, []string{Lee, Kim, Joe}
		for i := range recent {
			start := now.Add(-10*time.Minute + time.Duration(i)*10*time.Second + h.upTo(time.Second))
			records = append(records, h.request(old+i, start, false))
		}
		h.clock.Store(now.UnixNano())
		Check(s.T, h.Sweep(s.T.Context()))
	})
	s.Edit(eveInConfig, "")
	return records
}

func (h *history) now() time.Time { return time.Unix(0, h.clock.Load()) }

func (h *history) upTo(most time.Duration) time.Duration {
	return time.Duration(h.Int64N(int64(most)))
}

func oneOf[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// request makes the nth request, and takes it to some end. If it is old, one that is left open has expired.
func (h *history) request(n int, start time.Time, old bool) *record {
	h.clock.Store(start.UnixNano())
	r := &record{created: start, agent: "support-bot", user: Ana, customer: oneOf(h.Rand, customers...), order: oneOf(h.Rand, orders...)}
	arguments, approvals, outcome := h.chooseAction(r, fmt.Sprint("case ", n))
	prepared, err := h.Prepare(h.t.Context(), h.Agent(r.agent), r.action, []byte(arguments))
	if approvals == 0 {
		Equal(h.t, "the refusal's code", approval.CodeOf(err), approval.CodeRefused)
		r.link = fmt.Sprint("/log/", h.lastEntry())
		return r
	}
	Check(h.t, err)
	r.id, r.link = prepared.ID, approval.RequestPath(prepared.ID)
	h.decide(r, prepared, approvals)
	if r.state == approval.Approved && h.IntN(8) > 0 {
		h.run(r, prepared, outcome)
	}
	if r.state.Open() && old {
		r.state = approval.Expired
	} else if !r.state.Open() && r.state != approval.Unknown && h.IntN(10) == 0 {
		r.erased = true
		Check(h.t, h.Erase(h.t.Context(), h.Session(Root), prepared.Seq(), ""))
	}
	return r
}

// chooseAction returns a request's arguments, the approvals that it needs or 0 if it is refused, and how a run ends.
func (h *history) chooseAction(r *record, note string) (arguments string, approvals int, outcome approval.State) {
	r.action = oneOf(h.Rand, "refund", "send_email", "ship")
	switch r.action {
	case "refund":
		approvals = oneOf(h.Rand, 0, 1, 1, 2, 2, 2)
		amount := []string{"9000.00", "40.00", "900.00"}[approvals]
		return fmt.Sprintf(`{"order": %q, "amount": %q, "notify": [%q], "note": %q}`, r.order, amount, r.customer, note), approvals, approval.Succeeded
	case "send_email":
		if h.IntN(2) == 0 {
			r.agent, r.user = "other-bot", ""
		}
		return fmt.Sprintf(`{"to": [%q], "subject": "Order %s", "text": %q}`, r.customer, r.order, note), 1, approval.Succeeded
	}
	outcome = oneOf(h.Rand, approval.Succeeded, approval.Failed, approval.Partial, approval.Unknown, approval.Unknown)
	paths := map[approval.State][2]string{
		approval.Succeeded: {"ok", "ok"}, approval.Failed: {"refuse", "ok"}, approval.Partial: {"ok", "refuse"}, approval.Unknown: {"ok", "break"},
	}[outcome]
	return fmt.Sprintf(`{"order": %q, "to": %q, "pack": %q, "send": %q, "note": %q}`, r.order, r.customer, paths[0], paths[1], note), 1, outcome
}

// decide lets people approve, edit and deny a request until it is approved, ended or left waiting.
func (h *history) decide(r *record, prepared approval.Snapshot, approvals int) {
	ctx, agent, people := h.t.Context(), h.Agent(r.agent), h.people
	if approvals == 2 {
		people = []string{Lee, Kim} // finance
	}
	r.state = approval.Pending
	for votes, turn, edited := 0, h.IntN(len(people)), false; r.state == approval.Pending; turn++ {
		person := people[turn%len(people)]
		current, err := h.Get(ctx, agent, r.id)
		Check(h.t, err)
		switch roll := h.IntN(100); {
		case roll < 8:
			return
		case roll < 13:
			r.state = approval.Cancelled
			_, err = h.Cancel(ctx, agent, prepared.Token)
		case roll < 28:
			err = h.Deny(ctx, h.act(r, approval.EventDenied, person), r.id, "", "Not this one.")
			r.state, r.decided = approval.Denied, h.now()
		case roll < 50 && r.action == "refund" && !edited:
			votes, edited = 0, true
			err = h.Edit(ctx, h.act(r, approval.EventEdited, person), r.id, current.Digest, map[string]string{"count": "2"})
		default:
			err = h.Approve(ctx, h.act(r, approval.EventApproved, person), r.id, current.Digest, "")
			votes++
			if votes == approvals {
				r.state, r.decided = approval.Approved, h.now()
			}
		}
		Check(h.t, err)
	}
}

// run confirms a request, and has somebody settle half of those that end in doubt.
func (h *history) run(r *record, prepared approval.Snapshot, outcome approval.State) {
	_, err := h.Confirm(h.t.Context(), h.Agent(r.agent), prepared.Token, 0)
	Check(h.t, err)
	r.state = outcome
	if outcome == approval.Unknown && h.IntN(2) == 0 {
		r.state = approval.Succeeded
		Check(h.t, h.Settle(h.t.Context(), h.act(r, approval.EventSettled, oneOf(h.Rand, Root, Lee)), r.id, 0, true, "I looked."))
	}
}

// act lets some time pass, more often little than much, and records a decision. It returns the person's session.
func (h *history) act(r *record, kind approval.EventType, person string) approval.Session {
	h.clock.Add(int64(h.upTo(h.maxWait) >> h.IntN(10)))
	r.decisions = append(r.decisions, decision{kind, person})
	return h.Session(person)
}

func (h *history) lastEntry() (index int64) {
	Check(h.t, h.Ledger.Store.View(h.t.Context(), func(rd approval.Reader) error {
		size, err := rd.LogSize()
		index = size - 1
		return err
	}))
	return index
}
