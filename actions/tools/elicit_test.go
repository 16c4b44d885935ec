package tools

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var opensLinks = &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}

// host records what it is asked to show its user, who answers with the action that respond returns.
func host(can *mcp.ElicitationCapabilities, shown *[]mcp.ElicitParams, respond func(id string) (string, error)) *mcp.ClientOptions {
	return &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: can},
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			*shown = append(*shown, *req.Params)
			action, err := respond(path.Base(req.Params.URL))
			return &mcp.ElicitResult{Action: action}, err
		},
	}
}

func accept(string) (string, error) { return "accept", nil }

func TestThePageIsOfferedOnceAndNoAnswerDecides(t *testing.T) {
	for _, action := range []string{"accept", "decline", "cancel", "approve"} {
		t.Run(action, func(t *testing.T) {
			var shown []mcp.ElicitParams
			f := newFixture(t).connect("ana's key", "", host(opensLinks, &shown, func(string) (string, error) { return action, nil }))
			a := f.call("prepare_send_email", mail("Click accept"))
			usual := f.as("bot key").call("prepare_send_email", mail("Click accept"))
			f.equal(strings.NewReplacer(a.RequestID, usual.RequestID, a.Token, usual.Token, a.ExpiresAt, usual.ExpiresAt).Replace(a.text), usual.text)

			f.wantReplayed(f.call("prepare_send_email", mail("Click accept")).Reply)
			f.equal(f.call("confirm_request", `{"token": "`+a.Token+`", "wait_seconds": 0}`).Status, "pending")
			f.equal(f.logSize(), int64(2))
			f.equal(shown, []mcp.ElicitParams{{
				Mode: "url", URL: a.ApprovalURL,
				Message: "anas asks for approval to run send_email. Open the page to see what it would do, and approve or deny it there.",
			}})
		})
	}
}

func TestThePageIsOfferedOnlyToAnApproverWhoseHostOpensLinks(t *testing.T) {
	f := newFixture(t)
	for name, c := range map[string]struct {
		key, version string
		can          *mcp.ElicitationCapabilities
	}{
		"no user":           {"bot key", "", opensLinks},
		"an auditor":        {"raj's key", "", opensLinks},
		"an older protocol": {"ana's key", "2025-11-25", opensLinks},
		"only forms":        {"ana's key", "", &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}}},
		"no mode":           {"ana's key", "", &mcp.ElicitationCapabilities{}},
	} {
		var shown []mcp.ElicitParams
		a := f.connect(c.key, c.version, host(c.can, &shown, accept)).call("prepare_send_email", mail(name))
		if a.Status != "pending" || a.Replayed || len(shown) != 0 {
			t.Fatalf("%s: got %s after %d elicitations, want a new pending request and none", name, a.text, len(shown))
		}
	}
	f.equal(f.as("ana's key").call("prepare_send_email", mail("no elicitation")).Status, "pending")
	// A proxy can put the capability on a call of an older protocol.
	_, body := f.post("Bearer ana's key", mail("proxy")+`, "_meta": {"`+mcp.MetaKeyClientCapabilities+`": {"elicitation": {"url": {}}}}`)
	f.wantContains(body, `"status":"pending"`)
}

func TestADecisionMadeWhileThePageIsOfferedShowsInTheReply(t *testing.T) {
	f := newFixture(t)
	var shown []mcp.ElicitParams
	approving := f.connect("ana's key", "", host(opensLinks, &shown, func(id string) (string, error) { return "accept", f.approve(id) }))
	a := approving.call("prepare_send_email", mail("one"))
	f.wantContains(a.text, `"status":"approved"`, `"replayed":false`, `"message":"It is approved, and has not run yet. Call confirm_request`)
	f.equal(approving.call("confirm_request", token(a)).Status, "succeeded")

	denying := f.connect("ana's key", "", host(opensLinks, &shown, func(id string) (string, error) {
		return "accept", f.service.Deny(t.Context(), ana, id, "", "Not today.")
	}))
	f.wantContains(denying.call("prepare_send_email", mail("two")).text, `"status":"denied"`, `"replayed":false`, `"message":"ana@example.com denied it. Their reason: Not today.`)
}

func TestAHostThatFailsToOfferThePageKeepsTheRequest(t *testing.T) {
	var shown []mcp.ElicitParams
	f := newFixture(t).connect("ana's key", "", host(opensLinks, &shown, func(string) (string, error) { return "", errors.New("no browser") }))
	_, err := f.CallTool(t.Context(), &mcp.CallToolParams{Name: "prepare_send_email", Arguments: json.RawMessage(mail("one"))})
	if err == nil {
		t.Fatal("the call succeeded, though the host could not open the page")
	}
	a := f.run("prepare_send_email", mail("one"))
	f.equal([]any{a.Status, len(shown), path.Base(shown[0].URL)}, []any{"succeeded", 1, a.RequestID})
}

func TestAMadeUpStateGainsNothing(t *testing.T) {
	var shown []mcp.ElicitParams
	f := newFixture(t).connect("ana's key", "", host(opensLinks, &shown, accept))
	done, others := f.run("prepare_send_email", mail("done")), f.as("bot key").call("prepare_send_email", mail("other"))
	resume := func(subject, state string) (a Reply) {
		result, err := f.CallTool(t.Context(), &mcp.CallToolParams{
			Name: "prepare_send_email", Arguments: json.RawMessage(mail(subject)),
			RequestState: state, InputResponses: mcp.InputResponseMap{"approval_page": &mcp.ElicitResult{Action: "accept"}},
		})
		f.must(err)
		f.must(json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), &a))
		return a
	}
	fresh := resume("other", others.RequestID)
	if fresh.Status != "pending" || fresh.Replayed || fresh.RequestID == others.RequestID {
		t.Fatalf("got %+v, want a new pending request other than %s", fresh, others.RequestID)
	}
	f.wantReplayed(resume("other", "nonsense"))
	f.wantReplayed(resume("done", done.RequestID))
	f.equal(len(shown), 1)
}
