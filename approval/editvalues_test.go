package approval

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/approval/audit"
)

// argumentsLog is a log in which each entry has a plan with those arguments.
type argumentsLog struct {
	audit.Log
	arguments []string
}

func (l argumentsLog) Content(index int64) (audit.Content, error) {
	return audit.Content{Data: json.RawMessage(`{"plan": {"arguments": ` + l.arguments[index] + `}}`)}, nil
}

func TestEditsThatWereLoggedClippedAreReadWhole(t *testing.T) {
	long := strings.Repeat("é", 600)
	log := argumentsLog{arguments: []string{fmt.Sprintf(`{"text":"a%s"}`, long), "", fmt.Sprintf(`{"text":"b%s"}`, long), fmt.Sprintf(`{"text":"b%[1]s!","list":["%[1]s"]}`, long)}}
	history := []Event{
		{Index: 0, Type: EventPrepared},
		{Index: 1, Type: EventApproved},
		{Index: 2, Type: EventEdited, Detail: Detail{Differences: []Difference{{"text", fmt.Sprintf("a%.498s…", long), fmt.Sprintf("b%.498s…", long)}}}},
		{Index: 3, Type: EventEdited, Detail: Detail{Differences: []Difference{{"text", `…éé"`, `…éé!"`}, {"list", "(not there)", fmt.Sprintf(`["%.497s…`, long)}}}},
	}
	if err := completeEdits(log, history); err != nil {
		t.Fatal(err)
	}
	got := slices.Concat(history[2].Differences, history[3].Differences)
	want := []Difference{{"text", "a" + long, "b" + long}, {"text", "b" + long, "b" + long + "!"}, {"list", "(not there)", `["` + long + `"]`}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
