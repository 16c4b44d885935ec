package approval_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// stopsText returns each active stop's agent and reason.
func (h *harness) stopsText() (text string) {
	stops, err := h.Stops(h.t.Context(), ana.Person)
	h.must(err)
	for _, stop := range stops {
		text += fmt.Sprintf("%s(%s)", stop.Whom(), stop.Reason)
	}
	return text
}

func TestAStopsReasonIsErasedAndTheStopStays(t *testing.T) {
	scenario(t, func(h *harness) {
		ctx := h.t.Context()
		h.must(h.Switch(ctx, ana, Switch{On: true, Agent: "other", Reason: "It wrote to " + ann}))
		h.must(h.Switch(ctx, ana, Switch{Agent: "other", Reason: ann + " is content"}))
		h.must(h.Switch(ctx, ana, Switch{On: true, Agent: "bot", Reason: "Again " + ann}))
		h.must(h.Switch(ctx, ana, Switch{On: true, Agent: "third", Reason: "Too fast"}))
		h.equal("the log's search", h.searchNames(Filter{Text: ann}), "stop_set, stop_lifted, stop_set")

		h.equal("erased", h.eraseAll(ann), 3)
		h.equal("stops", h.stopsText(), "bot()third(Too fast)")
		h.wantBlocked(h.approve(h.prepare("charge")))
		h.equal("by the reason", h.searchNames(Filter{Text: ann}), "")
		file, _ := h.export()
		h.equal("the address in the log", strings.Count(file, ann), 0)
	})
}

func TestTheLogVerifiesWhicheverEndOfAStopIsErased(t *testing.T) {
	scenario(t, func(h *harness) {
		record := func(typ EventType, agent, reason string, entries ...int64) {
			h.must(h.ledger().Record(h.t.Context(), Event{Type: typ, Actor: Operator, Detail: Detail{Agent: agent, Reason: reason, Entries: entries}}))
		}
		record(EventStopSet, "", ann)
		record(EventStopLifted, "", "", 0)
		record(EventStopSet, "", "")
		record(EventStopLifted, "", ann, 2)
		record(EventStopSet, "bot", ann)
		record(EventStopLifted, "bot", ann, 4)
		h.run("between")
		record(EventStopSet, "other", ann)

		h.equal("erased", h.eraseAll(ann), 5)
		h.equal("stops", h.stopsText(), "other()")
		h.equal("another agent's request", h.run("afterwards").State, Succeeded)
		h.equal("by the reason", h.searchNames(Filter{Text: ann}), "")
		file, report := h.export()
		h.equal("the address in the log, and erased entries", [2]int{strings.Count(file, ann), report.Erased}, [2]int{0, 6})
	})
}
