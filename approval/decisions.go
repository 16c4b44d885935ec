package approval

import (
	"slices"

	"github.com/assent/assent/approval/audit"
)

// RowDecision is something that a person did to a request. It is known even after an erasure.
type RowDecision struct {
	// Type is EventApproved, EventDenied, EventEdited or EventSettled.
	Type   EventType
	Person string
	// Withdrawn is set on an approval that the request no longer has, as after an edit.
	Withdrawn bool
}

func (t EventType) isDecision() bool {
	return t == EventApproved || t == EventDenied || t == EventEdited || t == EventSettled
}

// byDecision returns the term of the requests on which the person, or with "" anybody, made a decision of that type.
func byDecision(t EventType, person string) Term {
	return term("log", string(decisionFacet), string(t), person)
}

// readDecisions returns a request's decisions, oldest first. One that was repeated appears once, at its last time.
func readDecisions(log audit.Log, r *Request) (decisions []RowDecision, _ error) {
	for _, index := range r.Entries[1:] {
		e, err := readEntry(log, index)
		if err != nil {
			return nil, err
		}
		if !e.Type.isDecision() {
			continue
		}
		person := e.Actor.Name()
		decision := RowDecision{Type: e.Type, Person: person, Withdrawn: e.Type == EventApproved && !r.ApprovedBy(person)}
		decisions = slices.DeleteFunc(decisions, func(earlier RowDecision) bool { return earlier == decision })
		decisions = append(decisions, decision)
	}
	return decisions, nil
}
