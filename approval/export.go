package approval

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/assent/assent/approval/audit"
)

// exportBatch is about how many bytes an export reads in one transaction. A long one would hold up writers.
const exportBatch = 1 << 20

// Export logs the operator's export, and writes the whole log with a signed checkpoint. It goes on
// until it has caught up, so that any content which is erased meanwhile has its erasure in the file.
func (l Ledger) Export(ctx context.Context, key *audit.Key, w io.Writer) error {
	if err := l.Record(ctx, Event{Type: EventExported, Actor: Operator, Detail: Detail{Reason: "The whole log"}}); err != nil {
		return err
	}
	return l.writeSignedLog(ctx, key, w)
}

// WriteSignedLog writes for an auditor or admin what Ledger.Export writes. Call RecordExport first.
func (s *Service) WriteSignedLog(ctx context.Context, p Person, w io.Writer) error {
	if !p.ReadsAll() {
		return errNoAuditor
	}
	return s.ledger.writeSignedLog(ctx, s.key, w)
}

func (l Ledger) writeSignedLog(ctx context.Context, key *audit.Key, w io.Writer) error {
	var buf bytes.Buffer
	err := audit.Line{Format: audit.Format, Key: key.Public}.Append(&buf)
	for next, done := int64(0), false; err == nil && !done; {
		err = l.Store.View(ctx, func(rd Reader) error {
			head, err := audit.Head(rd)
			for ; err == nil && next < head.N && buf.Len() < exportBatch; next++ {
				var line audit.Line
				line, err = audit.ReadLine(rd, next)
				if err == nil {
					err = line.Append(&buf)
				}
			}
			done = next == head.N
			if err != nil || !done {
				return err
			}
			return appendCheckpoint(&buf, key, audit.Checkpoint{Tree: head})
		})
		if err == nil {
			_, err = buf.WriteTo(w)
		}
	}
	return err
}

func appendCheckpoint(buf *bytes.Buffer, key *audit.Key, c audit.Checkpoint) error {
	signed, err := key.Sign(c)
	if err != nil {
		return err
	}
	return audit.Line{Checkpoint: signed}.Append(buf)
}

// PublicKey returns the key that verifies the log's checkpoints.
func (s *Service) PublicKey() string { return s.key.Public }

// Checkpoint returns the log's size and root hash, signed. Anybody may read a checkpoint, since it reveals
// nothing else.
func (s *Service) Checkpoint(ctx context.Context) (signed string, err error) {
	err = s.ledger.Store.View(ctx, func(rd Reader) error {
		head, err := audit.Head(rd)
		if err == nil {
			signed, err = s.key.Sign(audit.Checkpoint{Tree: head})
		}
		return err
	})
	return signed, err
}

// Receipt returns a file that proves by itself what the log says of one request.
func (s *Service) Receipt(ctx context.Context, p Person, id string) ([]byte, error) {
	var buf bytes.Buffer
	err := s.viewAs(ctx, p, func(rd Reader) error {
		r, err := findFor(rd, p, id)
		if err != nil {
			return err
		}
		indexes, err := receiptEntries(rd, r)
		if err != nil {
			return err
		}
		head, err := audit.Head(rd)
		if err != nil {
			return err
		}
		if err := (audit.Line{Format: audit.Format, Key: s.key.Public, Receipt: id}).Append(&buf); err != nil {
			return err
		}
		for _, index := range indexes {
			line, err := audit.ReadLine(rd, index)
			if err == nil {
				line.Proof, err = audit.Prove(rd, head.N, index)
			}
			if err == nil {
				err = line.Append(&buf)
			}
			if err != nil {
				return err
			}
		}
		return appendCheckpoint(&buf, s.key, audit.Checkpoint{Tree: head, Extensions: []string{audit.ReceiptExtension(id, indexes)}})
	})
	return buf.Bytes(), err
}

// receiptEntries returns the request's entries, and the entries that say which passkeys its signers had.
func receiptEntries(rd Reader, r *Request) ([]int64, error) {
	events, err := readEvents(rd, r.Entries)
	indexes := r.allEntries()
	for _, e := range events {
		if e.Assertion == nil {
			continue
		}
		for index, err := range rd.Positions(passkeyFacet.term(e.Actor.Name()), e.Index) {
			if err != nil {
				return nil, err
			}
			indexes = append(indexes, index)
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes), err
}
