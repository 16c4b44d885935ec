package oauth_test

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

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestAHostFindsTheProviderSignsItsUserInAndActsForThem(t *testing.T) {
	f := WithOAuth(InstallTeam(t))
	f.Start()
	for _, path := range []string{"", "/mcp"} {
		Contains(t, f.Stranger().Open("/.well-known/oauth-protected-resource"+path).Source,
			`"resource":"`+f.URL+`/mcp"`, `"authorization_servers":["`+f.IDP.URL+`"]`, `"scopes_supported":["openid","email"]`)
	}
	Contains(t, f.CallWithToken(""), `HTTP 401 Bearer realm="assent", resource_metadata="`+f.URL+`/.well-known/oauth-protected-resource/mcp", scope="openid email"`)

	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		PreregisteredClient: &oauthex.ClientCredentials{ClientID: "desk"}, RedirectURL: Callback,
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			return f.IDP.Authorize(args.URL, Eve), nil
		},
	})
	Check(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: f.URL + "/mcp", OAuthHandler: handler}, nil)
	Check(t, err)
	defer session.Close()
	host := Agent{T: t, Session: session}
	r := host.Prepare("send_email", AMail)
	f.Person(Lee).Open(r.ApprovalURL).Is(http.StatusOK, "desk acting for "+Eve).Press("Approve")
	Equal(t, "status", host.Confirm(r).Status, "succeeded")
	Equal(t, "mails", len(f.Mails()), 1)
	Equal(t, "exchanges", f.IDP.Exchanges.Load(), 0)
}

func TestOnlyTheIssuersCurrentAccessTokensForAssentAreAccepted(t *testing.T) {
	f := WithOAuth(InstallTeam(t))
	f.Start()
	pair := f.IDP.SignIn(Ana)
	good, now := pair.AccessToken, time.Now()
	with := func(claim string, value any) string { return f.IDP.Reissue(good, jwt.MapClaims{claim: value}) }
	keyID, key := f.IDP.Key()
	otherKey, err := rsa.GenerateKey(rand.Reader, 2048)
	Check(t, err)
	parts, eves := strings.Split(good, "."), strings.Split(f.IDP.Token(Eve), ".")

	for name, c := range map[string]struct {
		token  string
		status int
		says   string
	}{
		"as issued":         {good, 200, `"result"`},
		"signed again":      {with("jti", "1"), 200, `"result"`},
		"one of two aud":    {with("aud", []string{"other", f.URL + "/mcp"}), 200, `"result"`},
		"an agent's key":    {BotKey, 200, `"result"`},
		"a wrong key":       {BotKey + "x", 401, "neither an agent's key nor a JWT"},
		"changed claims":    {parts[0] + "." + eves[1] + "." + parts[2], 401, "issuer's signature"},
		"another signer":    {f.IDP.Sign(good, nil, jwt.SigningMethodRS256, keyID, otherKey), 401, "issuer's signature"},
		"an unknown signer": {f.IDP.Sign(good, nil, jwt.SigningMethodRS256, "other", otherKey), 401, "issuer's signature"},
		"unsigned":          {f.IDP.Sign(good, nil, jwt.SigningMethodNone, keyID, jwt.UnsafeAllowNoneSignatureType), 401, "public-key signature"},
		"a shared secret":   {f.IDP.Sign(good, nil, jwt.SigningMethodHS256, keyID, x509.MarshalPKCS1PublicKey(&key.PublicKey)), 401, "public-key signature"},
		"another issuer":    {with("iss", f.IDP.URL+"/other"), 401, "another issuer"},
		"another audience":  {with("aud", "shop"), 401, "not for the audience " + f.URL + "/mcp"},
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
		"groups left out":   {f.IDP.Reissue(good, jwt.MapClaims{"groups": nil, "hasgroups": true}), 403, "leaves out the user's groups"},
	} {
		got := f.CallWithToken(c.token)
		if !strings.HasPrefix(got, fmt.Sprint("HTTP ", c.status)) || !strings.Contains(got, c.says) ||
			strings.Contains(got, `error="invalid_token"`) != (c.status == 401) || strings.Contains(got, c.token) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTheOperatorChoosesTheAudienceTheClaimsAndTheClients(t *testing.T) {
	f := WithOAuth(InstallTeam(t))
	f.Edit("  scopes:", "  audience: api://assent\n  email_claim: upn\n  groups_claim: realm.roles\n  trust_email: true\n  scopes:").Edit("[desk]", `["*"]`).Start()
	Contains(t, f.CallWithToken(f.IDP.Token(Ana)), "HTTP 401", "audience api://assent")
	token := f.IDP.Reissue(f.IDP.Token(Ana), jwt.MapClaims{
		"aud": "api://assent", "client_id": nil, "azp": "any", "upn": "Eve@Example.com", "email_verified": nil, "realm": map[string]any{"roles": []string{"finance"}},
	})
	user := f.Agent(token)
	Lacks(t, ToolNames(user), "prepare_refund")
	f.Person(Lee).Open(user.Prepare("delete_files", `{"paths": ["report.txt"]}`).ApprovalURL).Is(http.StatusOK, "desk acting for "+Eve)
	Contains(t, f.CallWithToken(f.IDP.Reissue(token, jwt.MapClaims{"email_verified": false})), "HTTP 403")
}

func TestAProviderThatIsDownCostsNobodyTheirTokenOrKey(t *testing.T) {
	f := WithOAuth(InstallTeam(t))
	token := f.IDP.Token(Ana)
	restore := f.IDP.AnswerWith(hangUp)
	f.Start()
	Contains(t, f.CallWithToken(token), "HTTP 503", "Keep the token")
	Contains(t, f.CallWithToken(BotKey), "HTTP 200")
	Eventually(t, "the cause is logged", func() bool { return strings.Contains(f.Log.String(), "cannot get the keys") })
	restore()
	Contains(t, f.CallWithToken(token), "HTTP 200")
	f.IDP.AnswerWith(hangUp)
	Contains(t, f.CallWithToken(token), "HTTP 200")
}

func TestANewSigningKeyIsTakenUpAndTheOldOneDropped(t *testing.T) {
	f := WithOAuth(InstallTeam(t))
	f.Start()
	old, next := f.IDP.Token(Ana), NewIDP(t, "")
	Contains(t, f.CallWithToken(old), "HTTP 200")
	f.IDP.AnswerWith(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": %q}`, f.IDP.URL, next.URL+"/keys")
	})
	Contains(t, f.CallWithToken(next.Reissue(old, nil)), "HTTP 200")
	Contains(t, f.CallWithToken(old), "HTTP 401")
}

func TestTheUserLimitsTheActionsAndIsSeenByRules(t *testing.T) {
	f := WithOAuth(InstallTeam(t))
	f.Edit("{uses: mail.send}", `{uses: mail.send, rules: [{if: '!("support" in user_groups)', refuse: "${{ agent }} may not write for ${{ user }}."}, {not_requester: true}]}`).Start()
	outsider, asker := f.User(Eve), f.User(Ana)
	Lacks(t, ToolNames(outsider), "prepare_refund", "prepare_delete_files")
	Contains(t, ToolNames(asker), "prepare_refund", "prepare_delete_files") // one group from the token, and one from the config
	Lacks(t, ToolNames(asker), "prepare_call_shop")
	Equal(t, "code", outsider.Call("prepare_refund", RefundOf("A", "1.00")).Error.Code, "forbidden")
	Contains(t, outsider.Call("prepare_send_email", AMail).Text, `"code":"refused"`, "desk may not write for "+Eve)

	mail, refund := asker.Prepare("send_email", AMail), asker.Prepare("refund", RefundOf("A", "1.00"))
	f.Person(Ana).Open(mail.ApprovalURL).Is(http.StatusOK, "somebody else has to approve")
	approver := f.Person(Lee)
	approver.Approve(mail)
	approver.Approve(refund)
	moved := f.Agent(f.IDP.Reissue(f.IDP.Token(Ana), jwt.MapClaims{"groups": []string{"sales"}}))
	Contains(t, moved.Confirm(mail).Text, `"code":"stale"`, "groups of "+Ana)
	Contains(t, moved.Confirm(refund).Text, `"code":"stale"`, "may no longer use")
	Equal(t, "effects", len(f.Mails())+f.Shop.Count(), 0)
}

func TestOnlyTheSameUserThroughTheSameAgentCanConfirm(t *testing.T) {
	f := WithOAuth(InstallTeam(t))
	f.Edit("  desk:\n", "  phone: {client_ids: [phone], actions: [send_email]}\n  desk:\n").Start()
	token := f.IDP.Token(Ana)
	r := f.Agent(token).Prepare("send_email", AMail)
	f.Person(Lee).Approve(r)
	for who, other := range map[string]Agent{
		"another user":              f.User(Kim),
		"her address's next holder": f.Agent(f.IDP.Reissue(token, jwt.MapClaims{"sub": "newcomer"})),
		"her other agent":           f.Agent(f.IDP.Reissue(token, jwt.MapClaims{"client_id": "phone"})),
		"a key that acts for her":   f.Agent(BotKey),
	} {
		Equal(t, "code for "+who, other.Confirm(r).Error.Code, "not_found")
		Lacks(t, other.Prepare("send_email", AMail).Text, r.RequestID, r.Token)
	}
	Equal(t, "mails", len(f.Mails()), 0)
	f.Restart()
	Equal(t, "status with her next token", f.User(Ana).Confirm(r).Status, "succeeded")
	Equal(t, "mails", len(f.Mails()), 1)
}

func TestOneUserCannotUseUpAnothersLimits(t *testing.T) {
	for _, limit := range []string{"open_requests", "prepares_per_minute"} {
		t.Run(limit, func(t *testing.T) {
			f := WithOAuth(InstallTeam(t))
			f.Edit("\npeople:", "\nlimits: {"+limit+": 1}\npeople:").Start()
			f.User(Ana).Prepare("send_email", AMail)
			Contains(t, f.User(Ana).Call("prepare_refund", RefundOf("A", "1.00")).Text, "limit_exceeded", limit)
			f.User(Kim).Prepare("send_email", AMail)
		})
	}
}

func TestATokensGroupsGrantWhatTheyDoAtSignInWithTheSameProvider(t *testing.T) {
	for path, granted := range map[string]bool{"": true, "/other": false} {
		t.Run(fmt.Sprint(granted), func(t *testing.T) {
			f := WithOAuth(InstallTeam(t))
			f.Edit("\npeople:\n", fmt.Sprintf(SignInConfig, f.IDP.URL+path)).Start()
			user := f.Agent(f.IDP.Reissue(f.IDP.Token(Eve), jwt.MapClaims{"groups": "payments"}))
			Equal(t, "is in finance", strings.Contains(ToolNames(user), "prepare_delete_files"), granted)
		})
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
