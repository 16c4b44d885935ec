package tools

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/actions/internal/paging"
	"github.com/assent/assent/approval"
)

var update = flag.Bool("update", false, "rewrite the snapshots in testdata")

func mail(subject string) string {
	return fmt.Sprintf(`{"to": ["ada@example.com"], "subject": %q, "text": "Hi"}`, subject)
}

func TestToolsMatchTheirSnapshots(t *testing.T) {
	f := newFixture(t)
	list, err := f.ListTools(t.Context(), nil)
	f.must(err)
	f.equal(list.CacheScope, "private")
	parts := map[string]any{"reply": list.Tools[0].OutputSchema, "instructions": strings.Split(f.InitializeResult().Instructions, "\n")}
	parts["resources"], parts["prompts"] = f.listResources(), f.listPrompts()
	for _, tool := range list.Tools {
		f.equal(tool.OutputSchema, parts["reply"])
		bare := *tool
		bare.OutputSchema = nil
		parts[tool.Name] = bare
	}
	for name, part := range parts {
		got, err := json.MarshalIndent(part, "", "  ")
		f.must(err)
		got = regexp.MustCompile(`127.0.0.1:\d+`).ReplaceAll(got, []byte("HOST"))
		path := filepath.Join("testdata", name+".json")
		got = append(got, '\n')
		if *update {
			f.must(os.WriteFile(path, got, 0o644))
		}
		want, err := os.ReadFile(path)
		f.must(err)
		f.equal(string(got), string(want))
	}
	snapshots, _ := filepath.Glob("testdata/*.json")
	f.equal(len(parts), len(snapshots))
}

func TestAnAgentIsOfferedOnlyItsOwnActions(t *testing.T) {
	f := newFixture(t).as("mailer key")
	var names []string
	for tool, err := range f.Tools(t.Context(), nil) {
		f.must(err)
		names = append(names, tool.Name)
	}
	f.equal(names, []string{"cancel_request", "check_permission", "comment_request", "confirm_request", "get_request", "list_requests", "prepare_batch", "prepare_send_email"})
	f.wantContains(f.call("prepare_call_api", `{"method": "POST", "path": "/"}`).text, `"code":"forbidden"`, "Your actions are: send_email.")
}

// post sends a call as bytes, for what no well-behaved client would send.
func (f *fixture) post(authorization, arguments string) (status int, body string) {
	req, err := http.NewRequest(http.MethodPost, f.url, strings.NewReader(
		`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "prepare_send_email", "arguments": `+arguments+`}}`))
	f.must(err)
	req.Header = http.Header{
		"Authorization": {authorization}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Expect": {"100-continue"},
	}
	resp, err := http.DefaultClient.Do(req)
	f.must(err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	f.must(err)
	return resp.StatusCode, string(data)
}

func TestOnlyAKeyOpensTheEndpoint(t *testing.T) {
	f := newFixture(t)
	for authorization, want := range map[string]int{
		"": 401, "Bearer": 401, "Bearer wrong": 401, "Basic bot key": 401, "Bearer " + KeyHash("bot key"): 401, "bearer bot key": 200,
	} {
		status, _ := f.post(authorization, mail(authorization))
		f.equal(status, want)
	}
	f.wantContains(f.call("list_requests", `{}`).text, `"total":1}`)
}

func TestBadInputIsRefusedClearlyAndStoresNothing(t *testing.T) {
	f := newFixture(t)
	for _, c := range [][3]string{
		{"prepare_send_email", `{}`, "missing properties 'to', 'subject'"},
		{"prepare_send_email", `{"to": ["a@example.com"], "subject": "a", "text": "a", "dryRun": true}`, "'dryRun' not allowed (the arguments are"},
		{"prepare_send_email", `{"to": ["a@example.com"], "To": ["b@example.com"], "subject": "a", "text": "a"}`, "differ only in case"},
		{"prepare_send_email", `{"to": ["a@example.com"], "to": ["b@example.com"], "subject": "a", "text": "a"}`, "duplicate"},
		{"prepare_send_email", `{"to": ["a@example.com"], "subject": "a", "text": "a", "attachments": [{"filename": "a", "content_base64": "", "path": "/"}]}`, "'path' not allowed"},
		{"prepare_send_email", `{"to": [` + strings.Repeat(`"a@example.com",`, 100) + `"b@example.com"], "subject": "a", "text": "a"}`, "limit of 100"},
		{"prepare_send_email", `{"to": ["a@example.com"], "subject": "a", "text": "a", "repeat_of": "r"}`, "repeat_of is not"},
		{"prepare_delete_files", `{"paths": ["../secret"]}`, "invalid_input"},
		{"prepare_launch", `{}`, "Your actions are: call_api, delete_files, send_email."},
		{"confirm_request", `{"token": "t", "approved": true}`, "'approved' not allowed"},
		{"confirm_request", `{"token": "t", "wait_seconds": -1}`, "wait_seconds"},
		{"confirm_request", `{"token": "t"}`, "not_found"},
		{"cancel_request", `{"token": 7}`, "want string"},
		{"get_request", `{"request_id": "r", "detail": "all"}`, "'concise', 'full'"},
		{"list_requests", `{"since": "01/02/2030"}`, "such as 2026-01-31"},
		{"list_requests", `{"limit": 0}`, "limit"},
		{"list_requests", `{"cursor": "next"}`, "cursor"},
	} {
		a := f.call(c[0], c[1])
		f.equal(a.Status, "error")
		f.wantContains(a.text, c[2], "othing", `"retryable":false`)
	}
	_, body := f.post("Bearer bot key", "{\"to\": [\"a@example.com\"], \"subject\": \"a\", \"text\": \"\xff\"}")
	f.wantContains(body, "invalid_input", "UTF-8")
	f.wantContains(f.call("list_requests", `{}`).text, `"requests":[],"total":0`)
}

func TestACallMayHaveSixteenMiB(t *testing.T) {
	f := newFixture(t)
	with := func(size int) string {
		return `{"to": ["a@example.com"], "subject": "a", "text": "a", "attachments": [{"filename": "a", "content_base64": "` + strings.Repeat("A", size) + `"}]}`
	}
	status, body := f.post("Bearer bot key", with(maxCall))
	f.equal(status, http.StatusRequestEntityTooLarge)
	f.wantContains(body, "16 MiB")
	_, body = f.post("Bearer bot key", with(maxCall-1000))
	f.wantContains(body, `"status":"pending"`)
}

func TestPrepareSaysWhatToDoNext(t *testing.T) {
	f := newFixture(t)
	a := f.call("prepare_send_email", mail("Your refund"))
	f.equal(a.Summary, `Send "Your refund" to ada@example.com`)
	f.equal(a.ApprovalURL, "http://localhost:8470/r/"+a.RequestID)
	f.wantContains(a.text, `"next_actions":[{"tool":"confirm_request","arguments":{"token":"`+a.Token+`"}}]`, `"expires_at":"20`)
}

func TestEveryStateButSuccessIsAnErrorThatSaysWhatHappened(t *testing.T) {
	for state, want := range map[approval.State]string{
		"pending": "approval_pending true", "approved": "approval_pending true", "running": "still_running true", "succeeded": " false",
		"failed": "failed false", "partial": "partial false", "unknown": "outcome_unknown false",
		"denied": "denied false", "cancelled": "cancelled false", "expired": "expired false", "stale": "stale false",
	} {
		o := describeState(approval.Snapshot{Request: &approval.Request{State: state, Denial: &approval.Vote{}, Steps: []approval.Step{{}}}})
		claimsNothing, didNothing := strings.Contains(o.Message, "Nothing happened"), state == "failed" || !state.Open() && !state.Ran()
		if got := fmt.Sprint(o.Code, " ", o.Retryable); got != want || claimsNothing != didNothing {
			t.Errorf("%s: got %+v, want %s", state, o, want)
		}
	}
}

func TestCancelWorksUntilTheRun(t *testing.T) {
	f := newFixture(t)
	a := f.call("prepare_send_email", mail("one"))
	f.wantContains(f.call("cancel_request", token(a)).text, `"status":"cancelled"`, `"replayed":false`)
	again := f.call("cancel_request", token(a))
	f.wantReplayed(again.Reply)
	if again.Error != nil {
		t.Fatalf("a second cancel failed: %s", again.text)
	}
	f.equal(f.call("confirm_request", token(a)).Error.Code, approval.CodeCancelled)
	f.wantContains(f.call("cancel_request", token(f.run("prepare_send_email", mail("two")))).text, `"code":"refused"`, "too late", "It has happened")
}

func TestALongResultComesInPagesThatAddUp(t *testing.T) {
	f := newFixture(t)
	value := `{"n":9007199254740993,"text":"` + strings.Repeat(`é\"😀`, 20_000) + `"}`
	a := f.run("prepare_call_api", `{"method": "POST", "path": "/", "json": `+value+`}`)
	f.equal(a.Status, "succeeded")
	if len(a.Result) > paging.Small {
		t.Fatalf("the first page has %d bytes, want at most %d", len(a.Result), paging.Small)
	}
	var whole []string
	for {
		var page paging.Page
		f.must(json.Unmarshal(a.Result, &page))
		whole = append(whole, page.Text)
		if len(a.NextActions) == 0 {
			break
		}
		arguments, _ := json.Marshal(a.NextActions[0].Arguments)
		a = f.call(a.NextActions[0].Tool, string(arguments))
	}
	f.equal(strings.Join(whole, ""), `{"body":`+value+`,"status":200}`)
	f.wantContains(f.call("get_request", `{"request_id": "`+a.RequestID+`", "cursor": "9999999"}`).text, "invalid_input")
}

func TestGetGivesTheDecisionAndOnRequestTheHistory(t *testing.T) {
	f := newFixture(t)
	id := f.run("prepare_send_email", mail("one")).RequestID
	concise := f.call("get_request", `{"request_id": "`+id+`"}`)
	f.wantContains(concise.text, `"decisions":[{"by":"ana@example.com","decision":"approved"}]`, "message_id")
	f.equal(len(concise.History), 0)
	var types []approval.EventType
	for _, e := range f.call("get_request", `{"request_id": "`+id+`", "detail": "full"}`).History {
		types = append(types, e.Type)
	}
	f.equal(types, []approval.EventType{"prepared", "approved", "step_started", "step_finished"})
}

func TestListFiltersAndPages(t *testing.T) {
	f := newFixture(t)
	began := time.Now().UTC()
	for i := range 7 {
		f.call("prepare_send_email", mail(fmt.Sprint("Invoice ", i)))
	}
	f.run("prepare_send_email", mail("Grüße 7"))
	f.call("prepare_call_api", `{"method": "POST", "path": "/8", "agent_note": "For the INVOICE"}`)
	for filter, want := range map[string]string{
		`"limit": 4.0`:        "8765|4321|0",
		`"status": "pending"`: "86543|210",
		`"text": "invoice"`:   "86543|210",
		`"text": "GRÜ"`:       "7",
		`"action": "send_email", "status": "pending", "limit": 7`: "6543210",
		`"action": "call_api"`: "8",
		fmt.Sprintf(`"since": %q, "until": %q`, began.Format(time.DateOnly), time.Now().UTC().Format(time.DateOnly)): "87654|3210",
		fmt.Sprintf(`"until": %q`, began.Format(time.RFC3339)):                                                       "",
		`"since": "2999-01-01"`: "",
	} {
		var pages []string
		for cursor := ""; len(pages) == 0 || cursor != ""; {
			var page listing
			f.must(json.Unmarshal(f.call("list_requests", fmt.Sprintf(`{%s, "cursor": %q}`, filter, cursor)).Result, &page))
			var digits []byte
			for _, r := range page.Requests {
				digits = append(digits, r.Summary[strings.IndexAny(r.Summary, "012345678")])
			}
			pages, cursor = append(pages, string(digits)), page.NextCursor
			f.equal(page.Total, len(strings.ReplaceAll(want, "|", "")))
		}
		f.equal(strings.Join(pages, "|"), want)
	}
}

func TestALoneMatchLeadsToItsRequest(t *testing.T) {
	f := newFixture(t)
	one := f.call("prepare_send_email", mail("one"))
	f.call("prepare_send_email", mail("two"))
	f.wantContains(f.call("list_requests", `{"text": "one"}`).text, one.ApprovalURL, `[{"tool":"get_request","arguments":{"request_id":"`+one.RequestID+`"},"when":`)
	f.equal(len(f.call("list_requests", `{"limit": 1}`).NextActions), 0)
}

func TestCheckPermissionAnswersWithoutPreparing(t *testing.T) {
	f := newFixture(t).as("mailer key")
	for arguments, want := range map[string]string{
		`{"action": "send_email"}`:                                 `{"allowed":true,"approvals":1,"approvers":["ana@example.com"]}`,
		`{"action": "send_email", "arguments": ` + mail("x") + `}`: `"allowed":true,"approvals":1,"approvers":["ana@example.com"],"summary":"Send`,
		`{"action": "send_email", "arguments": {}}`:                `"allowed":false,"code":"invalid_input"`,
		`{"action": "call_api"}`:                                   `"allowed":false,"code":"forbidden"`,
	} {
		a := f.call("check_permission", arguments)
		f.equal(a.Status, "ok")
		f.wantContains(string(a.Result), want)
	}
	f.wantContains(f.call("list_requests", `{}`).text, `"total":0`)
}
