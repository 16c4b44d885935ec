package main

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

func TestAHostFindsTheProviderSignsItsUserInAndActsForThem(t *testing.T) {
	f := installTeam(t).withOAuth()
	f.start()
	for _, path := range []string{"", "/mcp"} {
		contains(t, f.stranger().open("/.well-known/oauth-protected-resource"+path).source,
			`"resource":"`+f.url+`/mcp"`, `"authorization_servers":["`+f.idp.url+`"]`, `"scopes_supported":["openid","email"]`)
	}
	contains(t, f.knock(""), `HTTP 401 Bearer realm="assent", resource_metadata="`+f.url+`/.well-known/oauth-protected-resource/mcp", scope="openid email"`)

	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		PreregisteredClient: &oauthex.ClientCredentials{ClientID: "desk"}, RedirectURL: callback,
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			return f.idp.authorize(args.URL, eve), nil
		},
	})
	check(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: f.url + "/mcp", OAuthHandler: handler}, nil)
	check(t, err)
	defer session.Close()
	host := agent{t, session}
	r := host.prepare("send_email", aMail)
	f.person(lee).open(r.URL).is(http.StatusOK, "desk acting for "+eve).press("Approve")
	equal(t, "status", host.confirm(r).Status, "succeeded")
	equal(t, "mails", len(f.mails()), 1)
	equal(t, "exchanges", f.idp.exchanges.Load(), 0)
}

func TestOnlyTheIssuersCurrentAccessTokensForAssentAreAccepted(t *testing.T) {
	f := installTeam(t).withOAuth()
	f.start()
	pair := f.idp.signIn(ana)
	good, now := pair.AccessToken, time.Now()
	with := func(claim string, value any) string { return f.idp.reissue(good, jwt.MapClaims{claim: value}) }
	keyID, key := f.idp.key()
	otherKey, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	parts, eves := strings.Split(good, "."), strings.Split(f.idp.token(eve), ".")

	for name, c := range map[string]struct {
		token  string
		status int
		says   string
	}{
		"as issued":         {good, 200, `"result"`},
		"signed again":      {with("jti", "1"), 200, `"result"`},
		"one of two aud":    {with("aud", []string{"other", f.url + "/mcp"}), 200, `"result"`},
		"an agent's key":    {botKey, 200, `"result"`},
		"a wrong key":       {botKey + "x", 401, "neither an agent's key nor a JWT"},
		"changed claims":    {parts[0] + "." + eves[1] + "." + parts[2], 401, "issuer's signature"},
		"another signer":    {f.idp.sign(good, nil, jwt.SigningMethodRS256, keyID, otherKey), 401, "issuer's signature"},
		"an unknown signer": {f.idp.sign(good, nil, jwt.SigningMethodRS256, "other", otherKey), 401, "issuer's signature"},
		"unsigned":          {f.idp.sign(good, nil, jwt.SigningMethodNone, keyID, jwt.UnsafeAllowNoneSignatureType), 401, "public-key signature"},
		"a shared secret":   {f.idp.sign(good, nil, jwt.SigningMethodHS256, keyID, x509.MarshalPKCS1PublicKey(&key.PublicKey)), 401, "public-key signature"},
		"another issuer":    {with("iss", f.idp.url+"/other"), 401, "another issuer"},
		"another audience":  {with("aud", "shop"), 401, "not for the audience " + f.url + "/mcp"},
		"no audience":       {with("aud", nil), 401, "not for the audience"},
		"expired":           {with("exp", now.Unix()-1), 401, "has expired"},
		"no expiry":         {with("exp", nil), 401, "no expiry"},
		"early":             {with("nbf", now.Add(time.Hour).Unix()), 401, "not valid yet"},
		"the ID token":      {pair.Extra("id_token").(string), 401, "is an ID token"},
		"a refresh token":   {with("typ", "Refresh"), 401, "some other kind"},
		"bound to a key":    {with("cnf", map[string]string{"jkt": "a"}), 401, "only bearer tokens"},
		"an unknown client": {with("client_id", "game"), 403, `No agent has the client "game"`},
		"Assent's own":      {with("client_id", "assent"), 403, "issued to Assent itself"},
		"no user":           {with("sub", nil), 403, "(sub)"},
		"no address":        {with("email", nil), 403, "no plain email address"},
		"a lookalike":       {with("email", "\u212aim@example.com"), 403, "no plain email address"},
		"unverified":        {with("email_verified", false), 403, "email_verified"},
		"not said verified": {with("email_verified", nil), 403, "email_verified"},
		"unreadable groups": {with("groups", 7), 403, "no list of names"},
		"groups left out":   {f.idp.reissue(good, jwt.MapClaims{"groups": nil, "hasgroups": true}), 403, "leaves out the user's groups"},
	} {
		got := f.knock(c.token)
		if !strings.HasPrefix(got, fmt.Sprint("HTTP ", c.status)) || !strings.Contains(got, c.says) ||
			strings.Contains(got, `error="invalid_token"`) != (c.status == 401) || strings.Contains(got, c.token) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTheOperatorChoosesTheAudienceTheClaimsAndTheClients(t *testing.T) {
	f := installTeam(t).withOAuth()
	f.edit("  scopes:", "  audience: api://assent\n  email_claim: upn\n  groups_claim: realm.roles\n  trust_email: true\n  scopes:").edit("[desk]", `["*"]`).start()
	contains(t, f.knock(f.idp.token(ana)), "HTTP 401", "audience api://assent")
	token := f.idp.reissue(f.idp.token(ana), jwt.MapClaims{
		"aud": "api://assent", "client_id": nil, "azp": "any", "upn": "Eve@Example.com", "email_verified": nil, "realm": map[string]any{"roles": []string{"finance"}},
	})
	user := f.agent(token)
	lacks(t, user.tools(), "prepare_refund")
	f.person(lee).open(user.prepare("delete_files", `{"paths": ["report.txt"]}`).URL).is(http.StatusOK, "desk acting for "+eve)
	contains(t, f.knock(f.idp.reissue(token, jwt.MapClaims{"email_verified": false})), "HTTP 403")
}

func TestAProviderThatIsDownCostsNobodyTheirTokenOrKey(t *testing.T) {
	f := installTeam(t).withOAuth()
	token := f.idp.token(ana)
	restore := f.idp.answerWith(hangUp)
	f.start()
	contains(t, f.knock(token), "HTTP 503", "Keep the token")
	contains(t, f.knock(botKey), "HTTP 200")
	eventually(t, "the cause is logged", func() bool { return strings.Contains(f.log.String(), "cannot get the keys") })
	restore()
	contains(t, f.knock(token), "HTTP 200")
	f.idp.answerWith(hangUp)
	contains(t, f.knock(token), "HTTP 200")
}

func TestANewSigningKeyIsTakenUpAndTheOldOneDropped(t *testing.T) {
	f := installTeam(t).withOAuth()
	f.start()
	old, next := f.idp.token(ana), newIDP(t, "")
	contains(t, f.knock(old), "HTTP 200")
	f.idp.answerWith(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": %q}`, f.idp.url, next.url+"/keys")
	})
	contains(t, f.knock(next.reissue(old, nil)), "HTTP 200")
	contains(t, f.knock(old), "HTTP 401")
}

func TestTheUserLimitsTheActionsAndIsSeenByRules(t *testing.T) {
	f := installTeam(t).withOAuth()
	f.edit("{uses: mail.send}", `{uses: mail.send, rules: [{if: '!("support" in user_groups)', refuse: "${{ agent }} may not write for ${{ user }}."}, {not_requester: true}]}`).start()
	outsider, asker := f.user(eve), f.user(ana)
	lacks(t, outsider.tools(), "prepare_refund", "prepare_delete_files")
	contains(t, asker.tools(), "prepare_refund", "prepare_delete_files") // one group from the token, and one from the config
	lacks(t, asker.tools(), "prepare_call_shop")
	equal(t, "code", outsider.call("prepare_refund", refundOf("A", "1.00")).Error.Code, "forbidden")
	contains(t, outsider.call("prepare_send_email", aMail).text, `"code":"refused"`, "desk may not write for "+eve)

	mail, refund := asker.prepare("send_email", aMail), asker.prepare("refund", refundOf("A", "1.00"))
	f.person(ana).open(mail.URL).is(http.StatusOK, "somebody else has to approve")
	approver := f.person(lee)
	approver.approve(mail)
	approver.approve(refund)
	moved := f.agent(f.idp.reissue(f.idp.token(ana), jwt.MapClaims{"groups": []string{"sales"}}))
	contains(t, moved.confirm(mail).text, `"code":"stale"`, "groups of "+ana)
	contains(t, moved.confirm(refund).text, `"code":"stale"`, "may no longer use")
	equal(t, "effects", len(f.mails())+f.shop.count(), 0)
}

func TestOnlyTheSameUserThroughTheSameAgentCanConfirm(t *testing.T) {
	f := installTeam(t).withOAuth()
	f.edit("  desk:\n", "  phone: {client_ids: [phone], actions: [send_email]}\n  desk:\n").start()
	token := f.idp.token(ana)
	r := f.agent(token).prepare("send_email", aMail)
	f.person(lee).approve(r)
	for who, other := range map[string]agent{
		"another user":              f.user(kim),
		"her address's next holder": f.agent(f.idp.reissue(token, jwt.MapClaims{"sub": "newcomer"})),
		"her other agent":           f.agent(f.idp.reissue(token, jwt.MapClaims{"client_id": "phone"})),
		"a key that acts for her":   f.agent(botKey),
	} {
		equal(t, "code for "+who, other.confirm(r).Error.Code, "not_found")
		lacks(t, other.prepare("send_email", aMail).text, r.ID, r.Token)
	}
	equal(t, "mails", len(f.mails()), 0)
	f.restart()
	equal(t, "status with her next token", f.user(ana).confirm(r).Status, "succeeded")
	equal(t, "mails", len(f.mails()), 1)
}

func TestOneUserCannotUseUpAnothersLimits(t *testing.T) {
	for _, limit := range []string{"open_requests", "prepares_per_minute"} {
		t.Run(limit, func(t *testing.T) {
			f := installTeam(t).withOAuth()
			f.edit("\npeople:", "\nlimits: {"+limit+": 1}\npeople:").start()
			f.user(ana).prepare("send_email", aMail)
			contains(t, f.user(ana).call("prepare_refund", refundOf("A", "1.00")).text, "limit_exceeded", limit)
			f.user(kim).prepare("send_email", aMail)
		})
	}
}

func TestAKeyAgentsUserHasTheGroupsOfTheirLastSignIn(t *testing.T) {
	c := installCompany(t)
	c.edit(`acts_for: ana@example.com, actions: ["*"]`, "acts_for: "+eve+", actions: [send_email], group_actions: {finance: [refund]}").
		edit("{uses: mail.send}", `{uses: mail.send, rules: [{if: '"legal" in user_groups', refuse: Lawyers write their own.}]}`).start()
	out, err := c.run("check")
	check(t, err)
	contains(t, out, "support-bot (for finance)")
	bot := c.agent(botKey)
	lacks(t, bot.tools(), "prepare_refund")

	c.signIn(staff(eve, "payments")).is(http.StatusOK, "Inbox")
	r := bot.prepare("refund", refundOf("A", "1.00"))
	c.person(lee).approve(r)
	c.signIn(staff(eve, "audit", "lawyers")).is(http.StatusOK)
	contains(t, bot.call("prepare_send_email", aMail).text, "Lawyers write their own.")
	equal(t, "status", bot.confirm(r).Status, "stale")
	equal(t, "effects", c.shop.count(), 0)
}

func TestATokensGroupsGrantWhatTheyDoAtSignInWithTheSameProvider(t *testing.T) {
	for path, granted := range map[string]bool{"": true, "/other": false} {
		t.Run(fmt.Sprint(granted), func(t *testing.T) {
			f := installTeam(t).withOAuth()
			f.edit("\npeople:\n", fmt.Sprintf(signInConfig, f.idp.url+path)).start()
			user := f.agent(f.idp.reissue(f.idp.token(eve), jwt.MapClaims{"groups": "payments"}))
			equal(t, "is in finance", strings.Contains(user.tools(), "prepare_delete_files"), granted)
		})
	}
}
