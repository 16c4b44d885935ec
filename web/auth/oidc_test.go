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

// These tests need a clock to move. The rest of signing in through a provider is tested in cmd/assent.

const kim = "kim@example.com"

func withProvider(t *testing.T) (*fixture, *mockoidc.MockOIDC) {
	f := setUp(t)
	mock, err := mockoidc.Run()
	f.is(err, nil)
	t.Cleanup(func() { _ = mock.Shutdown() })
	f.now = time.Now()
	f.Accounts = New(f.ledger, Config{URL: site, People: f.people, Provider: &ProviderConfig{
		Name: "Acme", Issuer: mock.Issuer(), ClientID: mock.ClientID, ClientSecret: mock.ClientSecret, GroupsClaim: "groups",
		Groups:       map[string]approval.Person{"fin": {Roles: []approval.Role{approval.Approver}, Groups: []string{"finance"}}},
		RecheckAfter: time.Hour, ForgetAfter: 48 * time.Hour,
	}})
	return f, mock
}

// visit goes to the provider, and returns the ticket and the way to come back with one.
func (f *fixture) visit(mock *mockoidc.MockOIDC, email string, errand Errand) (ticket string, back func(ticket string) (string, error)) {
	mock.QueueUser(&mockoidc.MockUser{Subject: email, Email: email, EmailVerified: true, Groups: []string{"fin"}})
	address, ticket, err := f.Depart(f.t.Context(), errand)
	f.is(err, nil)
	request, _ := http.NewRequest(http.MethodGet, address, nil)
	reply, err := http.DefaultTransport.RoundTrip(request)
	f.is(err, nil)
	reply.Body.Close()
	callback, err := reply.Location()
	f.is(err, nil)
	return ticket, func(ticket string) (string, error) {
		arrival, err := f.Arrive(f.t.Context(), ticket, callback.Query(), nil, Device{})
		return arrival.Secret, err
	}
}

func (f *fixture) directory(email string) (p approval.Person) {
	f.is(f.ledger.Store.View(f.t.Context(), func(rd approval.Reader) error {
		known, _, err := f.Roster(rd)
		f.is(err, nil)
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
		ticket, back := f.visit(mock, email, Errand{})
		f.ok(back(ticket))
	}
	anas, kims := f.authenticator(), f.authenticator()
	anas.join(ana)
	kims.join(kim)
	ticket, back := f.visit(mock, ana, Errand{})
	byProvider, listed, unlisted := f.ok(back(ticket)), f.ok(anas.signIn()), f.ok(kims.signIn())
	f.equal(f.session(listed).Groups, "[finance]")
	f.equal(f.session(unlisted).Groups, "[finance]")

	f.now = start.Add(time.Hour)
	f.is(errOf(f.Session(t.Context(), byProvider)), ErrNoSession)
	f.is(errOf(f.Session(t.Context(), unlisted)), ErrNoSession)
	f.says(errOf(kims.signIn()), "Acme has to confirm")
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
	ticket, back := f.visit(mock, kim, Errand{Session: "one"})
	var altered trip
	data, _ := base64.RawURLEncoding.DecodeString(ticket)
	f.is(json.Unmarshal(data, &altered), nil)
	altered.Session = "another"
	data, _ = json.Marshal(altered)
	f.is(errOf(back(base64.RawURLEncoding.EncodeToString(data))), errChallenge)
	f.now = f.now.Add(ChallengeLife)
	f.is(errOf(back(ticket)), errLate)

	f.now = time.Now()
	ticket, back = f.visit(mock, kim, Errand{})
	f.ok(back(ticket))
	f.is(errOf(back(ticket)), errSpent)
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
