package oauth

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

// These cover what the provider in oauth_test.go cannot show.

// plainServer has only the metadata of RFC 8414, and takes a client's secret only in the form.
func plainServer(t *testing.T) (*Issuer, *httptest.Server) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	mux.HandleFunc("/.well-known/oauth-authorization-server/tenant", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(metadata{server.URL + "/tenant", server.URL + "/keys", server.URL + "/token", []string{"client_secret_post"}})
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		public, _, _ := ed25519.GenerateKey(nil)
		key, _ := jose.JSONWebKey{Key: public}.MarshalJSON()
		fmt.Fprintf(w, `{"keys": [{"kty": "unheard-of"}, %s]}`, key)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "for-%s", "token_type": "bearer"}`, r.PostFormValue("client_secret"))
	})
	issuer, _ := New(Config{Issuer: server.URL + "/tenant", ClientID: "assent", ClientSecret: "secret"}, "assent")
	return issuer, server
}

func TestAPlainOAuthServerCanExchange(t *testing.T) {
	issuer, _ := plainServer(t)
	token, err := issuer.Exchange(t.Context(), approval.AccessToken{Text: "own"}, &actions.Delegation{Audience: "shop"})
	if err != nil || token.Text != "for-secret" {
		t.Fatal(token, err)
	}
}

func TestOldKeysAreFetchedAgainAndOutlastOnlyAShortOutage(t *testing.T) {
	issuer, server := plainServer(t)
	useKeysAged := func(age time.Duration) error {
		issuer.cached.Store(&issuerSnapshot{fetched: time.Now().Add(-age)})
		_, err := issuer.snapshot(t.Context(), func(*issuerSnapshot) bool { return true })
		<-issuer.fetches.DoChan("", func() (any, error) { return nil, nil }) // joins any fetch that it began
		return err
	}
	if err := useKeysAged(2 * refreshAfter); err != nil || len(issuer.cached.Load().keys) != 1 {
		t.Error("not fetched again:", err)
	}
	server.Close()
	if err := useKeysAged(2 * refreshAfter); err != nil {
		t.Error("in a short outage:", err)
	}
	if err := useKeysAged(maxKeyAge); approval.CodeOf(err) != approval.CodeUnavailable {
		t.Error("in a long outage:", err)
	}
}

func TestMetadataLeadsNeitherOffTheMachineNorAwayFromTLS(t *testing.T) {
	for addresses, want := range map[[2]string]bool{
		{"http://localhost:1", "http://127.0.0.1:2/keys"}: true,
		{"http://localhost:1", "https://keys.example"}:    false,
		{"https://id.example", "https://keys.example"}:    true,
		{"https://id.example", "http://id.example/keys"}:  false,
		{"https://id.example", ""}:                        false,
	} {
		if issuer, _ := New(Config{Issuer: addresses[0]}, "assent"); issuer.allowsURL(addresses[1]) != want {
			t.Errorf("%q: want %v", addresses, want)
		}
	}
}
