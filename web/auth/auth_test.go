package auth

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/store/bolt"
)

const ana, lee, password = "ana@example.com", "lee@example.com", "crème brûlée 12"

var site = &url.URL{Scheme: "https", Host: "assent.example.com"}

type fixture struct {
	*Accounts
	t   *testing.T
	now time.Time
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	store, err := bolt.Open(filepath.Join(t.TempDir(), "db"))
	f := &fixture{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	f.is(err, nil)
	t.Cleanup(func() { store.Close() })
	ledger := approval.Ledger{Store: store, Now: func() time.Time { return f.now }, Rand: rand.Reader, Logger: slog.New(slog.DiscardHandler)}
	f.Accounts = New(ledger, Config{URL: site, People: approval.People{ana: {Email: ana}, lee: {Email: lee}}})
	return f
}

func (f *fixture) is(err, want error) {
	f.t.Helper()
	if !errors.Is(err, want) {
		f.t.Fatalf("got %v, want %v", err, want)
	}
}

func (f *fixture) ok(secret string, err error) string {
	f.t.Helper()
	f.is(err, nil)
	return secret
}

func (f *fixture) invite() string { return f.ok(f.Invite(f.t.Context(), ana)) }

func (f *fixture) join(password string) string {
	return f.ok(f.Accept(f.t.Context(), f.invite(), password, Device{}))
}

func (f *fixture) signIn(email, password, address string) error {
	_, err := f.SignIn(f.t.Context(), email, password, Device{Address: address})
	return err
}

func errOf[T any](_ T, err error) error { return err }

func TestAnInvitationWorksOnceAndNotForEver(t *testing.T) {
	f := setUp(t)
	replaced, code := f.invite(), f.invite()
	f.is(errOf(f.Accept(t.Context(), replaced, password, Device{})), errInvitation)
	f.is(errOf(f.Session(t.Context(), code)), ErrNoSession)
	for _, bad := range []string{"eleven char", strings.Repeat("x", maxPassword+1)} {
		if _, err := f.Accept(t.Context(), code, bad, Device{}); approval.CodeOf(err) != approval.CodeInvalidInput {
			t.Errorf("a password of %d characters: %v", len(bad), err)
		}
	}
	var wg sync.WaitGroup
	var accepted atomic.Int32
	for range 4 {
		wg.Go(func() {
			if _, err := f.Accept(t.Context(), code, password, Device{}); err == nil {
				accepted.Add(1)
			}
		})
	}
	if wg.Wait(); accepted.Load() != 1 {
		t.Errorf("accepted %d times", accepted.Load())
	}

	code = f.invite()
	f.now = f.now.Add(InvitationLife)
	f.is(errOf(f.Accept(t.Context(), code, password, Device{})), errInvitation)
}

func TestANewPasswordEndsTheOldOneAndItsSessions(t *testing.T) {
	f := setUp(t)
	old := f.join("the first password")
	f.invite() // which alone changes nothing
	f.is(errOf(f.Session(t.Context(), old)), nil)
	f.join(password)
	f.is(errOf(f.Session(t.Context(), old)), ErrNoSession)
	f.is(f.signIn(ana, "the first password", ""), ErrWrongPassword)
	f.is(f.signIn(ana, "cre\u0300me bru\u0302le\u0301e 12", ""), nil)
}

func TestASessionEndsWithTimeOrByItsOwner(t *testing.T) {
	f := setUp(t)
	secret := f.join(password)
	session, err := f.Session(t.Context(), secret)
	f.is(err, nil)
	f.is(errOf(f.Session(t.Context(), session.ID)), ErrNoSession)
	f.is(f.SignOut(t.Context(), approval.Person{Email: "lee@example.com"}, session.ID), nil)
	f.is(f.SignOut(t.Context(), session.Person, keyOf(kindPassword, ana)), nil)
	f.now = f.now.Add(SessionLife - time.Second)
	f.is(errOf(f.Session(t.Context(), secret)), nil)
	f.now = f.now.Add(time.Second)
	f.is(errOf(f.Session(t.Context(), secret)), ErrNoSession)
	f.is(f.signIn(ana, password, ""), nil)
}

func TestGuessesRunOutAlikeForRealAndUnknownAddresses(t *testing.T) {
	f := setUp(t)
	f.join(password)
	for _, email := range []string{ana, "lee@example.com", "nobody@example.com"} {
		for range 5 {
			f.is(f.signIn(email, "", "guesser"), ErrWrongPassword)
		}
		f.is(f.signIn(strings.ToUpper(email), password, "guesser"), ErrThrottled)
	}
	f.is(f.signIn(ana, password, "home"), nil)
	f.now = f.now.Add(30 * time.Second)
	f.is(f.signIn(ana, password, "guesser"), nil)

	for i := range 50 {
		f.is(f.signIn(ana, "guess", fmt.Sprint(i)), ErrWrongPassword)
	}
	f.is(f.signIn(ana, "guess", "one more"), ErrThrottled)
}
