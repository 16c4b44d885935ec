package auth

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
)

// authenticator is one passkey in software, for what Chromium's cannot show: a counter that stays
// at zero, as a synced passkey's does, and a clock that the test moves.
type authenticator struct {
	f       *fixture
	id      bytes64
	key     ed25519.PrivateKey
	origin  string
	flags   protocol.AuthenticatorFlags
	counter uint32
}

type bytes64 = protocol.URLEncodedBase64

func (f *fixture) authenticator() *authenticator {
	_, key, _ := ed25519.GenerateKey(nil)
	return &authenticator{f: f, id: []byte(rand.Text()), key: key, origin: site.String(), flags: protocol.FlagUserPresent | protocol.FlagUserVerified}
}

func (k *authenticator) start(ceremony string, flags protocol.AuthenticatorFlags, options Options, err error) (client, data bytes64) {
	k.f.t.Helper()
	k.f.wantError(err, nil)
	var asked struct{ Challenge string }
	k.f.wantError(json.Unmarshal(options, &asked), nil)
	host := sha256.Sum256([]byte(site.Hostname()))
	client = fmt.Appendf(nil, `{"type":%q,"challenge":%q,"origin":%q}`, ceremony, asked.Challenge, k.origin)
	return client, binary.BigEndian.AppendUint32(append(host[:], byte(k.flags|flags)), k.counter)
}

func (k *authenticator) answer(response string) string {
	return fmt.Sprintf(`{"id":%q,"rawId":%[1]q,"type":"public-key","response":{%s}}`, k.id, response)
}

func (k *authenticator) create(options Options, err error) string {
	k.f.t.Helper()
	client, data := k.start("webauthn.create", protocol.FlagAttestedCredentialData, options, err)
	public, _ := webauthncbor.Marshal(map[int]any{1: 1, 3: -8, -1: 6, -2: []byte(k.key.Public().(ed25519.PublicKey))})
	data = slices.Concat(data, make(bytes64, 16), bytes64{0, byte(len(k.id))}, k.id, public)
	object, _ := webauthncbor.Marshal(map[string]any{"fmt": "none", "attStmt": struct{}{}, "authData": []byte(data)})
	return k.answer(fmt.Sprintf(`"clientDataJSON":%q,"attestationObject":%q`, client, bytes64(object)))
}

func (k *authenticator) sign(options Options, err error) string {
	k.f.t.Helper()
	client, data := k.start("webauthn.get", 0, options, err)
	hash := sha256.Sum256(client)
	signature := ed25519.Sign(k.key, slices.Concat(data, hash[:]))
	return k.answer(fmt.Sprintf(`"clientDataJSON":%q,"authenticatorData":%q,"signature":%q`, client, data, bytes64(signature)))
}

func (k *authenticator) passkeyID() string { return credentialKey(kindPasskey, string(k.id)) }

// join accepts a new invitation.
func (k *authenticator) join(email string) Session {
	k.f.t.Helper()
	f, ctx := k.f, k.f.t.Context()
	code := f.must(f.Invite(ctx, email))
	return f.session(f.must(f.AcceptWithPasskey(ctx, code, "Phone", k.create(f.AskToJoin(ctx, code)), Device{})))
}

func (k *authenticator) signIn() (secret string, err error) {
	ctx := k.f.t.Context()
	return k.f.SignInWithPasskey(ctx, k.sign(k.f.AskToSignIn(ctx)), Device{})
}

// addPasskey adds another passkey, on the word of this one.
func (k *authenticator) addPasskey(other *authenticator, who Session) error {
	f, ctx := k.f, k.f.t.Context()
	options, err := f.AllowByPasskey(ctx, who, k.sign(f.AskToChange(ctx, who, "")))
	if err != nil {
		return err
	}
	return f.AddPasskey(ctx, who, "Laptop", other.create(options, nil))
}

func (k *authenticator) remove(other *authenticator, who Session) error {
	f, ctx := k.f, k.f.t.Context()
	return f.RemovePasskey(ctx, who, other.passkeyID(), k.sign(f.AskToChange(ctx, who, other.passkeyID())))
}
