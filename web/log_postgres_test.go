//go:build outside

package web_test

import (
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
	"github.com/assent/assent/store/postgres/pgtest"
)

func TestTheLogAgreesWithItsHistoryOnPostgreSQL(t *testing.T) {
	s := InstallTeam(t)
	checkHistory(s.Edit("people:\n", "database: "+pgtest.New(t).Database()+"\npeople:\n"))
}
