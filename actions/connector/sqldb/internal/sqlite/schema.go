package sqlite

import (
	"context"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/assent/assent/actions/connector/sqldb/internal/engine"
)

// column is a column of a table, as SQLite describes it.
type column struct {
	engine.Column
	// virtual is set on a generated column that is not stored.
	virtual bool
	// unique is set if no two rows have the same value.
	unique bool
	// rowid is set on an INTEGER PRIMARY KEY, which SQLite numbers.
	rowid bool
}

const columnsQuery = `
SELECT c.name, c.type, c.pk > 0, c."notnull", c.dflt_value, c.hidden = 2,
	(SELECT "table" FROM pragma_foreign_key_list(?1) WHERE "from" = c.name COLLATE NOCASE),
	EXISTS (SELECT 1 FROM pragma_index_list(?1) i WHERE i."unique"
		AND (SELECT count(*) = 1 AND min(cid) = c.cid FROM pragma_index_info(i.name))),
	c.pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')
FROM pragma_table_xinfo(?1) c ORDER BY c.cid`

func (c *conn) columnsOf(table string) (all []column, _ error) {
	err := c.each(columnsQuery, []string{table}, func(r *sqlite3.Stmt) {
		all = append(all, column{
			Column: engine.Column{
				Name: r.ColumnText(0), Type: r.ColumnText(1), Key: r.ColumnBool(2), NotNull: r.ColumnBool(3),
				Default: r.ColumnText(4), References: r.ColumnText(6),
			},
			virtual: r.ColumnBool(5), unique: r.ColumnBool(7), rowid: r.ColumnBool(8),
		})
	})
	return all, err
}

// tablesQuery lists the views and the tables, but for virtual ones, SQLite's own and Assent's.
const tablesQuery = `
SELECT name, type = 'view' FROM sqlite_schema
WHERE (type = 'view' OR type = 'table' AND rootpage > 0) AND name NOT LIKE 'sqlite\_%' ESCAPE '\' AND name <> '` + engine.ReceiptsTable + `'
ORDER BY name`

// Tables implements engine.Database.
func (d *Database) Tables(ctx context.Context) (tables []engine.Table, _ error) {
	err := d.read(ctx, func(c *conn) error {
		err := c.each(tablesQuery, nil, func(r *sqlite3.Stmt) {
			tables = append(tables, engine.Table{Name: r.ColumnText(0), View: r.ColumnBool(1)})
		})
		if err != nil {
			return err
		}
		for i, table := range tables {
			columns, err := c.columnsOf(table.Name)
			if err != nil && !table.View {
				return err
			}
			tables[i].Unreadable = err != nil // a view can name a table that is gone
			for _, column := range columns {
				tables[i].Columns = append(tables[i].Columns, column.Column)
			}
		}
		return nil
	})
	return tables, err
}

// hasTable reports whether the database has the table.
func (c *conn) hasTable(name string) (found bool, _ error) {
	err := c.each(`SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1`, []string{name}, func(*sqlite3.Stmt) { found = true })
	return found, err
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
