package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/sumdb/tlog"
)

// Format names the layout of exports and receipts, which docs/log-format.md specifies.
const Format = "assent-log/1"

// Line is a line of an export or a receipt: first a header, then entries, and last a checkpoint.
type Line struct {
	Format string `json:"format,omitempty"`
	Key    string `json:"key,omitempty"`
	// Receipt is the request's id, if the file holds only that request.
	Receipt string `json:"receipt,omitempty"`

	Entry json.RawMessage `json:"entry,omitempty"`
	// Leaf is the entry's hash. The root vouches for that too, but cannot say which entry is wrong.
	Leaf  tlog.Hash   `json:"leaf,omitzero"`
	Proof []tlog.Hash `json:"proof,omitempty"`
	// Salt and Content are nil once they are erased.
	Salt    []byte          `json:"salt,omitempty"`
	Content json.RawMessage `json:"content,omitempty"`

	Checkpoint string `json:"checkpoint,omitempty"`
}

// ReadLine returns the line for an entry.
func ReadLine(log Log, index int64) (Line, error) {
	leaf, err := log.Leaf(index)
	if err != nil {
		return Line{}, err
	}
	content, err := log.Content(index)
	if errors.Is(err, ErrErased) {
		err = nil
	}
	return Line{Entry: leaf.Data, Leaf: leaf.Hashes[0], Salt: content.Salt, Content: content.Data}, err
}

// Prove returns the proof that an entry is in the log of that size.
func Prove(log Log, size, index int64) ([]tlog.Hash, error) {
	return tlog.ProveRecord(size, index, hashReader{log})
}

// ReceiptExtension returns the checkpoint line that lists a receipt's entries, so that none can be left out.
func ReceiptExtension(request string, indexes []int64) string {
	return "receipt " + request + " " + strings.Trim(fmt.Sprint(indexes), "[]")
}

// Append writes the line and its line break. The entry and the content keep their very bytes.
func (l Line) Append(buf *bytes.Buffer) error {
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	return enc.Encode(l)
}

// Open returns the line's entry, if the entry and its content match their hashes.
func (l Line) Open() (e Entry, _ error) {
	switch {
	case json.Unmarshal(l.Entry, &e) != nil:
		return e, errors.New("it is not an entry")
	case tlog.RecordHash(l.Entry) != l.Leaf:
		return e, errors.New("it was changed: it does not match its hash")
	case (l.Content != nil || l.Salt != nil) && (len(l.Salt) != SaltSize || (Content{l.Salt, l.Content}).hash() != e.Hash):
		return e, errors.New("its content was changed: it does not match the entry's hash")
	}
	return e, nil
}
