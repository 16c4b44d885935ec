package sqlite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/ncruces/go-sqlite3"

	"github.com/assent/assent/actions/connector/sqldb/internal/engine"
)

// MakeReceipts implements engine.Database.
func (d *Database) MakeReceipts(ctx context.Context) error {
	return d.write(ctx, func(c *conn) error {
		if found, err := c.hasTable(engine.ReceiptsTable); found || err != nil {
			return err // with no commit, which would wait for every reader
		}
		return c.Exec(`CREATE TABLE assent_receipts (
			key TEXT PRIMARY KEY, result TEXT, at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP); COMMIT`)
	})
}

// commit adds the receipt to the transaction, and commits it.
func (c *conn) commit(r *engine.Receipt) error {
	err := c.each(`INSERT INTO assent_receipts (key, result) VALUES (?1, ?2)`, []string{r.Key, string(r.Result)}, nil)
	if errors.Is(err, sqlite3.CONSTRAINT) {
		return engine.ErrSettled
	}
	if err != nil {
		return err
	}
	c.committing = true
	err = c.Exec("COMMIT")
	c.committing = !errors.Is(err, sqlite3.BUSY) // after which the transaction is still open
	return err
}

// Settle implements engine.Database. A receipt with no result says that the step was not committed.
func (d *Database) Settle(ctx context.Context, key string) (result json.RawMessage, _ error) {
	err := d.write(ctx, func(c *conn) error {
		if found, err := c.hasTable(engine.ReceiptsTable); !found {
			return cmp.Or[error](err, engine.ErrNoReceipts)
		}
		if err := c.each(`INSERT OR IGNORE INTO assent_receipts (key) VALUES (?1)`, []string{key}, nil); err != nil {
			return err
		}
		err := c.each(`SELECT result FROM assent_receipts WHERE key = ?1 AND result IS NOT NULL`, []string{key}, func(r *sqlite3.Stmt) {
			result = json.RawMessage(r.ColumnText(0))
		})
		if err != nil {
			return err
		}
		return c.Exec("COMMIT")
	})
	return result, err
}
