package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

func (f *fixture) listResources() []any {
	plain, err := f.ListResources(f.t.Context(), nil)
	f.must(err)
	templates, err := f.ListResourceTemplates(f.t.Context(), nil)
	f.must(err)
	return []any{plain.Resources, templates.ResourceTemplates}
}

// read checks what holds of every resource: it is private JSON that is never cached, and reading it writes nothing.
func (f *fixture) read(uri string) string {
	f.t.Helper()
	before := f.logSize()
	result, err := f.ReadResource(f.t.Context(), &mcp.ReadResourceParams{URI: uri})
	f.must(err)
	c := result.Contents[0]
	f.equal([]any{result.Cacheable, c.URI, c.MIMEType, json.Valid([]byte(c.Text)), f.logSize()},
		[]any{mcp.Cacheable{CacheScope: "private"}, uri, "application/json", true, before})
	return c.Text
}

// refusal returns a protocol error as its code and message.
func (f *fixture) refusal(_ any, err error) string {
	f.t.Helper()
	e, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		f.t.Fatal("not a protocol error:", err)
	}
	return fmt.Sprint(e.Code, " ", e.Message)
}

func (f *fixture) cannotRead(uri string) string {
	f.t.Helper()
	return f.refusal(f.ReadResource(f.t.Context(), &mcp.ReadResourceParams{URI: uri}))
}

func TestResourcesShowOnlyTheAgentsActions(t *testing.T) {
	f := newFixture(t)
	f.wantContains(f.read("assent://actions"), `"name":"call_api"`, `"name":"delete_files"`, `"name":"send_email"`)

	mailer := f.as("mailer key")
	var index actionIndex
	f.must(json.Unmarshal([]byte(mailer.read("assent://actions")), &index))
	f.equal([]any{len(index.Actions), index.Actions[0].Tool}, []any{1, "prepare_send_email"})
	f.wantContains(mailer.read("assent://actions/send_email"), `"description":"Send one email`, `"subject":{`, `"permission":{"allowed":true,"approvals":1,"approvers":["ana@example.com"]}`)
	for _, uri := range []string{"assent://actions/call_api", "assent://actions/launch", "assent://actions/", "assent://actions/send_email/x"} {
		f.equal(mailer.cannotRead(uri), mailer.cannotRead("assent://nothing"))
	}
}

func TestARequestsResourceIsWhatGetRequestGives(t *testing.T) {
	f := newFixture(t)
	a := f.run("prepare_call_api", `{"method": "POST", "path": "/", "json": {"n": 9007199254740993}}`)
	got := f.read("assent://requests/" + a.RequestID)
	f.equal(got, f.call("get_request", `{"request_id": "`+a.RequestID+`", "detail": "full"}`).text)
	f.wantContains(got, "9007199254740993", `"history"`)
}

func TestAnothersRequestsDoNotExist(t *testing.T) {
	f := newFixture(t)
	empty := func() []string {
		return []string{f.read("assent://pending"), f.read("assent://stats"), f.prompt("activity_report")[1], f.prompt("review_unsettled")[1]}
	}
	before := empty()
	for _, other := range []approval.Agent{{Name: "mailer"}, {Name: "bot", User: ana.Email}} {
		other.Actions = []string{"*"}
		s, err := f.service.Prepare(t.Context(), other, "send_email", []byte(mail("private")))
		f.must(err)
		f.equal(f.cannotRead("assent://requests/"+s.ID), f.cannotRead("assent://nothing"))
	}
	f.equal(f.cannotRead("assent://requests/none"), f.cannotRead("assent://nothing"))
	f.equal(empty(), before)
}

func TestPendingIsBoundedAndStatsCountEverything(t *testing.T) {
	f := newFixture(t)
	for i := range maxListed + 2 {
		f.call("prepare_send_email", mail(fmt.Sprint("Invoice ", i)))
	}
	approved, done := f.call("prepare_send_email", mail("approved")), f.run("prepare_call_api", `{"method": "POST", "path": "/"}`)
	f.must(f.approve(approved.RequestID))
	f.equal(f.read("assent://stats"), `{"total":24,"by_status":{"approved":1,"pending":22,"succeeded":1},"by_action":{"call_api":1,"send_email":23}}`)

	text := f.read("assent://pending")
	var lists map[string]listing
	f.must(json.Unmarshal([]byte(text), &lists))
	pending := lists["pending"]
	f.equal([]any{len(pending.Requests), pending.Total, lists["approved"].Requests[0].RequestID}, []any{maxListed, maxListed + 2, approved.RequestID})
	f.equal(pending.Requests[0].ApprovalURL, "http://localhost:8470/r/"+pending.Requests[0].RequestID)
	if strings.Contains(text, done.RequestID) || strings.Contains(text, approved.Token) {
		t.Fatalf("the finished request %s or the token %s is in %s", done.RequestID, approved.Token, text)
	}
	f.wantContains(f.call("list_requests", `{"status": "pending", "cursor": "`+pending.NextCursor+`"}`).text, `Invoice 1\"`, `Invoice 0\"`)
}

func TestAPanicInAResourceOrPromptIsOnlyAnError(t *testing.T) {
	catalog, err := actions.NewCatalog(actions.Site{}, nil, nil)
	f := &fixture{t: t}
	f.must(err)
	withoutService := httptest.NewServer(NewHandler(Config{
		Catalog: catalog, Logger: slog.New(slog.DiscardHandler), Agents: map[string]AgentConfig{"bot": {KeySHA256: KeyHash("key")}},
	}))
	t.Cleanup(withoutService.Close)
	f.url = withoutService.URL
	f = f.as("key")
	const want = "-32603 Assent could not finish the call; its log has the cause."
	f.wantContains(f.cannotRead("assent://stats"), want)
	f.wantContains(f.refusal(f.GetPrompt(t.Context(), promptParams("review_unsettled"))), want)
}
