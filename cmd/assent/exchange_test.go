package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/oauth"
	"github.com/assent/assent/approval"
)

// delegated is a firm with an HTTP API and an MCP server, which take only tokens exchanged for them.
type delegated struct {
	firm
	// calls has a line for each that was let in, with its caller. headers has all that either was sent.
	calls, headers buffer
	total          atomic.Int32
}

const delegatedConnectors = `
connectors:
  orders:
    type: http
    base_url: %[1]s
    as_user: {audience: orders, resource: "https://orders.example", scopes: [read, write]}
  wiki: {type: mcp, url: "%[1]s/mcp", read_only: [read], as_user: {audience: wiki}, list_as_client: true}
`

const delegatedActions = `
actions:
  credit:
    input: {required: [order, amount], properties: {order: {type: string}, amount: {type: string}}}
    editable: [order, amount]
    lookups:
      order: {uses: orders.request, with: {method: GET, path: "/orders/${{ args.order }}"}, pin: [total]}
    summary: "Credit ${{ args.amount }} of ${{ lookups.order.total }}"
    steps:
      - {uses: orders.request, with: {method: POST, path: "/credits/${{ args.order }}/${{ args.amount }}"}}
  announce:
    lookups:
      page: {uses: wiki.read, with: {page: news}, pin: [text]}
    steps:
      - {uses: shop.request, with: {method: POST, path: /announced}}
      - {uses: orders.request, with: {method: POST, path: /news}}
      - {uses: wiki.write, with: {page: news}}
`

const aCredit = `{"order": "A", "amount": "5"}`

func installDelegated(t *testing.T) *delegated {
	d := &delegated{firm: installTeam(t).withOAuth()}
	d.total.Store(100)
	wiki := mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server { return d.wiki(d.idp.caller(r.Header, "wiki")) }, nil)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(&d.headers, r.URL, r.Header)
		switch caller := d.idp.caller(r.Header, "orders"); {
		case r.URL.Path == "/mcp" && d.idp.caller(r.Header, "wiki") != "":
			wiki.ServeHTTP(w, r)
		case r.URL.Path == "/mcp" || caller == "":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/orders/secret":
			w.WriteHeader(http.StatusForbidden)
		default:
			fmt.Fprintf(&d.calls, "%s %s by %s\n", r.Method, r.URL.Path, caller)
			if w.Header().Set("Content-Type", "application/json"); strings.HasPrefix(r.URL.Path, "/credits/lost") {
				w.WriteHeader(http.StatusBadGateway)
			}
			fmt.Fprintf(w, `{"total": %d, "echo": %q}`, d.total.Load(), r.Header.Get("Authorization"))
		}
	}))
	t.Cleanup(api.Close)
	d.edit("\nconnectors:\n", fmt.Sprintf(delegatedConnectors, api.URL)).edit("\nactions:\n", delegatedActions).edit("    actions: [send_email]", `    actions: ["*"]`)
	return d
}

// wiki makes a session's server, which knows its user from the start. eve may only read.
func (d *delegated) wiki(caller string) *mcp.Server {
	type page struct {
		Page string `json:"page"`
	}
	type content struct {
		Text string `json:"text"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	for _, name := range []string{"read", "write"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, r *mcp.CallToolRequest, in page) (*mcp.CallToolResult, content, error) {
			fmt.Fprintf(&d.calls, "%s %s by %s\n", name, in.Page, caller)
			return nil, content{"For " + caller + ", with " + r.Extra.Header.Get("Authorization")}, nil
		})
	}
	if caller == "id-"+eve {
		server.RemoveTools("write")
	}
	return server
}

func (d *delegated) effects() int {
	return strings.Count(d.calls.String(), "POST ") + strings.Count(d.calls.String(), "write news") + d.shop.count()
}

func TestHTTPLookupsAndStepsRunAsTheUserWithAnExchangedToken(t *testing.T) {
	d := installDelegated(t)
	d.start()
	first, second := d.idp.token(ana), d.idp.token(ana)
	r := d.agent(first).prepare("credit", aCredit)
	d.user(kim).prepare("credit", `{"order": "B", "amount": "5"}`)
	shown := d.person(lee).open(r.URL).is(http.StatusOK, "Credit 5 of 100", "Runs as "+ana)
	shown.press("Approve")
	done := d.agent(second).confirm(r)
	equal(t, "status", done.Status, "succeeded")
	equal(t, "replayed", d.agent(second).confirm(r).Replayed, true)

	equal(t, "calls", strings.ReplaceAll(d.calls.String(), " https://orders.example read write\n", "; "),
		"GET /orders/A by id-"+ana+"; GET /orders/B by id-"+kim+"; GET /orders/A by id-"+ana+"; POST /credits/A/5 by id-"+ana+"; ")
	equal(t, "exchanges, one for each call that reached the API", d.idp.exchanges.Load(), 3)
	lacks(t, d.headers.String(), first, second)
	contains(t, done.text, `"echo":"Bearer `)
	lacks(t, done.text+shown.source+shown.open(r.URL).source, strings.Fields(d.idp.issued.String())...)
	contains(t, d.agent(second).call("prepare_credit", `{"order": "secret", "amount": "5"}`).text, `"code":"refused"`, "The user may not read this")
}

func TestMCPReadsLookupsAndStepsRunAsTheUserInTheirOwnSessions(t *testing.T) {
	d := installDelegated(t)
	d.start()
	token, approver := d.idp.token(ana), d.person(lee)
	user, reader := d.agent(token), d.user(eve)
	contains(t, user.call("wiki_read", `{"page": "a"}`).text, "For id-"+ana)
	read := reader.call("wiki_read", `{"page": "b"}`).text
	contains(t, read, "For id-"+eve+", with Bearer ")
	lacks(t, read, strings.Fields(d.idp.issued.String())...)

	equal(t, "status", user.approved(approver, "announce", "{}").Status, "succeeded")
	contains(t, reader.approved(approver, "announce", "{}").text, `"code":"forbidden"`, "does not offer the user its tool write", "not used up")
	// The pinned page is read at prepare, at confirm, and before each of the two later steps.
	equal(t, "calls", strings.NewReplacer("id-", "", "@example.com", "", "\n", "; ").Replace(d.calls.String()),
		"read a by ana; read b by eve; read news by ana; read news by ana; read news by ana; POST /news by ana https://orders.example read write; read news by ana; write news by ana; read news by eve; ")
	equal(t, "calls with the connector's own rights", d.shop.count(), 1)
	lacks(t, d.headers.String(), token)
}

func TestAnMCPServerIsListedWithCredentialsThatCallNoTool(t *testing.T) {
	d := installDelegated(t)
	d.edit(", list_as_client: true", "")
	out, _ := d.run("check")
	contains(t, out, "give list_as_client or list_headers")

	own := d.idp.reissue(d.idp.token(root), jwt.MapClaims{"aud": "wiki", "client_id": "assent"})
	d.edit("{audience: wiki}", "{audience: wiki}, list_headers: {Authorization: Bearer "+own+"}").start()
	d.user(ana).call("wiki_read", `{"page": "a"}`)
	equal(t, "calls", d.calls.String(), "read a by id-"+ana+"\n")
}

func TestAFailedExchangeRunsNothingAndKeepsTheApproval(t *testing.T) {
	d := installDelegated(t)
	d.start()
	token := d.idp.token(ana)
	user := d.agent(token)
	r := user.prepare("announce", "{}")
	d.person(lee).approve(r)
	fails := func(texts ...string) {
		t.Helper()
		got := user.confirm(r).text
		contains(t, got, append(texts, "This call did nothing")...)
		lacks(t, got, token)
		equal(t, "status", user.call("get_request", `{"request_id": "`+r.ID+`"}`).Status, "approved")
		equal(t, "effects", d.effects(), 0)
	}
	for _, audience := range []string{"wiki", "orders"} { // neither is the first step's
		d.idp.barred.Store(audience)
		fails(`"code":"forbidden"`, "invalid_target", "The approval is not used up")
	}
	contains(t, user.call("prepare_credit", aCredit).text, `"code":"forbidden"`, "Looking up order", "invalid_target")
	d.idp.barred.Store("nothing")

	restore := d.idp.answerWith(hangUp)
	fails(`"code":"unavailable"`, `"retryable":true`)
	for _, c := range []struct {
		status     int
		body, says string
	}{
		{503, `{}`, `"code":"unavailable"`},
		{200, `<html>`, "cannot be read"},
		{307, `{}`, "HTTP 307"},
		{400, `{"error": "invalid_grant", "error_description": "TOKEN"}`, "invalid_grant"},
		{400, `{"error": "TOKEN"}`, "(HTTP 400)"},
		{200, `{"access_token": "TOKEN", "token_type": "Bearer"}`, "never passed on"},
		{200, `{"access_token": "other", "token_type": "N_A"}`, "other than a bearer access token"},
	} {
		d.idp.answerWith(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Location", d.shop.URL)
			w.WriteHeader(c.status)
			fmt.Fprint(w, strings.ReplaceAll(c.body, "TOKEN", r.PostFormValue("subject_token")))
		})
		fails(c.says)
	}
	restore()
	equal(t, "status", user.confirm(r).Status, "succeeded")
	equal(t, "effects", d.effects(), 3)
	lacks(t, d.headers.String(), token)
}

func TestAStepWhoseTokenCannotBeRenewedIsNotSentAndCanBeFollowedUp(t *testing.T) {
	d := installDelegated(t)
	d.edit("/announced", "/slow").start()
	user, approver := d.user(ana), d.person(lee)
	d.idp.brief.Store(true)
	r := user.prepare("announce", "{}")
	approver.approve(r)
	done := user.confirmInBackground(r)
	eventually(t, "the first step runs", func() bool { return d.shop.count() == 1 })
	d.idp.barred.Store("orders")
	d.shop.release()
	contains(t, (<-done).text, `"status":"partial"`, "The step was not started", "invalid_target")
	equal(t, "effects", d.effects(), 1)

	d.idp.barred.Store("nothing")
	equal(t, "status of the follow-up", user.approved(approver, "announce", "{}").Status, "succeeded")
	equal(t, "effects", d.effects(), 3)
}

// The server would turn such a token away at once, so this stands in for a confirm that has waited.
func TestATokenThatExpiredDuringTheCallIsWorthARetry(t *testing.T) {
	t.Parallel()
	p, ended := newIDP(t, "assent"), time.Now().Add(-time.Minute)
	issuer, _ := oauth.New(oauth.Config{Issuer: p.url, ClientID: "assent", ClientSecret: shopSecret}, "assent")
	token := approval.AccessToken{Text: p.reissue(p.token(ana), jwt.MapClaims{"exp": ended.Unix()}), Expires: ended}
	_, err := issuer.Exchange(t.Context(), token, &actions.Delegation{Audience: "orders"})
	equal(t, "code", approval.CodeOf(err), approval.CodeUnavailable)
	contains(t, err.Error(), "expired during the call")
}

func TestAnAgentWithOnlyAKeyCannotCallAsItsUser(t *testing.T) {
	d := installDelegated(t)
	out, err := d.start().run("check")
	check(t, err)
	contains(t, strings.Join(strings.Fields(out), " "), "credit orders.request desk delete_files")
	bot := d.agent(botKey)
	lacks(t, bot.tools(), "credit", "announce", "wiki")
	for _, tool := range []string{"prepare_credit", "prepare_wiki_write", "wiki_read"} {
		contains(t, bot.call(tool, "{}").text, `"code":"forbidden"`, "has only a key")
	}
	equal(t, "calls", d.calls.String(), "")
}

func TestAnEditReusesWhatWasReadAsTheUserOrIsRefused(t *testing.T) {
	d := installDelegated(t)
	d.edit("pin: [total]}", "pin: [total], optional: true}").start()
	user, approver := d.user(ana), d.person(lee)
	r := user.prepare("credit", aCredit)
	approver.edit(r, "arg.order", "B").is(http.StatusConflict, "Nothing was changed", "looked up again as "+ana, "Deny the request instead")
	approver.edit(r, "arg.amount", "4").is(http.StatusOK, "Credit 4 of 100", "Runs as "+ana).press("Approve")
	equal(t, "exchanges", d.idp.exchanges.Load(), 1)
	equal(t, "status", user.confirm(r).Status, "succeeded")
	contains(t, d.calls.String(), "POST /credits/A/4 by id-"+ana)

	r = user.prepare("credit", `{"order": "C", "amount": "5"}`)
	d.total.Store(50)
	approver.edit(r, "arg.amount", "4").press("Approve")
	contains(t, user.confirm(r).text, `"code":"stale"`, "order.total")
	equal(t, "effects", d.effects(), 1)
}

func TestAStepInDoubtIsSettledWithoutTheUsersToken(t *testing.T) {
	d := installDelegated(t)
	// The shop counts its calls, so this holds from the third read: those at prepare and before the step come first.
	d.edit(`${{ args.amount }}"}}`, `${{ args.amount }}"}, reconcile: {lookup: order, happened: current.refund > lookups.count.refund + 1}}`)
	out, _ := d.run("check")
	contains(t, out, "reconcile.lookup: it is read as the user, whose token is gone")

	d.edit("{lookup: order,", "{lookup: count,").edit("      order: {uses: orders", "      count: {uses: shop.request, with: {method: GET, path: /count}}\n      order: {uses: orders").start()
	user := d.user(ana)
	r := user.approved(d.person(lee), "credit", `{"order": "lost", "amount": "5"}`)
	eventually(t, "the lookup settles it", func() bool { return user.confirm(r).Status == "succeeded" })
	contains(t, user.call("get_request", `{"request_id": "`+r.ID+`", "detail": "full"}`).text, `"type":"reconciled"`)
	equal(t, "credits", strings.Count(d.calls.String(), "POST /credits"), 1)
	equal(t, "exchanges, at prepare and confirm", d.idp.exchanges.Load(), 2)
}

func TestAChangeInWhoseRightsAreUsedMakesARequestStale(t *testing.T) {
	for name, change := range map[string][2]string{
		"removed": {"    as_user: {audience: orders,", "    # {"},
		"scopes":  {"[read, write]", "[admin]"},
		"client":  {"client_id: assent", "client_id: other"},
	} {
		t.Run(name, func(t *testing.T) {
			d := installDelegated(t)
			d.edit(", pin: [total]", "").start()
			r := d.user(ana).prepare("credit", aCredit)
			d.person(lee).approve(r)
			d.edit(change[0], change[1]).restart()
			equal(t, "status", d.user(ana).confirm(r).Status, "stale")
			equal(t, "effects", d.effects(), 0)
		})
	}
}

func TestMistakesInOAuthSettingsAreNamed(t *testing.T) {
	d := installDelegated(t)
	good := d.read("assent.yaml")
	for _, c := range [][3]string{
		{"issuer: " + d.idp.url, "issuer: http://id.example", "oauth.issuer: anybody on the network"},
		{"issuer: " + d.idp.url, "issuer: id.example", "oauth.issuer: give the provider's URL"},
		{"  client_id: assent\n", "", "client_id and client_secret together"},
		{"  client_id: assent\n  client_secret: ${SHOP_TOKEN}\n", "", "orders.as_user: exchanging a user's token takes"},
		{"client_id: assent", "client_id: desk", "register Assent as a client of its own"},
		{"[openid, email]", "[openid email]", "oauth.scopes"},
		{"scopes: [openid, email]", "audience: desk", "give Assent an audience of its own"},
		{"\noauth:", "\nx-oauth:", "no issuer is configured"},
		{"[desk]", "[]", "list the ids of its OAuth clients"},
		{"[desk]", "[desk]\n    acts_for: " + ana, "each token says whom this agent acts for"},
		{"  desk:\n", "  twin: {client_ids: [desk], actions: []}\n  desk:\n", "a client is one agent"},
		{"support: [refund]", "support: [refnud]", `there is no action "refnud"`},
		{"actions: [send_email]}", "group_actions: {a: [send_email]}}", "this agent has no user"},
		{"as_user: {audience: wiki}", "as_user: null", "say what the token is for"},
		{"as_user: {audience: wiki}", "as_user: {}", "say what the token is for"},
		{`"https://orders.example"`, "orders", "give a whole URL"},
		{"root: workspace", "root: workspace, as_user: {audience: a}", "only an http connector"},
		{"    type: http\n", "    type: http\n    headers: {Authorization: mine}\n", "Authorization is the user's token"},
		{"connectors:\n", "connectors:\n  far: {type: http, base_url: \"http://far.example\", egress: true, as_user: {audience: a}}\n", "unencrypted"},
		{"as_user: {audience: wiki}, ", "", "no effect without as_user"},
	} {
		d.write("assent.yaml", good)
		d.write("assent.yaml", strings.ReplaceAll(d.edit(c[0], c[1]).read("assent.yaml"), "${SHOP_TOKEN}", shopSecret))
		config, err := loadConfig(configPath(filepath.Join(d.dir, "assent.yaml")))
		if err == nil {
			_, err = config.assemble() // unlike check, it contacts nothing
		}
		if !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("with %q: got %v", c[1], err)
		}
	}
}
