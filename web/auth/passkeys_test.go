package auth

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-webauthn/webauthn/protocol"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
)

func (f *fixture) session(secret string) Session {
	f.t.Helper()
	s, err := f.Session(f.t.Context(), secret)
	f.wantError(err, nil)
	return s
}

func (f *fixture) wantMessage(err error, words string) {
	f.t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		f.t.Fatalf("got %v, want an error with %q", err, words)
	}
}

func (f *fixture) equal(got, want any) {
	f.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.t.Fatalf("got %v, want %v", got, want)
	}
}

// logged returns the content of the log's entries of one type.
func (f *fixture) logged(event approval.EventType) (all []approval.Detail) {
	f.wantError(f.ledger.Store.View(f.t.Context(), func(rd approval.Reader) error {
		size, err := rd.LogSize()
		for i := range size {
			if entry, _ := audit.Read(rd, i); entry.Type == string(event) {
				var d approval.Detail
				content, _ := rd.Content(i)
				f.wantError(json.Unmarshal(content.Data, &d), nil)
				all = append(all, d)
			}
		}
		return err
	}), nil)
	return all
}

func (f *fixture) stored(holders ...string) (n int) {
	f.wantError(f.ledger.Store.View(f.t.Context(), func(rd approval.Reader) error {
		for _, holder := range holders {
			all, err := rd.Credentials(holder)
			f.wantError(err, nil)
			n += len(all)
		}
		return nil
	}), nil)
	return n
}

func TestAChallengeIsAnsweredOnceAndNotForEver(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	k := f.authenticator()
	who := k.join(ana)
	sign := func() string { return k.sign(f.AskToApprove(ctx, who, "r", "d")) }
	approve := func(answer string) error { return errOf(f.SignApproval(ctx, who, "r", "d", answer)) }

	raced, late := sign(), sign()
	var wg sync.WaitGroup
	var accepted atomic.Int32
	for range 8 {
		wg.Go(func() {
			if approve(raced) == nil {
				accepted.Add(1)
			}
		})
	}
	wg.Wait()
	f.equal(accepted.Load(), 1)

	f.now = f.now.Add(ChallengeLife - time.Second)
	f.wantError(approve(sign()), nil) // which clears out what has expired
	f.wantError(approve(raced), errChallengeUsed)
	f.now = f.now.Add(time.Second)
	f.wantError(approve(late), errChallengeExpired)

	f.now = f.now.Add(2 * ChallengeLife)
	f.wantError(approve(sign()), nil)
	f.equal(f.stored(ana), 3) // the passkey, the session and the last challenge
}

func TestASignatureServesOnlyItsOwnPurposePersonAndSite(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	k, lees := f.authenticator(), f.authenticator()
	who := k.join(ana)
	lees.join(lee)
	ask := func() (Options, error) { return f.AskToApprove(ctx, who, "r", "d") }
	approve := func(answer string) error { return errOf(f.SignApproval(ctx, who, "r", "d", answer)) }
	altered := func(change func(*authenticator)) string {
		other := *k
		change(&other)
		return other.sign(ask())
	}

	f.wantError(approve(k.sign(f.AskToApprove(ctx, who, "other", "d"))), errChallenge)
	f.wantError(approve(k.sign(f.AskToApprove(ctx, who, "r", "other"))), errChallenge)
	f.wantError(approve(k.sign(f.AskToSignIn(ctx))), errChallenge)
	f.wantError(errOf(f.SignInWithPasskey(ctx, k.sign(ask()), Device{})), errChallenge)
	forged := challengeKey("another key").challenge(append(make([]byte, randomSize), 0, 0, 0, 0, 0x7f, 0, 0, 0), approvePurpose("r", "d"))
	f.wantError(approve(k.sign(fmt.Appendf(nil, `{"challenge":%q}`, bytes64(forged)), nil)), errChallenge)
	f.wantMessage(approve(lees.sign(ask())), "not one of yours")
	f.wantError(approve(f.authenticator().sign(ask())), errUnknownPasskey)
	f.wantError(approve(altered(func(k *authenticator) { k.key = lees.key })), errNotVerified)
	f.wantError(approve(altered(func(k *authenticator) { k.flags = protocol.FlagUserPresent })), errNotVerified)
	f.wantError(approve(altered(func(k *authenticator) { k.origin = "https://other.assent.example.com" })), errNotVerified)
	for _, junk := range []string{"", "null", "{}", `{"id":"AA","rawId":"AA","type":"public-key"}`} {
		f.wantError(approve(junk), errNoAnswer)
	}

	k.counter = 7
	f.wantError(approve(k.sign(ask())), nil)
	f.wantMessage(approve(k.sign(ask())), "there may be a copy")
}

func TestAskingForChallengesStoresNothing(t *testing.T) {
	f := newFixture(t)
	for range 50 {
		f.wantError(errOf(f.authenticator().signIn()), errUnknownPasskey)
	}
	f.equal(f.stored("", noOwner), 1) // the challenge key
}

func TestEvidenceVerifiesOfflineAndNamesTheEnrolledKey(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	k := f.authenticator()
	who := k.join(ana)
	signed, err := f.SignApproval(ctx, who, "r", "d", k.sign(f.AskToApprove(ctx, who, "r", "d")))
	f.wantError(err, nil)
	f.authenticator().join(ana)

	proof := signed.Assertion.Evidence
	key := f.must(VerifyEvidence(proof, "r", "d"))
	added := f.logged(approval.EventPasskeyAdded)
	f.equal(f.must(PasskeyOf(added[0].Assertion)), key)
	if second := f.must(PasskeyOf(added[1].Assertion)); second == key {
		t.Fatalf("two different passkeys are both named %s", key)
	}
	removed := f.logged(approval.EventPasskeyRemoved)
	f.equal(f.must(PasskeyOf(removed[0].Assertion)), key)
	f.equal([]string{added[0].Person, removed[0].Person}, []string{ana, ana})

	f.wantMessage(errOf(VerifyEvidence(proof, "other", "d")), "another request or plan")
	f.wantMessage(errOf(VerifyEvidence(proof, "r", "other")), "another request or plan")
	f.wantMessage(errOf(VerifyEvidence(nil, "r", "d")), "cannot be read")
	f.wantMessage(errOf(VerifyEvidence(bytes.Replace(proof, []byte(`"rp_id":"`), []byte(`"rp_id":"x`), 1), "r", "d")), "does not hold")
	var e evidence
	f.wantError(json.Unmarshal(proof, &e), nil)
	e.Signature[0]++
	forged, _ := json.Marshal(e)
	f.wantMessage(errOf(VerifyEvidence(forged, "r", "d")), "does not hold")
}

func TestASessionAloneChangesNoPasskey(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	who := f.session(f.join(password))
	elsewhere := f.session(f.must(f.SignIn(ctx, ana, password, Device{})))
	k, intruder := f.authenticator(), f.authenticator()
	allow := func() (Options, error) { return f.AllowByPassword(ctx, who, password, Device{}) }

	f.wantError(errOf(f.AllowByPassword(ctx, who, "a guess", Device{})), ErrWrongPassword)
	f.wantError(f.AddPasskey(ctx, who, "Mine", intruder.create(f.AskToSignIn(ctx))), errChallenge)
	f.wantError(f.AddPasskey(ctx, elsewhere, "Mine", intruder.create(allow())), errChallenge)
	intruder.flags = protocol.FlagUserPresent
	f.wantError(f.AddPasskey(ctx, who, "Mine", intruder.create(allow())), errNotVerified)
	intruder.flags = k.flags
	saved := intruder.create(allow())
	for _, name := range []string{" ", "a\u202eb", "\xff", strings.Repeat("x", MaxPasskeyName+1)} {
		f.wantMessage(f.AddPasskey(ctx, who, name, saved), "Give the passkey a name")
	}
	f.wantError(f.AddPasskey(ctx, who, "Phone", k.create(allow())), nil)

	// From here on, the password is not enough either.
	f.wantError(f.AddPasskey(ctx, who, "Mine", saved), errChallenge)
	f.wantMessage(errOf(allow()), "takes one that you already have")
	f.wantError(intruder.addPasskey(intruder, who), errUnknownPasskey)
	f.wantError(intruder.remove(k, who), errUnknownPasskey)
	f.wantError(f.RemovePasskey(ctx, who, k.passkeyID(), k.sign(f.AskToChange(ctx, who, ""))), errChallenge)

	lees := f.authenticator()
	other := lees.join(lee)
	f.wantError(lees.remove(k, other), errNoSuchPasskey)
	f.wantError(f.RenamePasskey(ctx, other, k.passkeyID(), "Mine"), errNoSuchPasskey)
	intruder.id = k.id
	f.wantMessage(lees.addPasskey(intruder, other), "already been added")
	f.wantError(errOf(k.signIn()), nil)

	for range maxPasskeys - 1 {
		f.wantError(k.addPasskey(f.authenticator(), who), nil)
	}
	f.wantMessage(k.addPasskey(f.authenticator(), who), "limit of 20")
}

func TestRemovingAPasskeyEndsItsSessionsButNeverTheLastWayIn(t *testing.T) {
	f := newFixture(t)
	phone, laptop := f.authenticator(), f.authenticator()
	who := phone.join(ana)
	f.wantMessage(phone.remove(phone, who), "only way to sign in")
	f.wantError(phone.addPasskey(laptop, who), nil)
	onPhone, onLaptop := f.must(phone.signIn()), f.must(laptop.signIn())

	f.wantError(phone.remove(phone, who), nil)
	f.wantError(errOf(phone.signIn()), errUnknownPasskey)
	f.wantError(errOf(f.Session(t.Context(), onPhone)), ErrNoSession)
	f.session(onLaptop)

	f.join(password)
	f.wantError(errOf(laptop.signIn()), errUnknownPasskey)
}

func TestPasskeysOfAnotherHostNameAreNotInTheWay(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	secret := f.join(password)
	who := f.session(secret)
	f.wantError(f.AddPasskey(ctx, who, "Phone", f.authenticator().create(f.AllowByPassword(ctx, who, password, Device{}))), nil)
	f.Accounts = New(f.ledger, Config{URL: &url.URL{Scheme: "https", Host: "new.example.com"}, People: f.people})
	if session := f.session(secret); session.HasPasskey {
		t.Fatalf("a passkey of the old host name counts: %+v", session)
	}
	f.wantError(errOf(f.AllowByPassword(ctx, who, password, Device{})), nil)

	f.Accounts = New(f.ledger, Config{URL: &url.URL{Scheme: "http", Host: "127.0.0.1"}, People: f.people})
	f.equal(f.Ways(), Ways{Password: true})
	f.wantError(errOf(f.AskToSignIn(ctx)), errNoPasskeys)
}

func TestARestoreEndsEverythingShortLivedAndKeepsPasskeys(t *testing.T) {
	f, mock := withProvider(t)
	ctx, k := t.Context(), f.authenticator()
	who := k.join(ana)
	// The store does not know of any use that was made of these after the backup.
	session, invitation := f.must(k.signIn()), f.must(f.Invite(ctx, lee))
	signIn, vote := k.sign(f.AskToSignIn(ctx)), k.sign(f.AskToApprove(ctx, who, "r", "d"))
	ticket, finish := f.startOIDC(mock, kim, Errand{})

	f.wantError(f.ledger.Write(ctx, EndAllSessions), nil)
	f.session(f.must(k.signIn()))
	f.wantError(errOf(f.Session(ctx, session)), ErrNoSession)
	f.wantError(errOf(f.Invited(ctx, invitation)), errInvitation)
	f.wantError(errOf(f.SignInWithPasskey(ctx, signIn, Device{})), errChallenge)
	f.wantError(errOf(f.SignApproval(ctx, who, "r", "d", vote)), errChallenge)
	f.wantError(errOf(finish(ticket)), errChallenge)
}
