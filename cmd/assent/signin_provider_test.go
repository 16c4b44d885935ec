package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
)

// company is a team whose people also come from mockoidc, which signs in whoever is queued.
type company struct {
	*server
	provider *mockoidc.MockOIDC
	down     atomic.Bool
}

const signInConfig = `
sign_in:
  oidc:
    name: Acme
    issuer: %s
    client_id: assent
    client_secret: ${SHOP_TOKEN}
    groups:
      payments: {roles: [approver], groups: [finance]}
      audit: {roles: [auditor]}
      lawyers: {groups: [legal]}
people:
`

func installCompany(t *testing.T) *company {
	c := &company{server: installTeam(t)}
	var err error
	c.provider, err = mockoidc.NewServer(nil)
	check(t, err)
	c.provider.ClientID, c.provider.ClientSecret = "assent", shopSecret
	var alone sync.Mutex // it does not guard its sessions
	check(t, c.provider.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			alone.Lock()
			defer alone.Unlock()
			if c.down.Load() {
				panic(http.ErrAbortHandler)
			}
			next.ServeHTTP(w, r)
		})
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, c.provider.Start(listener, nil))
	t.Cleanup(func() { c.provider.Server.Close() })
	c.edit("\npeople:\n", fmt.Sprintf(signInConfig, c.provider.Issuer()))
	return c
}

// employee is an account at the provider, with the claims of its ID token and of UserInfo.
type employee struct{ token, info jwt.MapClaims }

func staff(email string, groups ...string) employee {
	return employee{jwt.MapClaims{"sub": "id-" + email, "email": email, "email_verified": true, "groups": groups}, jwt.MapClaims{"sub": "id-" + email}}
}

func (e employee) with(claim string, value any) employee {
	e.token = maps.Clone(e.token)
	if e.token[claim] = value; claim == "sub" {
		e.info = jwt.MapClaims{"sub": value}
	}
	return e
}

// inUserInfo moves claims there.
func (e employee) inUserInfo(claims ...string) employee {
	e.token, e.info = maps.Clone(e.token), maps.Clone(e.info)
	for _, claim := range claims {
		e.info[claim] = e.token[claim]
		delete(e.token, claim)
	}
	return e
}

func (e employee) ID() string { return e.token["sub"].(string) }

func (e employee) Userinfo([]string) ([]byte, error) { return json.Marshal(e.info) }

func (e employee) Claims(_ []string, standard *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	var all jwt.MapClaims
	data, _ := json.Marshal(standard)
	err := json.Unmarshal(data, &all)
	maps.Copy(all, e.token)
	return all, err
}

// leave presses the provider's button, and returns the address that the browser is sent to.
func (pg page) leave() *url.URL {
	pg.t.Helper()
	departure := pg.press("Continue with Acme").is(http.StatusOK)
	address, err := url.Parse(strings.TrimPrefix(departure.header.Get("Refresh"), "0; url="))
	check(pg.t, err)
	return address
}

// through goes from a page to the provider and back, with parameters changed on the way as names and values in turn.
func (c *company) through(pg page, e employee, changed ...string) page {
	c.t.Helper()
	address := pg.leave()
	query := address.Query()
	for i := 0; i < len(changed); i += 2 {
		query.Set(changed[i], changed[i+1])
	}
	address.RawQuery = query.Encode()
	c.provider.QueueUser(e)
	return pg.open(address.String()).press("Continue")
}

func (c *company) signIn(e employee, changed ...string) page {
	c.t.Helper()
	return c.through(c.stranger().open("/login"), e, changed...)
}

// refused expects a sign-in to have left no session.
func (pg page) refused(status int, texts ...string) {
	pg.t.Helper()
	equal(pg.t, "page after a refused sign-in", pg.is(status, texts...).open("/account").url.Path, "/login")
}
