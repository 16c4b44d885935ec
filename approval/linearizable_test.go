package approval_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func TestRacingCallsAreLinearizableOnTheFile(t *testing.T) {
	t.Parallel()
	r := newRace(newHarness(t))
	r.join(r.ledger())
	r.checkLinearizable(t)
}

// race has services on one store, with a clock that moves only when a client says "wait".
type race struct {
	*harness
	world    *serverCalls
	services []*Service
	seconds  atomic.Int64
	// voting keeps the clock still during a vote, which reads the time a moment before others can see the vote.
	voting sync.RWMutex
}

func newRace(h *harness) *race { return &race{harness: h, world: h.newServerCalls()} }

// join adds a service, which also becomes the harness's.
func (r *race) join(ledger Ledger) *Service {
	began := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	ledger.Now = func() time.Time { return began.Add(time.Duration(r.seconds.Load()) * time.Second) }
	r.Service = r.world.service(ledger, directory())
	r.services = append(r.services, r.Service)
	return r.Service
}

// checkLinearizable has several clients call at once about one request, many times over. Their answers and
// effects, and the server's own, must be the model's, in some order in which no call comes before one that had returned.
func (r *race) checkLinearizable(t *testing.T) {
	const requests = 100
	random := rand.New(rand.NewPCG(1, 1))
	seen, overlaps := map[string]int{}, 0
	for number := range requests {
		m := newModel(amounts[number%2], number%4 >= 2)
		h := &raceHistory{race: r, t: t, request: r.world.newRequest(number, m)}
		end := h.run(racingScripts(random, m))
		seen[string(end)]++

		slices.SortFunc(h.operations, func(a, b porcupine.Operation) int { return int(a.Call - b.Call) })
		var lines strings.Builder
		for i, op := range h.operations {
			fmt.Fprintf(&lines, "%d to %d: %+v gave %+v\n", op.Call, op.Return, op.Input, op.Output)
			if i > 0 && op.Call < h.operations[i-1].Return {
				overlaps++
			}
			seen[outcomeOf(m, end, op.Input.(call), op.Output.(answer))]++
		}
		if !porcupine.CheckOperations(porcupine.Model{Init: func() any { return m }, Step: racingStep}, h.operations) {
			t.Fatalf("no order explains these calls on a %s request (delayed: %t):\n%s", m.amount, m.delayed, &lines)
		}
	}
	delete(seen, "")
	t.Log(overlaps, "calls began while the one before was under way, and these were seen:", seen)
	if overlaps < requests {
		t.Error("the calls did not race")
	}
	for _, want := range []string{"succeeded", "denied", "cancelled", "run by server", "run by confirm", "undone"} {
		if seen[want] == 0 {
			t.Error("never seen:", want)
		}
	}
}

// outcomeOf names the outcomes that show who won a race, and returns "" for others.
func outcomeOf(m model, end State, c call, a answer) string {
	undo := m.delayed && c.verb == "deny"
	switch {
	case a.sent != "":
		return "run by " + c.verb
	case undo && a.code == "":
		return "undone"
	case undo && a.code == CodeRefused && end.Ran():
		return "too late to undo"
	}
	return ""
}

// raceHistory records the calls on one request.
type raceHistory struct {
	race    *race
	t       *testing.T
	request modelRequest

	ticks      atomic.Int64
	mu         sync.Mutex
	operations []porcupine.Operation
}

// run makes the first calls, has a client follow each script, and returns the state in which the request comes to rest.
func (h *raceHistory) run(first []call, scripts [][]call) State {
	var firstStep atomic.Int64
	serverSent := newSentSteps()
	h.race.world.set(h.request, activeCall{sent: func(step string) {
		firstStep.CompareAndSwap(0, h.ticks.Add(1))
		serverSent.add(step)
	}})

	for _, c := range first {
		h.record(0, c)
	}
	var clients sync.WaitGroup
	start := make(chan struct{})
	for client, script := range scripts {
		clients.Go(func() {
			<-start
			for _, c := range script {
				h.record(client, c)
			}
		})
	}
	close(start)
	clients.Wait()
	h.awaitRest()
	end := h.record(0, call{verb: "get"}).state
	if sent := serverSent.take(); sent != "" { // nobody saw the claim begin, but it came before the first step
		h.add(porcupine.Operation{Input: call{verb: "server"}, Output: answer{state: end, sent: sent}, Return: firstStep.Load()})
	}
	return end
}

// awaitRest lets the server run an approved request that has a standing confirm. It confirms nothing.
func (h *raceHistory) awaitRest() {
	get := func() Snapshot {
		snap, err := h.race.Get(h.t.Context(), h.request.agent, h.request.ID)
		h.race.must(err)
		return snap
	}
	if snap := get(); snap.State == Approved && snap.Stands() {
		h.record(0, call{verb: "switch"})
		h.record(0, call{verb: "wait", seconds: secondsOfDelay})
	}
	limit := time.Now().Add(time.Minute)
	for snap := get(); snap.State == Running || snap.State == Approved && snap.Stands(); snap = get() {
		if time.Now().After(limit) {
			h.t.Fatalf("the request stays %s after %+v", snap.State, h.operations)
		}
		time.Sleep(time.Millisecond)
	}
}

func (h *raceHistory) record(client int, c call) answer {
	op := porcupine.Operation{Input: c, Call: h.ticks.Add(1)}
	got := h.perform(h.race.services[client%len(h.race.services)], c)
	op.Return = h.ticks.Add(1)
	if c.verb == "stand" { // which is two transactions: it stores the confirm, and then goes on as any confirm
		op.Output = answer{}
		h.add(op)
		op.Input = call{verb: "confirm"}
	}
	op.Output = got
	h.add(op)
	return got
}

func (h *raceHistory) perform(service *Service, c call) answer {
	r := h.race
	switch c.verb {
	case "approve":
		r.voting.RLock()
		defer r.voting.RUnlock()
	case "wait":
		r.voting.Lock()
		r.seconds.Add(int64(c.seconds))
		r.voting.Unlock()
	}
	got := h.request.perform(h.t.Context(), service, directory(), c)
	if c.verb == "wait" || c.verb == "switch" && !c.yes { // the server's timers follow the real clock, so end them early
		for _, s := range r.services {
			s.Changed("")
		}
	}
	return got
}

func (h *raceHistory) add(op porcupine.Operation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, op)
}

// racingScripts returns the calls that come first, and then those of each client. A request without a delay starts
// with a race of votes. One with a delay is approved first, and two clients each let the delay pass.
func racingScripts(random *rand.Rand, m model) (first []call, scripts [][]call) {
	oneOf := func(words string) string { all := strings.Fields(words); return all[random.IntN(len(all))] }
	confirms := []string{"confirm confirm confirm ", "stand ", "confirm confirm stand "}[random.IntN(3)]
	// In some races nobody objects, since most would otherwise end before the claim.
	objections := []string{"deny cancel ", "deny ", ""}[random.IntN(3)]
	if strings.Contains(confirms, "stand") && random.IntN(3) > 0 {
		first = append(first, call{verb: "stand"})
	}
	calls := 5
	if m.delayed {
		calls = 3
		first = append(first, call{verb: "approve", who: "l", shown: m.amount}, call{verb: "approve", who: "k", shown: m.amount})
	}
	scripts = make([][]call, 5)
	for client := range scripts {
		for turn := range calls {
			verbs := confirms + objections + "approve approve edit switch get"
			if turn == 0 {
				verbs = confirms + "approve approve approve approve approve approve edit"
			}
			scripts[client] = append(scripts[client], call{
				verb: oneOf(verbs), who: oneOf("l k l k a j"), yes: random.IntN(2) == 0,
				shown: oneOf(strings.Repeat(m.amount+" ", 4) + "small large"), amount: oneOf("small large"),
			})
		}
		if m.delayed && client < 2 {
			scripts[client][random.IntN(calls)] = call{verb: "wait", seconds: secondsOfDelay}
		}
	}
	return first, scripts
}

func racingStep(state, input, output any) (bool, any) {
	m, c, got := state.(model), input.(call), output.(answer)
	// A confirm that has seen it due may report the stop switch although the request has ended meanwhile.
	if m.held && got == (answer{code: CodeUnavailable}) && m.state != Pending && m.dueIn == 0 {
		return c.verb == "confirm", m
	}
	// A run takes effect at its claim. Others can see it under way, and the switch can hold its second step.
	if got.state == Partial && got.sent != "" {
		got.sent += "mail "
	}
	if got.state == Running || got.state == Partial {
		got.state = Succeeded
	}
	if c.verb == "server" {
		got.state = "" // it answers nobody
	}
	m, want := m.after(c)
	return got == want, m
}
