package oauth_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/oauth"
	"github.com/assent/assent/approval"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

const aCredit = `{"order": "A", "amount": "5"}`

func TestHTTPLookupsAndStepsRunAsTheUserWithAnExchangedToken(t *testing.T) {
	d := InstallWithExchange(t)
	d.Start()
	first, second := d.IDP.Token(Ana), d.IDP.Token(Ana)
	r := d.Agent(first).Prepare("credit", aCredit)
	d.User(Kim).Prepare("credit", `{"order": "B", "amount": "5"}`)
	shown := d.Person(Lee).Open(r.ApprovalURL).Is(http.StatusOK, "Credit 5 of 100", "Runs as "+Ana)
	shown.Press("Approve")
	done := d.Agent(second).Confirm(r)
	Equal(t, "status", done.Status, "succeeded")
	Equal(t, "replayed", d.Agent(second).Confirm(r).Replayed, true)

	Equal(t, "calls", strings.ReplaceAll(d.Calls.String(), " https://orders.example read write\n", "; "),
		"GET /orders/A by id-"+Ana+"; GET /orders/B by id-"+Kim+"; GET /orders/A by id-"+Ana+"; POST /credits/A/5 by id-"+Ana+"; ")
	Equal(t, "exchanges, one for each call that reached the API", d.IDP.Exchanges.Load(), 3)
	Lacks(t, d.Headers.String(), first, second)
	Contains(t, done.Text, `"echo":"Bearer `)
	Lacks(t, done.Text+shown.Source+shown.Open(r.ApprovalURL).Source, strings.Fields(d.IDP.Issued.String())...)
	Contains(t, d.Agent(second).Call("prepare_credit", `{"order": "secret", "amount": "5"}`).Text, `"code":"refused"`, "The user may not read this")
}

func TestMCPReadsLookupsAndStepsRunAsTheUserInTheirOwnSessions(t *testing.T) {
	d := InstallWithExchange(t)
	d.Start()
	token, approver := d.IDP.Token(Ana), d.Person(Lee)
	user, reader := d.Agent(token), d.User(Eve)
	Contains(t, user.Call("wiki_read", `{"page": "a"}`).Text, "For id-"+Ana)
	read := reader.Call("wiki_read", `{"page": "b"}`).Text
	Contains(t, read, "For id-"+Eve+", with Bearer ")
	Lacks(t, read, strings.Fields(d.IDP.Issued.String())...)

	Equal(t, "status", Complete(user, approver, "announce", "{}").Status, "succeeded")
	Contains(t, Complete(reader, approver, "announce", "{}").Text, `"code":"forbidden"`, "does not offer the user its tool write", "not used up")
	// The pinned page is read at prepare, at confirm, and before each of the two later steps.
	Equal(t, "calls", strings.NewReplacer("id-", "", "@example.com", "", "\n", "; ").Replace(d.Calls.String()),
		"read a by ana; read b by eve; read news by ana; read news by ana; read news by ana; POST /news by ana https://orders.example read write; read news by ana; write news by ana; read news by eve; ")
	Equal(t, "calls with the connector's own rights", d.Shop.Count(), 1)
	Lacks(t, d.Headers.String(), token)
}

func TestAnMCPServerIsListedWithCredentialsThatCallNoTool(t *testing.T) {
	d := InstallWithExchange(t)
	d.Edit(", list_as_client: true", "")
	Contains(t, d.Remarks(), "give list_as_client or list_headers")

	own := d.IDP.Reissue(d.IDP.Token(Root), jwt.MapClaims{"aud": "wiki", "client_id": "assent"})
	d.Edit("{audience: wiki}", "{audience: wiki}, list_headers: {Authorization: Bearer "+own+"}").Start()
	d.User(Ana).Call("wiki_read", `{"page": "a"}`)
	Equal(t, "calls", d.Calls.String(), "read a by id-"+Ana+"\n")
}

func TestAFailedExchangeRunsNothingAndKeepsTheApproval(t *testing.T) {
	d := InstallWithExchange(t)
	d.Start()
	token := d.IDP.Token(Ana)
	user := d.Agent(token)
	r := user.Prepare("announce", "{}")
	d.Person(Lee).Approve(r)
	fails := func(texts ...string) {
		t.Helper()
		got := user.Confirm(r).Text
		Contains(t, got, append(texts, "This call did nothing")...)
		Lacks(t, got, token)
		Equal(t, "status", user.Call("get_request", `{"request_id": "`+r.RequestID+`"}`).Status, "approved")
		Equal(t, "effects", d.Effects(), 0)
	}
	for _, audience := range []string{"wiki", "orders"} { // neither is the first step's
		d.IDP.Barred.Store(audience)
		fails(`"code":"forbidden"`, "invalid_target", "The approval is not used up")
	}
	Contains(t, user.Call("prepare_credit", aCredit).Text, `"code":"forbidden"`, "Looking up order", "invalid_target")
	d.IDP.Barred.Store("nothing")

	restore := d.IDP.AnswerWith(hangUp)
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
		d.IDP.AnswerWith(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Location", d.Shop.URL)
			w.WriteHeader(c.status)
			fmt.Fprint(w, strings.ReplaceAll(c.body, "TOKEN", r.PostFormValue("subject_token")))
		})
		fails(c.says)
	}
	restore()
	Equal(t, "status", user.Confirm(r).Status, "succeeded")
	Equal(t, "effects", d.Effects(), 3)
	Lacks(t, d.Headers.String(), token)
}

func TestAStepWhoseTokenCannotBeRenewedIsNotSentAndCanBeFollowedUp(t *testing.T) {
	d := InstallWithExchange(t)
	d.Edit("/announced", "/slow").Start()
	user, approver := d.User(Ana), d.Person(Lee)
	d.IDP.Brief.Store(true)
	r := user.Prepare("announce", "{}")
	approver.Approve(r)
	done := ConfirmInBackground(user, r)
	Eventually(t, "the first step runs", func() bool { return d.Shop.Count() == 1 })
	d.IDP.Barred.Store("orders")
	d.Shop.Release()
	Contains(t, (<-done).Text, `"status":"partial"`, "The step was not started", "invalid_target")
	Equal(t, "effects", d.Effects(), 1)

	d.IDP.Barred.Store("nothing")
	Equal(t, "status of the follow-up", Complete(user, approver, "announce", "{}").Status, "succeeded")
	Equal(t, "effects", d.Effects(), 3)
}

// The server would turn such a token away at once, so this stands in for a confirm that has waited.
func TestATokenThatExpiredDuringTheCallIsWorthARetry(t *testing.T) {
	t.Parallel()
	p, ended := NewIDP(t, "assent"), time.Now().Add(-time.Minute)
	issuer, _ := oauth.New(oauth.Config{Issuer: p.URL, ClientID: "assent", ClientSecret: ShopSecret}, "assent")
	token := approval.AccessToken{Text: p.Reissue(p.Token(Ana), jwt.MapClaims{"exp": ended.Unix()}), Expires: ended}
	_, err := issuer.Exchange(t.Context(), token, &actions.Delegation{Audience: "orders"})
	Equal(t, "code", approval.CodeOf(err), approval.CodeUnavailable)
	Contains(t, err.Error(), "expired during the call")
}

func TestAnEditReusesWhatWasReadAsTheUserOrIsRefused(t *testing.T) {
	d := InstallWithExchange(t)
	d.Edit("pin: [total]}", "pin: [total], optional: true}").Start()
	user, approver := d.User(Ana), d.Person(Lee)
	r := user.Prepare("credit", aCredit)
	EditRequest(approver, r, "arg.order", "B").Is(http.StatusConflict, "Nothing was changed", "looked up again as "+Ana, "Deny the request instead")
	EditRequest(approver, r, "arg.amount", "4").Is(http.StatusOK, "Credit 4 of 100", "Runs as "+Ana).Press("Approve")
	Equal(t, "exchanges", d.IDP.Exchanges.Load(), 1)
	Equal(t, "status", user.Confirm(r).Status, "succeeded")
	Contains(t, d.Calls.String(), "POST /credits/A/4 by id-"+Ana)

	r = user.Prepare("credit", `{"order": "C", "amount": "5"}`)
	d.Total.Store(50)
	EditRequest(approver, r, "arg.amount", "4").Press("Approve")
	Contains(t, user.Confirm(r).Text, `"code":"stale"`, "order.total")
	Equal(t, "effects", d.Effects(), 1)
}

func TestAStepInDoubtIsSettledWithoutTheUsersToken(t *testing.T) {
	d := InstallWithExchange(t)
	// The shop counts its calls, so this holds from the third read: those at prepare and before the step come first.
	d.Edit(`${{ args.amount }}"}}`, `${{ args.amount }}"}, reconcile: {lookup: order, happened: current.refund > lookups.count.refund + 1}}`)
	Contains(t, d.Mistakes(), "reconcile.lookup: it is read as the user, whose token is gone")

	d.Edit("{lookup: order,", "{lookup: count,").Edit("      order: {uses: orders", "      count: {uses: shop.request, with: {method: GET, path: /count}}\n      order: {uses: orders").Start()
	user := d.User(Ana)
	r := Complete(user, d.Person(Lee), "credit", `{"order": "lost", "amount": "5"}`)
	Eventually(t, "the lookup settles it", func() bool { return user.Confirm(r).Status == "succeeded" })
	Contains(t, user.Call("get_request", `{"request_id": "`+r.RequestID+`", "detail": "full"}`).Text, `"type":"reconciled"`)
	Equal(t, "credits", strings.Count(d.Calls.String(), "POST /credits"), 1)
	Equal(t, "exchanges, at prepare and confirm", d.IDP.Exchanges.Load(), 2)
}

func TestAChangeInWhoseRightsAreUsedMakesARequestStale(t *testing.T) {
	for name, change := range map[string][2]string{
		"removed": {"    as_user: {audience: orders,", "    # {"},
		"scopes":  {"[read, write]", "[admin]"},
		"client":  {"client_id: assent", "client_id: other"},
	} {
		t.Run(name, func(t *testing.T) {
			d := InstallWithExchange(t)
			d.Edit(", pin: [total]", "").Start()
			r := d.User(Ana).Prepare("credit", aCredit)
			d.Person(Lee).Approve(r)
			d.Edit(change[0], change[1]).Restart()
			Equal(t, "status", d.User(Ana).Confirm(r).Status, "stale")
			Equal(t, "effects", d.Effects(), 0)
		})
	}
}

func TestMistakesInOAuthSettingsAreNamed(t *testing.T) {
	d := InstallWithExchange(t)
	good := d.Read("assent.yaml")
	for _, c := range [][3]string{
		{"issuer: " + d.IDP.URL, "issuer: http://id.example", "oauth.issuer: anybody on the network"},
		{"issuer: " + d.IDP.URL, "issuer: id.example", "oauth.issuer: give the provider's URL"},
		{"  client_id: assent\n", "", "client_id and client_secret together"},
		{"  client_id: assent\n  client_secret: ${SHOP_TOKEN}\n", "", "orders.as_user: exchanging a user's token takes"},
		{"client_id: assent", "client_id: desk", "register Assent as a client of its own"},
		{"[openid, email]", "[openid email]", "oauth.scopes"},
		{"scopes: [openid, email]", "audience: desk", "give Assent an audience of its own"},
		{"\noauth:", "\nx-oauth:", "no issuer is configured"},
		{"[desk]", "[]", "list the ids of its OAuth clients"},
		{"[desk]", "[desk]\n    acts_for: " + Ana, "each token says whom this agent acts for"},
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
		d.Write("assent.yaml", good)
		_, err := d.Edit(c[0], c[1]).LoadConfig()
		if !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("with %q: got %v", c[1], err)
		}
	}
}
