package audit

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// Key signs a log's checkpoints.
type Key struct {
	signer note.Signer
	// Public is the key that verifies the checkpoints. It starts with the log's name.
	Public string
}

// GenerateKey returns the text of a new key: its secret half and its public half, a line each.
func GenerateKey(rand io.Reader) (string, error) {
	name := make([]byte, 6)
	if _, err := io.ReadFull(rand, name); err != nil {
		return "", err
	}
	secret, public, err := note.GenerateKey(rand, fmt.Sprintf("assent/%x", name))
	return secret + "\n" + public + "\n", err
}

// ParseKey parses the text that GenerateKey returned.
func ParseKey(text string) (*Key, error) {
	if halves := strings.Fields(text); len(halves) == 2 {
		signer, signerErr := note.NewSigner(halves[0])
		verifier, verifierErr := note.NewVerifier(halves[1])
		if signerErr == nil && verifierErr == nil && signer.KeyHash() == verifier.KeyHash() {
			return &Key{signer, halves[1]}, nil
		}
	}
	return nil, errors.New("it is not a key that Assent wrote")
}

// Checkpoint commits to the whole of a log, as it was at one size.
type Checkpoint struct {
	tlog.Tree
	// Extensions are further lines under the signature.
	Extensions []string
}

// Sign returns the checkpoint as a C2SP signed note. tlog.FormatTree would name Go's own log.
func (k *Key) Sign(c Checkpoint) (string, error) {
	lines := append([]string{k.signer.Name(), strconv.FormatInt(c.N, 10), c.Hash.String()}, c.Extensions...)
	signed, err := note.Sign(&note.Note{Text: strings.Join(lines, "\n") + "\n"}, k.signer)
	return string(signed), err
}

// OpenCheckpoint reads a signed note, if the holder of that public key signed it.
func OpenCheckpoint(signed, public string) (c Checkpoint, err error) {
	verifier, err := note.NewVerifier(public)
	if err != nil {
		return c, fmt.Errorf("%.100q is not a log's public key", public)
	}
	n, err := note.Open([]byte(signed), note.VerifierList(verifier))
	if _, other := errors.AsType[*note.UnverifiedNoteError](err); other {
		return c, fmt.Errorf("it is not signed with the key %s", public)
	}
	if _, forged := errors.AsType[*note.InvalidSignatureError](err); forged {
		return c, errors.New("its signature does not hold")
	}
	if err != nil {
		return c, errNoCheckpoint
	}
	lines := strings.Split(strings.TrimSuffix(n.Text, "\n"), "\n")
	if len(lines) < 3 || lines[0] != verifier.Name() {
		return c, errNoCheckpoint
	}
	size, sizeErr := strconv.ParseUint(lines[1], 10, 63)
	root, rootErr := tlog.ParseHash(lines[2])
	if sizeErr != nil || rootErr != nil {
		return c, errNoCheckpoint
	}
	return Checkpoint{tlog.Tree{N: int64(size), Hash: root}, lines[3:]}, nil
}

var errNoCheckpoint = errors.New("it is not a checkpoint, which has a name, a size and a hash, then an empty line and a signature")
