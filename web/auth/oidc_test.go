package auth

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/assent/assent/approval"
)

// These tests need a clock to move. The rest of signing in through a provider is tested in signin_test.go.

const kim = "kim@example.com"

func withProvider(t *testing.T) (*fixture, *mockoidc.MockOIDC) {
	f := newFixture(t)
	mock, err := mockoidc.Run()
	f.wantError(err, nil)
	t.Cleanup(func() { _ = mock.Shutdown() })
	f.now = time.Now()
	f.Accounts = New(f.ledger, Config{URL: site, People: f.people, Provider: &ProviderConfig{
		Name: "Acme", Issuer: mock.Issuer(), ClientID: mock.ClientID, ClientSecret: mock.ClientSecret, GroupsClaim: "groups",
		Groups:       map[string]approval.Person{"fin": {Roles: []approval.Role{approval.Approver}, Groups: []string{"finance"}}},
		RecheckAfter: time.Hour, ForgetAfter: 48 * time.Hour,
	}})
	return f, mock
}

// startOIDC goes to the provider, and returns the ticket and the way to come back with one.
func (f *fixture) startOIDC(mock *mockoidc.MockOIDC, email string, errand Errand) (ticket string, finish func(ticket string) (string, error)) {
	mock.QueueUser(&mockoidc.MockUser{Subject: email, Email: email, EmailVerified: true, Groups: []string{"fin"}})
	address, ticket, err := f.Depart(f.t.Context(), errand)
	f.wantError(err, nil)
	request, _ := http.NewRequest(http.MethodGet, address, nil)
	reply, err := http.DefaultTransport.RoundTrip(request)
	f.wantError(err, nil)
	reply.Body.Close()
	callback, err := reply.Location()
	f.wantError(err, nil)
	return ticket, func(ticket string) (string, error) {
		arrival, err := f.Arrive(f.t.Context(), ticket, callback.Query(), nil, Device{})
		return arrival.Secret, err
	}
}

func (f *fixture) directory(email string) (p approval.Person) {
	f.wantError(f.ledger.Store.View(f.t.Context(), func(rd approval.Reader) error {
		known, _, err := f.Roster(rd)
		f.wantError(err, nil)
		p, err = f.Person(rd, email)
		f.equal(known[email], p)
		return err
	}), nil)
	return p
}

func TestWhatTheProviderSaidDoesNotHoldForEver(t *testing.T) {
	f, mock := withProvider(t)
	start := f.now
	for _, email := range []string{ana, kim} {
		ticket, finish := f.startOIDC(mock, email, Errand{})
		f.must(finish(ticket))
	}
	anas, kims := f.authenticator(), f.authenticator()
	anas.join(ana)
	kims.join(kim)
	ticket, finish := f.startOIDC(mock, ana, Errand{})
	byProvider, listed, unlisted := f.must(finish(ticket)), f.must(anas.signIn()), f.must(kims.signIn())
	f.equal(f.session(listed).Groups, "[finance]")
	f.equal(f.session(unlisted).Groups, "[finance]")

	f.now = start.Add(time.Hour)
	f.wantError(errOf(f.Session(t.Context(), byProvider)), ErrNoSession)
	f.wantError(errOf(f.Session(t.Context(), unlisted)), ErrNoSession)
	f.wantMessage(errOf(kims.signIn()), "Acme has to confirm")
	f.equal(f.session(listed).Groups, "[]")
	f.equal(f.directory(kim).Groups, "[finance]")

	f.now = start.Add(48 * time.Hour)
	f.equal(f.directory(kim), approval.Person{})
	f.equal(f.directory(ana), f.people[ana])

	f.now, f.provider.Issuer = start, "https://other.example.com"
	f.equal(f.directory(kim), approval.Person{})
}

func TestATicketWorksOnceUnalteredAndNotForEver(t *testing.T) {
	f, mock := withProvider(t)
	ticket, finish := f.startOIDC(mock, kim, Errand{Session: "one"})
	var altered oidcState
	data, _ := base64.RawURLEncoding.DecodeString(ticket)
	f.wantError(json.Unmarshal(data, &altered), nil)
	altered.Session = "another"
	data, _ = json.Marshal(altered)
	f.wantError(errOf(finish(base64.RawURLEncoding.EncodeToString(data))), errChallenge)
	f.now = f.now.Add(ChallengeLife)
	f.wantError(errOf(finish(ticket)), errChallengeExpired)

	f.now = time.Now()
	ticket, finish = f.startOIDC(mock, kim, Errand{})
	f.must(finish(ticket))
	f.wantError(errOf(finish(ticket)), errChallengeUsed)
}

func TestOnlyLoopbackCountsAsEncryptedWithoutTLS(t *testing.T) {
	for address, want := range map[string]bool{
		"https://login.example.com": true, "http://localhost:1": true, "http://[::1]:1": true,
		"http://login.example.com": false, "http://localhost.example.com": false, "https:///x": false, "javascript://localhost/": false,
	} {
		if u, _ := url.Parse(address); Encrypted(u) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
