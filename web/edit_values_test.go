package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// readEditedNote returns the edited note as an agent gets it, and how many calls that takes.
func readEditedNote(t *testing.T, bot Agent, r Reply) (note string, calls int) {
	t.Helper()
	var joined string
	for more := `"detail": "full"`; more != ""; calls++ {
		var reply struct {
			Edited struct {
				Note, Text string
				NextCursor string `json:"next_cursor"`
			} `json:"edited_arguments"`
		}
		Check(t, json.Unmarshal([]byte(bot.Call("get_request", fmt.Sprintf(`{"request_id": %q, %s}`, r.RequestID, more)).Text), &reply))
		note, joined, more = reply.Edited.Note, joined+reply.Edited.Text, ""
		if reply.Edited.NextCursor != "" {
			more = fmt.Sprintf(`"cursor": %q`, reply.Edited.NextCursor)
		}
	}
	if joined == "" {
		return note, calls
	}
	var whole struct{ Note string }
	Check(t, json.Unmarshal([]byte(joined), &whole))
	return whole.Note, calls
}

func TestTheLogAndTheAgentHaveTheWholeOfALongEditUntilItIsErased(t *testing.T) {
	s := InstallTeam(t).Start()
	bot, approver, admin := s.Agent(BotKey), s.Person(Lee), s.Person(Root)
	middle := strings.Repeat(" très long", 74)
	r := bot.Prepare("refund", fmt.Sprintf(`{"order": "A", "amount": "1.00", "note": "First%s last"}`, middle))
	EditRequest(approver, r, "arg.amount", "2.00")
	Lacks(t, bot.Confirm(r).Text, "are cut")

	EditRequest(approver, r, "arg.note", "Opening"+middle+" closing")
	Contains(t, bot.Confirm(r).Text, "Long values are cut", "edited_arguments")
	note, calls := readEditedNote(t, bot, r)
	Equal(t, "note", note, "Opening"+middle+" closing")
	Equal(t, "calls", calls, 1)
	Contains(t, approver.Open(r.ApprovalURL+"/receipt").Source, `"was":"First`+middle+` last","now":"Opening`+middle+` closing"`)

	long := strings.Repeat(`"é" `, 15_000) + "end"
	EditRequest(approver, r, "arg.note", long)
	AtMost(t, "bytes in a reply", len(bot.Confirm(r).Text), 5000)
	note, calls = readEditedNote(t, bot, r)
	Equal(t, "long note", note, long)
	Greater(t, "calls", calls, 2)
	for _, cursor := range []string{"e", "e-1", "e9999999"} {
		Equal(t, "code", bot.Call("get_request", fmt.Sprintf(`{"request_id": %q, "cursor": %q}`, r.RequestID, cursor)).Error.Code, "invalid_input")
	}

	approver.Open(r.ApprovalURL).Press("Deny")
	admin.Open(r.ApprovalURL).Press("Erase for good").Is(http.StatusOK, "erased")
	Lacks(t, bot.Call("get_request", fmt.Sprintf(`{"request_id": %q, "detail": "full"}`, r.RequestID)).Text, "edited_arguments", "très", "error")
	Lacks(t, admin.Open(r.ApprovalURL+"/receipt").Source, "très")
}
