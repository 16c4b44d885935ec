package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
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

func TestAStepsRefusalOfAnEditedValueStandsBesideItsField(t *testing.T) {
	s := Install(t).Edit("\nactions:\n", `
actions:
  greet:
    input: {required: [who, topic], properties: {who: {type: string, title: Customer}, topic: {type: string}}}
    editable: [who, topic]
    steps:
      - {uses: mail.send, with: {to: ["${{ args.who }}"], subject: "${{ args.topic }}", text: Hello}}
      - {uses: shop.request, with: {method: POST, path: /greeted}}
`).Start()
	approver, r := s.Person(Lee), s.Agent(BotKey).Prepare("greet", `{"who": "ada@example.com", "topic": "Hello"}`)
	EditRequest(approver, r, "arg.topic", strings.Repeat("x", 1000)).Is(http.StatusBadRequest, "Topic: Enter at most 998 characters.")
	EditRequest(approver, r, "arg.who", "ada").Is(http.StatusBadRequest, "Customer: Step send")
}

func TestClearingAValueLeavesItOutOrMakesItNullOrItsDefault(t *testing.T) {
	s := InstallTeam(t).Edit("required: [order, amount]", "required: [order, amount, count]").
		Edit("count: {type: integer}", `count: {type: [integer, "null"]}`).
		Edit("note: {type: string}", "note: {type: string, default: None}").
		Edit("[usual, instant]", "[usual, 2]").Start()
	bot, approver := s.Agent(BotKey), s.Person(Lee)
	r := bot.Prepare("refund", `{"order": "A", "amount": "1.00", "count": 3, "note": "Broken", "speed": "usual", "notify": ["ada@example.com"]}`)
	approver.Open(r.ApprovalURL+"/edit").Is(http.StatusOK, "Count (optional)", "If left empty, it is None.")
	EditRequest(approver, r, "arg.count", "", "arg.note", " ", "arg.notify", "", "arg.speed", "2").Press("Approve")
	<-ConfirmInBackground(bot, r)
	Contains(t, s.Shop.Calls.String(), `{"amount":"1.00","count":null,"note":"None","order":"A","speed":2}`)
}

func TestTheSameEditSentAtOnceManyTimesIsOneEdit(t *testing.T) {
	s := InstallTeam(t).Start()
	bot, outsider, colleague := s.Agent(BotKey), s.Person(Joe), s.Person(Lee)
	r := bot.Prepare("refund", RefundOf("A", "1.00"))
	form := outsider.Open(r.ApprovalURL + "/edit")
	pages := make([]Page, 4)
	var clicks sync.WaitGroup
	for i := range pages {
		clicks.Go(func() { pages[i] = form.Press("Save", "arg.amount", " 600.00") }) // which hands it to finance
	}
	clicks.Wait()
	for _, pg := range pages {
		pg.Is(http.StatusOK, "Refund 600.00 EUR")
	}
	Equal(t, "edits", strings.Count(bot.Confirm(r).Text, "edited the request"), 1)
	form.Press("Save", "arg.amount", "601.00").Is(http.StatusForbidden, "Nothing was changed", "What you typed", "601.00")
	SubmitVote(colleague, form, "Save", "arg.amount", " 600.00").Is(http.StatusConflict, "joe@example.com saved an edit first")
}
