package approval_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func TestRacingCallsAreLinearizableOnTheFile(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.Service = h.serviceWithRules(h.ledger(), directory())
	h.checkLinearizable(t, h.Service)
}

// checkLinearizable has several clients call at once about one request, many times over. Their answers and
// effects must be the model's, in some order in which no call comes before one that had returned.
func (h *harness) checkLinearizable(t *testing.T, services ...*Service) {
	const requests, clients, calls = 150, 5, 5
	random, people := rand.New(rand.NewPCG(1, 1)), directory()
	ends, overlaps := map[State]int{}, 0
	for number := range requests {
		amount := amounts[number%2]
		s := h.newModelRequest(number, amount)
		var clock atomic.Int64
		var wg sync.WaitGroup
		history, start := make([]porcupine.Operation, clients*calls+1), make(chan struct{})
		record := func(i int, c call) {
			op := porcupine.Operation{ClientId: i / calls, Input: c, Call: clock.Add(1)}
			op.Output = s.perform(t.Context(), services[op.ClientId%len(services)], people, c)
			op.Return = clock.Add(1)
			history[i] = op
		}
		for client := range clients {
			script := make([]call, calls)
			for i := range script {
				script[i] = racingCall(random, amount, i)
			}
			wg.Go(func() {
				<-start
				for i, c := range script {
					record(client*calls+i, c)
				}
			})
		}
		close(start)
		wg.Wait()
		record(clients*calls, call{verb: "get"})
		ends[history[clients*calls].Output.(answer).state]++

		slices.SortFunc(history, func(a, b porcupine.Operation) int { return int(a.Call - b.Call) })
		var lines strings.Builder
		for i, op := range history {
			fmt.Fprintf(&lines, "%d to %d: %+v gave %+v\n", op.Call, op.Return, op.Input, op.Output)
			if i > 0 && op.Call < history[i-1].Return {
				overlaps++
			}
		}
		if !porcupine.CheckOperations(porcupine.Model{Init: func() any { return newModel(amount) }, Step: racingStep}, history) {
			t.Fatalf("no order explains these calls on a %s request:\n%s", amount, &lines)
		}
	}
	t.Log(overlaps, "calls began while the one before was under way, and the requests ended as", ends)
	if overlaps < requests || ends[Succeeded] == 0 || ends[Denied] == 0 || ends[Cancelled] == 0 {
		t.Error("the calls did not race, or one kind never won")
	}
}

// racingCall starts with votes, so that the calls that end a request mostly meet an approved one.
func racingCall(random *rand.Rand, amount string, turn int) call {
	oneOf := func(words string) string { all := strings.Fields(words); return all[random.IntN(len(all))] }
	verbs := "confirm confirm confirm confirm approve approve deny cancel edit switch get"
	if turn == 0 {
		verbs = "approve approve approve approve approve confirm edit"
	}
	return call{
		verb: oneOf(verbs), who: oneOf("l k l k a j"), yes: random.IntN(2) == 0,
		shown: oneOf(strings.Repeat(amount+" ", 4) + "small large"), amount: oneOf("small large"),
	}
}

func racingStep(state, input, output any) (bool, any) {
	m, got := state.(model), output.(answer)
	// A confirm that has seen an approval may report the stop switch although the request has ended meanwhile.
	if m.held && got == (answer{code: CodeUnavailable}) && m.state != Pending {
		return input.(call).verb == "confirm", m
	}
	// A run takes effect at its claim. Others can see it under way, and the switch can hold its second step.
	if got.state == Partial && got.sent != "" {
		got.sent += "mail "
	}
	if got.state == Running || got.state == Partial {
		got.state = Succeeded
	}
	m, want := m.after(input.(call))
	return got == want, m
}
