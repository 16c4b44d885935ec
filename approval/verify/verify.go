// Package verify checks an export of the log, or a receipt, with nothing but the file and a public key.
package verify

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/assent/assent/approval/audit"
)

// maxLine is far above the largest plan that a call can make.
const maxLine = 256 << 20

// Options say what to trust.
type Options struct {
	// Key is the log's public key. Without one, the file's own is used, which proves only that the file agrees with itself.
	Key string
	// Since is an older signed checkpoint, which the log must extend.
	Since    string
	Passkeys Passkeys
}

// Report is what was found in a file that holds.
type Report struct {
	Key string
	// Receipt is the request's id, if the file is a receipt.
	Receipt    string
	Checkpoint audit.Checkpoint
	// Since is the size of the older checkpoint.
	Since int64
	Counts
}

// File checks a file in one pass. Its error names the first entry that is wrong.
func File(file io.Reader, o Options) (Report, error) {
	lines := reader{Scanner: bufio.NewScanner(file)}
	lines.Buffer(nil, maxLine)
	header, err := lines.next()
	lines.proofs = header.Receipt != ""
	if err != nil || header.Format == "" {
		return Report{}, errors.New("it does not start as an export or a receipt does; make one with assent export, or on a request's page")
	} else if header.Format != audit.Format {
		return Report{}, fmt.Errorf("it has the format %.40q, and this version of Assent reads %s", header.Format, audit.Format)
	}
	report := Report{Key: cmp.Or(o.Key, header.Key), Receipt: header.Receipt}
	var held holder
	if held, err = newHolder(&report, o.Since); err != nil {
		return report, err
	}
	story := newStory(o.Passkeys, header.Receipt != "")

	line, err := lines.next()
	for ; err == nil && line.Checkpoint == ""; line, err = lines.next() {
		entry, err := line.Open()
		index := held.indexOf(entry)
		if err == nil {
			err = held.add(entry, line)
		}
		if err == nil {
			err = story.add(entry, line.Content)
		}
		if err != nil {
			return report, fmt.Errorf("entry %d, on line %d: %w", index, lines.number, err)
		}
	}
	if errors.Is(err, io.EOF) {
		return report, fmt.Errorf("it was cut off: it ends after line %d, with no checkpoint", lines.number)
	} else if err != nil {
		return report, fmt.Errorf("entry %d, on line %d: %w", held.indexOf(audit.Entry{}), lines.number, err)
	}
	if report.Checkpoint, err = audit.OpenCheckpoint(line.Checkpoint, report.Key); err != nil {
		return report, fmt.Errorf("its checkpoint: %w", err)
	} else if err := held.match(report.Checkpoint); err != nil {
		return report, err
	} else if _, err := lines.next(); !errors.Is(err, io.EOF) {
		return report, fmt.Errorf("entry %d, on line %d: it was added after the checkpoint", report.Checkpoint.N, lines.number)
	}
	report.Counts, err = story.end()
	return report, err
}

// A holder decides whether a file's entries are those that its checkpoint commits to.
type holder interface {
	// indexOf names the entry that comes next.
	indexOf(audit.Entry) int64
	add(audit.Entry, audit.Line) error
	match(audit.Checkpoint) error
}

func newHolder(report *Report, since string) (holder, error) {
	switch {
	case report.Receipt != "" && since != "":
		return nil, errors.New("a receipt cannot show that the log extends an older checkpoint; that takes a whole export")
	case report.Receipt != "":
		return &receipt{request: report.Receipt}, nil
	case since == "":
		return &tree{}, nil
	}
	older, err := audit.OpenCheckpoint(since, report.Key)
	if err != nil {
		return nil, fmt.Errorf("the older checkpoint: %w", err)
	}
	report.Since = older.N
	return &tree{older: older.Tree}, nil
}

// tree recomputes the root of a whole log, keeping one hash for each set bit of its size.
type tree struct {
	size     int64
	subtrees []tlog.Hash
	older    tlog.Tree
	// forked is set if the first older.N entries are not those of the older checkpoint.
	forked bool
}

func (t *tree) indexOf(audit.Entry) int64 { return t.size }

func (t *tree) add(e audit.Entry, line audit.Line) error {
	if e.Index != t.size {
		return fmt.Errorf("it is missing or was moved: entry %d stands in its place", e.Index)
	}
	hash := line.Leaf
	for n := t.size; n&1 == 1; n >>= 1 {
		last := len(t.subtrees) - 1
		hash, t.subtrees = tlog.NodeHash(t.subtrees[last], hash), t.subtrees[:last]
	}
	t.subtrees = append(t.subtrees, hash)
	if t.size++; t.size == t.older.N {
		t.forked = t.root() != t.older.Hash
	}
	return nil
}

func (t *tree) root() tlog.Hash {
	root := t.subtrees[len(t.subtrees)-1]
	for _, left := range slices.Backward(t.subtrees[:len(t.subtrees)-1]) {
		root = tlog.NodeHash(left, root)
	}
	return root
}

func (t *tree) match(c audit.Checkpoint) error {
	switch {
	case t.size < c.N:
		return fmt.Errorf("entry %d: it was cut off: the checkpoint counts %d entries", t.size, c.N)
	case t.size > c.N:
		return fmt.Errorf("entry %d: it was added: the checkpoint counts only %d entries", c.N, c.N)
	case t.size > 0 && t.root() != c.Hash:
		return errors.New("the entries are not those that the checkpoint signs: one was changed along with its hash, and only a true copy can show which")
	case t.size < t.older.N:
		return fmt.Errorf("entry %d: it was cut off: the older checkpoint counts %d entries", t.size, t.older.N)
	case t.forked:
		return fmt.Errorf("it does not extend the older checkpoint: one of its first %d entries was rewritten, or lost to a restore", t.older.N)
	}
	return nil
}

// receipt checks each entry's own proof.
type receipt struct {
	request string
	indexes []int64
	proofs  []audit.Line
}

func (r *receipt) indexOf(e audit.Entry) int64 { return e.Index }

func (r *receipt) add(e audit.Entry, line audit.Line) error {
	r.indexes, r.proofs = append(r.indexes, e.Index), append(r.proofs, audit.Line{Leaf: line.Leaf, Proof: line.Proof})
	return nil
}

func (r *receipt) match(c audit.Checkpoint) error {
	for i, line := range r.proofs {
		if tlog.CheckRecord(line.Proof, c.N, c.Hash, r.indexes[i], line.Leaf) != nil {
			return fmt.Errorf("entry %d: its proof does not lead to the checkpoint", r.indexes[i])
		}
	}
	if !slices.Contains(c.Extensions, audit.ReceiptExtension(r.request, r.indexes)) {
		return fmt.Errorf("an entry was left out, added or moved: it has %v, and its checkpoint says %q", r.indexes, c.Extensions)
	}
	return nil
}

// reader yields a file's lines, but for blank ones.
type reader struct {
	*bufio.Scanner
	number int
	proofs bool // entries have them
	again  bytes.Buffer
}

// ownKeys leaves out what does not belong on that kind of line, and would therefore go unchecked.
func (r *reader) ownKeys(l audit.Line) audit.Line {
	switch {
	case l.Checkpoint != "":
		return audit.Line{Checkpoint: l.Checkpoint}
	case l.Entry == nil:
		return audit.Line{Format: l.Format, Key: l.Key, Receipt: l.Receipt}
	case !r.proofs:
		l.Proof = nil
	}
	return audit.Line{Entry: l.Entry, Leaf: l.Leaf, Proof: l.Proof, Salt: l.Salt, Content: l.Content}
}

func (r *reader) next() (line audit.Line, _ error) {
	var text []byte
	for len(text) == 0 {
		if !r.Scan() {
			return line, cmp.Or(r.Err(), io.EOF)
		}
		text, r.number = bytes.TrimSpace(r.Bytes()), r.number+1
	}
	// Only one spelling is accepted, so that no other parser can read something else into a line, as from a repeated key.
	r.again.Reset()
	if json.Unmarshal(text, &line) != nil || r.ownKeys(line).Append(&r.again) != nil || !bytes.Equal(text, bytes.TrimSpace(r.again.Bytes())) {
		return line, errors.New("the line is not as Assent wrote it: it was cut off, changed or reformatted")
	}
	return line, nil
}
