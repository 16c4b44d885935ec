package main

import (
	"context"
	"crypto/rsa"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
	"golang.org/x/oauth2"
)

// idp is the example server of zitadel/oidc, which unlike mockoidc can exchange tokens. The methods
// that replace its storage's are what an administrator would set: JWTs, their audience, and their claims.
type idp struct {
	*storage.Storage
	t             *testing.T
	url, resource string
	// issued has a line for each token that a test held, or that an API was shown.
	issued    buffer
	exchanges atomic.Int32
	// barred is an audience for which it gives no token.
	barred atomic.Value
	// brief makes its tokens last so short that each use needs a new one.
	brief atomic.Bool
	// instead answers in its place, if it is set.
	instead atomic.Pointer[http.HandlerFunc]
}

// The provider looks for these at run time, and would pass over a method with the wrong signature.
var (
	_ op.TokenExchangeStorage     = (*idp)(nil)
	_ op.ClientCredentialsStorage = (*idp)(nil)
)

const (
	eve      = "eve@example.com" // has an account at the provider, and none in Assent
	callback = "http://localhost/auth/callback"
)

var groupsAtProvider = map[string][]string{ana: {"support"}, kim: {"support", "payments"}}

func newIDP(t *testing.T, resource string) *idp {
	p := &idp{t: t, resource: resource}
	p.Storage = storage.NewStorageWithClients(anybody{}, map[string]*storage.Client{
		"desk": storage.NativeClient("desk", callback), "assent": storage.WebClient("assent", shopSecret, strings.TrimSuffix(resource, "/mcp")+"/login/oidc/callback"),
	})
	server := httptest.NewUnstartedServer(nil)
	p.url = "http://" + server.Listener.Addr().String()
	router := exampleop.SetupServer(p.url, p, slog.New(slog.DiscardHandler), false)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if other := p.instead.Load(); other != nil {
			(*other)(w, r)
		} else {
			router.ServeHTTP(w, r)
		}
	})
	server.Start()
	t.Cleanup(server.Close)
	return p
}

func (p *idp) answerWith(h http.HandlerFunc) (restore func()) {
	p.instead.Store(&h)
	return func() { p.instead.Store(nil) }
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

type anybody struct{}

func (anybody) ExampleClientID() string { return "service" }

func (a anybody) GetUserByID(id string) *storage.User {
	return a.GetUserByUsername(strings.TrimPrefix(id, "id-"))
}

func (anybody) GetUserByUsername(email string) *storage.User {
	return &storage.User{ID: "id-" + email, Username: email, Password: password, Email: email, EmailVerified: true, IsAdmin: true}
}

type jwtClient struct{ op.Client }

func (jwtClient) AccessTokenType() op.AccessTokenType { return op.AccessTokenTypeJWT }

func (c jwtClient) GrantTypes() []oidc.GrantType {
	return append(c.Client.GrantTypes(), oidc.GrantTypeClientCredentials)
}

func (p *idp) GetClientByClientID(ctx context.Context, id string) (op.Client, error) {
	client, err := p.Storage.GetClientByClientID(ctx, id)
	return jwtClient{client}, err
}

type addressed struct {
	op.AuthRequest
	audience string
}

func (a addressed) GetAudience() []string { return []string{a.audience} }

func (p *idp) AuthRequestByCode(ctx context.Context, code string) (op.AuthRequest, error) {
	request, err := p.Storage.AuthRequestByCode(ctx, code)
	return addressed{request, p.resource}, err
}

func (p *idp) CreateAccessToken(ctx context.Context, r op.TokenRequest) (id string, end time.Time, err error) {
	if id, end, err = p.Storage.CreateAccessToken(ctx, r); p.brief.Load() {
		end = time.Now().Add(4 * time.Second)
	}
	return id, end, err
}

func (p *idp) GetPrivateClaimsFromScopes(_ context.Context, id, _ string, _ []string) (map[string]any, error) {
	email := strings.TrimPrefix(id, "id-")
	return map[string]any{"email": email, "email_verified": true, "groups": groupsAtProvider[email]}, nil
}

func (p *idp) SetUserinfoFromToken(ctx context.Context, info *oidc.UserInfo, token, id, origin string) error {
	info.AppendClaims("groups", groupsAtProvider[strings.TrimPrefix(id, "id-")])
	return p.Storage.SetUserinfoFromToken(ctx, info, token, id, origin)
}

func (p *idp) ValidateTokenExchangeRequest(ctx context.Context, r op.TokenExchangeRequest) error {
	if p.exchanges.Add(1); p.barred.Load() == strings.Join(r.GetAudience(), " ") {
		return oidc.ErrInvalidTarget()
	}
	return p.Storage.ValidateTokenExchangeRequest(ctx, r)
}

func (p *idp) GetPrivateClaimsFromTokenExchangeRequest(_ context.Context, r op.TokenExchangeRequest) (map[string]any, error) {
	return map[string]any{"asked": strings.Join(append(r.GetResourses(), r.GetScopes()...), " ")}, nil
}

func (p *idp) ClientCredentials(ctx context.Context, id, secret string) (op.Client, error) {
	if err := p.AuthorizeClientIDSecret(ctx, id, secret); err != nil {
		return nil, err
	}
	return p.GetClientByClientID(ctx, id)
}

func (*idp) ClientCredentialsTokenRequest(_ context.Context, id string, _ []string) (op.TokenRequest, error) {
	return &oidc.JWTTokenRequest{Subject: id, Audience: []string{"wiki"}}, nil
}

// authorize fills in the provider's sign-in form, as the user would in the browser that their host opens.
func (p *idp) authorize(address, email string) *auth.AuthorizationResult {
	p.t.Helper()
	browser := person{p.t, p.url, &http.Client{CheckRedirect: func(r *http.Request, _ []*http.Request) error {
		if strings.HasPrefix(r.URL.String(), callback) {
			return http.ErrUseLastResponse
		}
		return nil
	}}}
	back, err := url.Parse(browser.open(address).press("Login", "username", email, "password", password).header.Get("Location"))
	check(p.t, err)
	return &auth.AuthorizationResult{Code: back.Query().Get("code"), State: back.Query().Get("state"), Iss: back.Query().Get("iss")}
}

func (p *idp) signIn(email string) *oauth2.Token {
	p.t.Helper()
	host, verifier := oauth2.Config{
		ClientID: "desk", RedirectURL: callback, Scopes: []string{"openid", "email"},
		Endpoint: oauth2.Endpoint{AuthURL: p.url + "/auth", TokenURL: p.url + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams},
	}, oauth2.GenerateVerifier()
	code := p.authorize(host.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)), email).Code
	token, err := host.Exchange(p.t.Context(), code, oauth2.VerifierOption(verifier))
	check(p.t, err)
	fmt.Fprintln(&p.issued, token.AccessToken)
	return token
}

func (p *idp) token(email string) string { return p.signIn(email).AccessToken }

func (p *idp) key() (id string, _ *rsa.PrivateKey) {
	key, _ := p.SigningKey(context.Background())
	return key.ID(), key.Key().(*rsa.PrivateKey)
}

// reissue signs a token again with other claims, for what the provider would not issue on demand. nil removes one.
func (p *idp) reissue(token string, changes jwt.MapClaims) string {
	id, key := p.key()
	return p.sign(token, changes, jwt.SigningMethodRS256, id, key)
}

func (p *idp) sign(token string, changes jwt.MapClaims, method jwt.SigningMethod, keyID string, key any) string {
	claims := jwt.MapClaims{}
	_, _, err := jwt.NewParser().ParseUnverified(token, claims)
	check(p.t, err)
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	unsigned := jwt.NewWithClaims(method, claims)
	unsigned.Header["kid"] = keyID
	token, err = unsigned.SignedString(key)
	check(p.t, err)
	fmt.Fprintln(&p.issued, token)
	return token
}

// caller is how an API checks a token. It returns "" unless that was issued to Assent for the audience.
func (p *idp) caller(header http.Header, audience string) string {
	token, claims := strings.TrimPrefix(header.Get("Authorization"), "Bearer "), jwt.MapClaims{}
	_, key := p.key()
	_, err := jwt.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return key.Public(), nil }, jwt.WithAudience(audience), jwt.WithLeeway(time.Minute))
	if err != nil || claims["client_id"] != "assent" {
		return ""
	}
	fmt.Fprintln(&p.issued, token)
	asked, _ := claims["asked"].(string)
	return strings.TrimSpace(fmt.Sprint(claims["sub"], " ", asked))
}

// firm is an installation whose agent desk acts for whoever has signed in at the provider.
type firm struct {
	*server
	idp *idp
}

const oauthConfig = `
oauth:
  issuer: %s
  scopes: [openid, email]
  client_id: assent
  client_secret: ${SHOP_TOKEN}
agents:
  desk:
    client_ids: [desk]
    actions: [send_email]
    group_actions: {support: [refund], finance: [delete_files]}
`

func (s *server) withOAuth() firm {
	f := firm{s, newIDP(s.t, s.url+"/mcp")}
	s.edit("\nagents:\n", fmt.Sprintf(oauthConfig, f.idp.url))
	s.t.Cleanup(func() { // by which time the server has ended
		kept := []string{s.log.String(), s.out.String()}
		files, _ := filepath.Glob(filepath.Join(s.dir, "assent-data", "*"))
		for _, name := range append(files, s.mails()...) {
			kept = append(kept, s.read(strings.TrimPrefix(name, s.dir)))
		}
		for token := range strings.FieldsSeq(f.idp.issued.String()) {
			if strings.Contains(strings.Join(kept, " "), token) {
				s.t.Error("an access token was stored or logged")
			}
		}
	})
	return f
}

func (f firm) user(email string) agent { return f.agent(f.idp.token(email)) }

// knock returns the status, challenge and body with which /mcp answers a token.
func (f firm) knock(token string) string {
	f.t.Helper()
	req, err := http.NewRequest(http.MethodPost, f.url+"/mcp", strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}`))
	check(f.t, err)
	req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := http.DefaultClient.Do(req)
	check(f.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	check(f.t, err)
	return fmt.Sprintf("HTTP %d %s %s", resp.StatusCode, resp.Header.Get("WWW-Authenticate"), body)
}
