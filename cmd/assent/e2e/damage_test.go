package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/assent/assent/cmd/assent/internal/datadir"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestAServerAndEveryCommandSayThatTheStoreIsDamaged(t *testing.T) {
	s, requests := SmallStore(t)
	bot := s.Start().Agent(BotKey)
	whole, metas := s.Read(StorePath), 2*os.Getpagesize()
	OverwriteFile(s, StorePath, whole[:metas]+strings.Repeat("\xff", len(whole)-metas))

	Equal(t, "code", bot.Confirm(requests[2]).Error.Code, "unavailable")
	s.Stranger().Open("/readyz").Is(http.StatusServiceUnavailable)
	Contains(t, s.Fails("backup", "refused.db"), "it is damaged")
	Eventually(t, "the log says why", func() bool { return strings.Contains(s.Log.String(), datadir.StoreFile+": it is damaged") })
	Lacks(t, s.Log.String(), "goroutine")
	Equal(t, "mails", len(s.Mails()), 0)

	s.Kill()
	everyCommandRefuses(s, StorePath, "it is damaged: page", "assent restore FILE")
	Contains(t, s.Fails("restore", StorePath), "nothing was changed", "it is damaged: page")
}
