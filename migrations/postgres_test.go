//go:build outside

package migrations

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/assent/assent/store/postgres/pgtest"
)

func sqlSteps(statements ...string) fstest.MapFS {
	steps := fstest.MapFS{}
	for i, text := range statements {
		steps[fmt.Sprintf("%03d_step.sql", i+1)] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + text)}
	}
	return steps
}

func TestAStepThatFailsHalfwayLeavesAWholeFormatAndCanBeRepeated(t *testing.T) {
	cluster := pgtest.New(t)
	url := cluster.Database()
	db, err := sql.Open("pgx", url)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	const (
		first  = "CREATE TABLE a (n int);\nINSERT INTO a VALUES (1);"
		second = "UPDATE a SET n = n + 1;"
		third  = "CREATE TABLE b (n int);\nUPDATE a SET n = n * 10;"
		broken = third + "\nSELECT 1 / 0;"
	)
	for _, c := range []struct {
		name    string
		steps   fstest.MapFS
		upgrade bool
		// state is the format, a's row, and whether b exists.
		refusal, state string
	}{
		{"the first start", sqlSteps(first), true, "<nil>", "1 1 f"},
		{"a newer command", sqlSteps(first, second), false, "needs format 2; nothing was changed", "1 1 f"},
		{"a step fails halfway", sqlSteps(first, second, broken), true, "format 3 failed, and it was left at format 2: ERROR: division by zero", "2 2 f"},
		{"the version of that format", sqlSteps(first, second), true, "<nil>", "2 2 f"},
		{"the fixed step", sqlSteps(first, second, third), true, "<nil>", "3 20 t"},
		{"an older version", sqlSteps(first), true, "run a newer Assent", "3 20 t"},
	} {
		_, err := migratePostgres(t.Context(), db, c.steps, c.upgrade)
		state := cluster.Exec(url, "SELECT concat_ws(' ', ("+PostgresFormat+"), n, to_regclass('b') IS NOT NULL) FROM a")
		if !strings.Contains(fmt.Sprint(err), c.refusal) || state != c.state {
			t.Fatalf("%s: got %v and %s, want %s and %s", c.name, err, state, c.refusal, c.state)
		}
	}
}
