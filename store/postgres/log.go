package postgres

import (
	"bytes"
	"fmt"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/assent/assent/approval/audit"
)

const (
	// After readAheadAfter consecutive entries, as in an export, the next readAhead are fetched at once.
	readAheadAfter, readAhead = 16, 256
	// smallContent is the largest content that is fetched together with its entry.
	smallContent = 16 << 10
	// maxRecords bounds a transaction's cache of entries.
	maxRecords = 4096
)

// record is an entry that the transaction has read or appended. Salt and Data may be left out.
type record struct {
	Index                     int64
	Hashes, Entry, Salt, Data []byte
}

func (t *tx) cacheRecord(r record) {
	if len(t.records) == maxRecords {
		clear(t.records)
	}
	t.records[r.Index] = r
}

// record returns a log entry from the transaction's cache or the database.
func (t *tx) record(index int64) (record, error) {
	if r, known := t.records[index]; known {
		return r, nil
	}
	count := readAhead
	for back := range int64(readAheadAfter) {
		if _, known := t.records[index-1-back]; !known {
			count = 1
		}
	}
	rows, err := query(t, pgx.RowToStructByPos[record], `SELECT log.index, hashes, entry, salt, data FROM log
		LEFT JOIN LATERAL (SELECT salt, data FROM content WHERE index = log.index AND length(data) <= $3 LIMIT 1) small ON true
		WHERE log.index >= $1 ORDER BY log.index LIMIT $2`, index, count, smallContent)
	if err != nil {
		return record{}, err
	}
	if len(rows) == 0 || rows[0].Index != index {
		return record{}, fmt.Errorf("log entry %d is missing", index)
	}
	for _, r := range rows {
		t.cacheRecord(r)
	}
	return rows[0], nil
}

func (t *tx) LogSize() (int64, error) { return t.head.Size, t.err }

func (t *tx) Leaf(index int64) (audit.Leaf, error) {
	r, err := t.record(index)
	leaf := audit.Leaf{Data: bytes.Clone(r.Entry)}
	for rest := r.Hashes; len(rest) >= tlog.HashSize; rest = rest[tlog.HashSize:] {
		leaf.Hashes = append(leaf.Hashes, tlog.Hash(rest))
	}
	return leaf, err
}

func (t *tx) Content(index int64) (audit.Content, error) {
	r, err := t.record(index)
	if err != nil || r.Salt != nil {
		return audit.Content{Salt: bytes.Clone(r.Salt), Data: bytes.Clone(r.Data)}, err
	}
	c, err := firstRow(query(t, pgx.RowToStructByPos[audit.Content], `SELECT salt, data FROM content WHERE index = $1`, index))
	if err == nil && c.Salt == nil {
		err = audit.ErrErased
	}
	return c, err
}

func (t *tx) appendRecords(records []audit.Record) error {
	var indexes []int64
	var hashes, entries, salts, contents [][]byte
	for _, r := range records {
		if r.Index != t.head.Size {
			return fmt.Errorf("entry %d does not extend a log of %d", r.Index, t.head.Size)
		}
		var joined []byte
		for _, hash := range r.Leaf.Hashes {
			joined = append(joined, hash[:]...)
		}
		indexes = append(indexes, r.Index)
		hashes = append(hashes, joined)
		entries = append(entries, r.Leaf.Data)
		salts = append(salts, r.Content.Salt)
		contents = append(contents, r.Content.Data)
		t.head = logEnd{Size: r.Index + 1, Leaf: joined[:tlog.HashSize]}
		t.cacheRecord(record{Index: r.Index, Hashes: joined, Entry: r.Leaf.Data})
	}
	if indexes != nil {
		t.exec(`INSERT INTO log SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::bytea[])`, indexes, hashes, entries)
		t.exec(`INSERT INTO content SELECT index, salt, coalesce(data, '') FROM unnest($1::bigint[], $2::bytea[], $3::bytea[]) new(index, salt, data)
			WHERE salt IS NOT NULL`, indexes, salts, contents)
	}
	return nil
}

func (t *tx) erase(indexes []int64) {
	if len(indexes) > 0 {
		t.exec(`DELETE FROM content WHERE index = ANY($1)`, indexes)
		clear(t.records)
	}
}
