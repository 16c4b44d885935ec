package postgres

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/assent/assent/migrations"
)

// tx is one transaction. It implements approval.Reader. Writes travel with the next read or with
// the commit, since every round trip under the head's lock holds up all replicas.
type tx struct {
	ctx     context.Context
	conn    *pgxpool.Conn
	pending pgx.Batch
	// err is the first failure, after which PostgreSQL would refuse everything.
	err error

	id   string
	head logEnd
	// restored is set if the database awaits Recover, and behind if it lacks what this process has seen.
	restored, behind bool
	records          map[int64]record
}

// begin runs the opening statements and reads the head, in one round trip.
func (s *Store) begin(ctx context.Context, pool *pgxpool.Pool, opening ...string) (*tx, error) {
	reach, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	conn, err := pool.Acquire(reach)
	if err != nil {
		return nil, wrapError(err)
	}
	t := &tx{ctx: ctx, conn: conn, records: map[int64]record{}}
	for _, sql := range opening {
		t.exec(sql)
	}
	var format int64
	// The seen log ends are read before the snapshot, which must therefore have them.
	t.pending.Queue(`SELECT id, size, (SELECT substr(hashes, 1, 32) FROM log WHERE index = size - 1), (`+migrations.PostgresFormat+`),
			home <> home(tableoid),
			$1::jsonb ? id AND NOT EXISTS (SELECT FROM log
				WHERE index = ($1 -> id ->> 'size')::bigint - 1 AND substr(hashes, 1, 32) = decode($1 -> id ->> 'leaf', 'base64'))
		FROM head`, s.seen.encode()).QueryRow(func(row pgx.Row) error {
		return row.Scan(&t.id, &t.head.Size, &t.head.Leaf, &format, &t.restored, &t.behind)
	})
	err = t.flush(responseTimeout)
	if err == nil && format > s.format {
		err = wrapError(migrations.Newer(format, s.format))
	}
	if err != nil {
		t.end()
		return nil, err
	}
	return t, nil
}

// end rolls back whatever was not committed. If that fails, the pool drops the connection.
func (t *tx) end() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), responseTimeout)
	defer cancel()
	if t.conn.Conn().PgConn().TxStatus() != 'I' {
		_, _ = t.conn.Exec(ctx, "ROLLBACK")
	}
	t.conn.Release()
}

func (t *tx) exec(sql string, args ...any) { t.pending.Queue(sql, args...) }

// flush sends the queued statements, and returns the transaction's first error.
func (t *tx) flush(timeout time.Duration) error {
	if t.err == nil {
		ctx, cancel := context.WithTimeout(t.ctx, timeout)
		defer cancel()
		t.err = wrapError(t.conn.SendBatch(ctx, &t.pending).Close())
	}
	t.pending = pgx.Batch{}
	return t.err
}

// query sends the queued statements and then sql, and returns the scanned rows.
func query[T any](t *tx, scan pgx.RowToFunc[T], sql string, args ...any) (all []T, _ error) {
	t.pending.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		all, err = pgx.AppendRows(all, rows, scan)
		return err
	})
	err := t.flush(statementTimeout)
	return all, err
}

// firstRow returns the first of a query's rows, or the zero value if there is none.
func firstRow[T any](rows []T, err error) (value T, _ error) {
	if len(rows) > 0 {
		value = rows[0]
	}
	return value, err
}

func fromJSON[T any](row pgx.CollectableRow) (value T, err error) {
	var data []byte
	err = row.Scan(&data)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// paged yields a list page by page; last is nil for the first. Pages start at one row, which is
// all that most callers want, and grow.
func paged[T any](page func(last *T, limit int) ([]T, error)) iter.Seq2[T, error] {
	const growth, largest = 16, 512
	return func(yield func(T, error) bool) {
		rows, err := page(nil, 1)
		for limit := 1; err == nil; {
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
			if len(rows) < limit {
				return
			}
			limit = min(growth*limit, largest)
			rows, err = page(&rows[len(rows)-1], limit)
		}
		var none T
		yield(none, err)
	}
}
