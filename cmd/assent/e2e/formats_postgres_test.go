//go:build outside

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
	"github.com/assent/assent/store/postgres/pgtest"
)

// The dump is of a database into which the version with format 1 copied the fixture format-3.
func TestAnEarlierDatabaseIsUpgradedAndAnswersSearchesAsANewOneDoes(t *testing.T) {
	s, cluster := installFixture(t, "format-3"), pgtest.New(t)
	database := cluster.Database()
	cluster.Exec(database, gunzip(t, ProjectPath("cmd/assent/testdata/databases/format-1.sql.gz")))
	cluster.Exec(database, "UPDATE head SET home = home('head'::regclass)") // or it would await a restore
	Equal(t, "the format", cluster.Exec(database, "SELECT max(version_id) FROM assent_migrations"), "1")
	Check(t, os.Remove(filepath.Join(s.Dir, StorePath)))
	checkFixtureSearches(useDatabase(s, database))
}
