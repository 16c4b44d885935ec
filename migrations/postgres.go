package migrations

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed postgres/*.sql
var postgresSteps embed.FS

// PostgresFormat is the query for a database's format.
const PostgresFormat = "SELECT max(version_id) FROM " + versionTable

const versionTable = "assent_migrations"

// Postgres upgrades the first schema on db's search path, and returns its format. It writes nothing
// to one that is current, newer, or not Assent's. Several processes may call it at once.
// If upgrade is false, it only checks the format.
func Postgres(ctx context.Context, db *sql.DB, upgrade bool) (format int64, err error) {
	steps, err := fs.Sub(postgresSteps, "postgres")
	if err != nil {
		return 0, err
	}
	return migratePostgres(ctx, db, steps, upgrade)
}

func migratePostgres(ctx context.Context, db *sql.DB, steps fs.FS, upgrade bool) (format int64, err error) {
	var ours sql.NullBool // null if there are no tables
	err = db.QueryRowContext(ctx, `SELECT bool_or(tablename = $1) FROM pg_tables WHERE schemaname = current_schema()`, versionTable).Scan(&ours)
	switch {
	case err != nil:
		return 0, err
	case !ours.Valid && !upgrade:
		return 0, errors.New("it is empty; the server has not run with this config")
	case ours.Valid && !ours.Bool:
		return 0, errors.New("it has tables that are not Assent's; nothing was changed, give Assent a database or a schema of its own")
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return 0, err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, steps, goose.WithTableName(versionTable), goose.WithSessionLocker(locker))
	if err != nil {
		return 0, err
	}
	found, format, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return 0, err
	case found > format:
		return 0, Newer(found, format)
	case found < format && !upgrade:
		return 0, fmt.Errorf("it has format %d, and this version of Assent needs format %d; nothing was changed, run the version that the replicas run", found, format)
	}
	// Each step has its own transaction, so a failure leaves a whole format, from which the next start goes on.
	_, err = provider.Up(ctx)
	if e, ok := errors.AsType[*goose.PartialError](err); ok {
		step := e.Failed.Source.Version
		return 0, fmt.Errorf("upgrading to format %d failed, and it was left at format %d: %w", step, step-1, e.Err)
	}
	return format, err
}

// Newer returns the error for a store whose format is newer than this binary knows.
func Newer(found, known int64) error {
	return fmt.Errorf("it has format %d, and this version of Assent reads up to format %d; nothing was changed, run a newer Assent", found, known)
}
