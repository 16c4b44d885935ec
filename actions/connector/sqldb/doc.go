// Package sqldb is the sql connector, for PostgreSQL and SQLite. It shows the approver the very rows that
// some SQL changes, and commits only if the same rows change in the same way.
//
// Plan runs the statements twice and rolls back both times, which tells new ids and times from values that must not
// differ. Check runs them once more. Execute runs them, compares, and commits together with a receipt, which
// Reconcile looks for. docs/sql.md is the operator's manual.
//
//	config.go            the settings
//	operations.go        the operations and their schemas
//	statement.go         which kinds of statement each takes
//	plan.go              previewing a change; describe.go puts it into words and tables
//	execute.go           checking, committing and reconciling
//	query.go             lookups, reads and the list of tables
//	internal/rowdiff     comparing changed rows
//	internal/engine      what is needed of a database; internal/postgres and internal/sqlite provide it
package sqldb
