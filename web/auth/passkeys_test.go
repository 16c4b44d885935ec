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
	f.is(err, nil)
	return s
}

func (f *fixture) says(err error, words string) {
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
	f.is(f.ledger.Store.View(f.t.Context(), func(rd approval.Reader) error {
		size, err := rd.LogSize()
		for i := range size {
			if entry, _ := audit.Read(rd, i); entry.Type == string(event) {
				var d approval.Detail
				content, _ := rd.Content(i)
				f.is(json.Unmarshal(content.Data, &d), nil)
				all = append(all, d)
			}
		}
		return err
	}), nil)
	return all
}

func (f *fixture) stored(holders ...string) (n int) {
	f.is(f.ledger.Store.View(f.t.Context(), func(rd approval.Reader) error {
		for _, holder := range holders {
			all, err := rd.Credentials(holder)
			f.is(err, nil)
			n += len(all)
		}
		return nil
	}), nil)
	return n
}

func TestAChallengeIsAnsweredOnceAndNotForEver(t *testing.T) {
	f, ctx := setUp(t), t.Context()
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
	f.is(approve(sign()), nil) // which clears out what has expired
	f.is(approve(raced), errSpent)
	f.now = f.now.Add(time.Second)
	f.is(approve(late), errLate)

	f.now = f.now.Add(2 * ChallengeLife)
	f.is(approve(sign()), nil)
	f.equal(f.stored(ana), 3) // the passkey, the session and the last challenge
}

func TestASignatureServesOnlyItsOwnPurposePersonAndSite(t *testing.T) {
	f, ctx := setUp(t), t.Context()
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

	f.is(approve(k.sign(f.AskToApprove(ctx, who, "other", "d"))), errChallenge)
	f.is(approve(k.sign(f.AskToApprove(ctx, who, "r", "other"))), errChallenge)
	f.is(approve(k.sign(f.AskToSignIn(ctx))), errChallenge)
	f.is(errOf(f.SignInWithPasskey(ctx, k.sign(ask()), Device{})), errChallenge)
	homemade := seal("another key").challenge(append(make([]byte, randomSize), 0, 0, 0, 0, 0x7f, 0, 0, 0), toApprove("r", "d"))
	f.is(approve(k.sign(fmt.Appendf(nil, `{"challenge":%q}`, bytes64(homemade)), nil)), errChallenge)
	f.says(approve(lees.sign(ask())), "not one of yours")
	f.is(approve(f.authenticator().sign(ask())), errUnknown)
	f.is(approve(altered(func(k *authenticator) { k.key = lees.key })), errUnproven)
	f.is(approve(altered(func(k *authenticator) { k.flags = protocol.FlagUserPresent })), errUnproven)
	f.is(approve(altered(func(k *authenticator) { k.origin = "https://other.assent.example.com" })), errUnproven)
	for _, junk := range []string{"", "null", "{}", `{"id":"AA","rawId":"AA","type":"public-key"}`} {
		f.is(approve(junk), errNoAnswer)
	}

	k.counter = 7
	f.is(approve(k.sign(ask())), nil)
	f.says(approve(k.sign(ask())), "there may be a copy")
}

func TestAskingForChallengesStoresNothing(t *testing.T) {
	f := setUp(t)
	for range 50 {
		f.is(errOf(f.authenticator().signIn()), errUnknown)
	}
	f.equal(f.stored("", everybody), 1) // the seal
}

func TestEvidenceVerifiesOfflineAndNamesTheEnrolledKey(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	k := f.authenticator()
	who := k.join(ana)
	signed, err := f.SignApproval(ctx, who, "r", "d", k.sign(f.AskToApprove(ctx, who, "r", "d")))
	f.is(err, nil)
	f.authenticator().join(ana)

	proof := signed.Assertion.Evidence
	key := f.ok(VerifyEvidence(proof, "r", "d"))
	added := f.logged(approval.EventPasskeyAdded)
	f.equal(f.ok(PasskeyOf(added[0].Assertion)), key)
	f.equal(f.ok(PasskeyOf(added[1].Assertion)) == key, false)
	removed := f.logged(approval.EventPasskeyRemoved)
	f.equal(f.ok(PasskeyOf(removed[0].Assertion)), key)
	f.equal([]string{added[0].Person, removed[0].Person}, []string{ana, ana})

	f.says(errOf(VerifyEvidence(proof, "other", "d")), "another request or plan")
	f.says(errOf(VerifyEvidence(proof, "r", "other")), "another request or plan")
	f.says(errOf(VerifyEvidence(nil, "r", "d")), "cannot be read")
	f.says(errOf(VerifyEvidence(bytes.Replace(proof, []byte(`"rp_id":"`), []byte(`"rp_id":"x`), 1), "r", "d")), "does not hold")
	var e evidence
	f.is(json.Unmarshal(proof, &e), nil)
	e.Signature[0]++
	forged, _ := json.Marshal(e)
	f.says(errOf(VerifyEvidence(forged, "r", "d")), "does not hold")
}

func TestASessionAloneChangesNoPasskey(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	who := f.session(f.join(password))
	elsewhere := f.session(f.ok(f.SignIn(ctx, ana, password, Device{})))
	k, intruder := f.authenticator(), f.authenticator()
	allow := func() (Options, error) { return f.AllowByPassword(ctx, who, password, Device{}) }

	f.is(errOf(f.AllowByPassword(ctx, who, "a guess", Device{})), ErrWrongPassword)
	f.is(f.AddPasskey(ctx, who, "Mine", intruder.create(f.AskToSignIn(ctx))), errChallenge)
	f.is(f.AddPasskey(ctx, elsewhere, "Mine", intruder.create(allow())), errChallenge)
	intruder.flags = protocol.FlagUserPresent
	f.is(f.AddPasskey(ctx, who, "Mine", intruder.create(allow())), errUnproven)
	intruder.flags = k.flags
	saved := intruder.create(allow())
	for _, name := range []string{" ", "a\u202eb", "\xff", strings.Repeat("x", MaxPasskeyName+1)} {
		f.says(f.AddPasskey(ctx, who, name, saved), "Give the passkey a name")
	}
	f.is(f.AddPasskey(ctx, who, "Phone", k.create(allow())), nil)

	// From here on, the password is not enough either.
	f.is(f.AddPasskey(ctx, who, "Mine", saved), errChallenge)
	f.says(errOf(allow()), "takes one that you already have")
	f.is(intruder.vouchFor(intruder, who), errUnknown)
	f.is(intruder.remove(k, who), errUnknown)
	f.is(f.RemovePasskey(ctx, who, k.passkeyID(), k.sign(f.AskToChange(ctx, who, ""))), errChallenge)

	lees := f.authenticator()
	other := lees.join(lee)
	f.is(lees.remove(k, other), errNoSuchPasskey)
	f.is(f.RenamePasskey(ctx, other, k.passkeyID(), "Mine"), errNoSuchPasskey)
	intruder.id = k.id
	f.says(lees.vouchFor(intruder, other), "already been added")
	f.is(errOf(k.signIn()), nil)

	for range maxPasskeys - 1 {
		f.is(k.vouchFor(f.authenticator(), who), nil)
	}
	f.says(k.vouchFor(f.authenticator(), who), "limit of 20")
}

func TestRemovingAPasskeyEndsItsSessionsButNeverTheLastWayIn(t *testing.T) {
	f := setUp(t)
	phone, laptop := f.authenticator(), f.authenticator()
	who := phone.join(ana)
	f.says(phone.remove(phone, who), "only way to sign in")
	f.is(phone.vouchFor(laptop, who), nil)
	onPhone, onLaptop := f.ok(phone.signIn()), f.ok(laptop.signIn())

	f.is(phone.remove(phone, who), nil)
	f.is(errOf(phone.signIn()), errUnknown)
	f.is(errOf(f.Session(t.Context(), onPhone)), ErrNoSession)
	f.session(onLaptop)

	f.join(password)
	f.is(errOf(laptop.signIn()), errUnknown)
}

func TestPasskeysOfAnotherHostNameAreNotInTheWay(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	secret := f.join(password)
	who := f.session(secret)
	f.is(f.AddPasskey(ctx, who, "Phone", f.authenticator().create(f.AllowByPassword(ctx, who, password, Device{}))), nil)
	f.Accounts = New(f.ledger, Config{URL: &url.URL{Scheme: "https", Host: "new.example.com"}, People: f.people})
	f.equal(f.session(secret).HasPasskey, false)
	f.is(errOf(f.AllowByPassword(ctx, who, password, Device{})), nil)

	f.Accounts = New(f.ledger, Config{URL: &url.URL{Scheme: "http", Host: "127.0.0.1"}, People: f.people})
	f.equal(f.Ways(), Ways{Password: true})
	f.is(errOf(f.AskToSignIn(ctx)), errNoPasskeys)
}

func TestARestoreEndsEverythingShortLivedAndKeepsPasskeys(t *testing.T) {
	f, mock := withProvider(t)
	ctx, k := t.Context(), f.authenticator()
	who := k.join(ana)
	// The store does not know of any use that was made of these after the backup.
	session, invitation := f.ok(k.signIn()), f.ok(f.Invite(ctx, lee))
	signIn, vote := k.sign(f.AskToSignIn(ctx)), k.sign(f.AskToApprove(ctx, who, "r", "d"))
	ticket, back := f.visit(mock, kim, Errand{})

	f.is(f.ledger.Write(ctx, EndAllSessions), nil)
	f.session(f.ok(k.signIn()))
	f.is(errOf(f.Session(ctx, session)), ErrNoSession)
	f.is(errOf(f.Invited(ctx, invitation)), errInvitation)
	f.is(errOf(f.SignInWithPasskey(ctx, signIn, Device{})), errChallenge)
	f.is(errOf(f.SignApproval(ctx, who, "r", "d", vote)), errChallenge)
	f.is(errOf(back(ticket)), errChallenge)
}
