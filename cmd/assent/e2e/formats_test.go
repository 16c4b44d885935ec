package e2e

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/assent/assent/actions/tools"
	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/cmd/assent/internal/datadir"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
	"github.com/assent/assent/store/bolt"
)

// A fixture is a store that an earlier version wrote, with its config, its keys, and what it held.

var fixtures = ProjectPath("cmd/assent/testdata/stores")

const (
	// fixtureShop cannot be just any free port, since the plans name it.
	fixtureShop = "127.0.0.1:9471"
)

func eachFixture(t *testing.T, test func(*testing.T, *Server)) {
	t.Parallel()
	folders, err := os.ReadDir(fixtures)
	Check(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) { test(t, installFixture(t, folder.Name())) })
	}
}

func installFixture(t *testing.T, folder string) *Server {
	s := Install(t)
	Check(t, os.Remove(filepath.Join(s.Dir, "assent.yaml")))
	Check(t, os.CopyFS(s.Dir, os.DirFS(filepath.Join(fixtures, folder))))
	s.Write(StorePath, gunzip(t, filepath.Join(s.Dir, datadir.StoreFile+".gz")))
	for _, name := range []string{datadir.LogKeyFile, datadir.AccountKeyFile} {
		s.Write("assent-data/"+name, s.Read(name))
	}
	return s
}

func gunzip(t *testing.T, path string) string {
	file, err := os.Open(path)
	Check(t, err)
	defer file.Close()
	zip, err := gzip.NewReader(file)
	Check(t, err)
	data, err := io.ReadAll(zip)
	Check(t, err)
	return string(data)
}

// openFixtureShop waits its turn for the address. The webhook there is always down.
func openFixtureShop(s *Server) {
	var l net.Listener
	Eventually(s.T, fixtureShop+" is free", func() bool {
		l, _ = net.Listen("tcp", fixtureShop)
		return l != nil
	})
	mux := http.NewServeMux()
	mux.Handle("/", s.Shop.Config.Handler)
	mux.HandleFunc("/hook", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	go http.Serve(l, mux) //nolint:errcheck // it ends with Close
	s.T.Cleanup(func() { l.Close() })
}

func currentFormat(t *testing.T) (format string) {
	data := t.TempDir()
	store, err := bolt.Open(filepath.Join(data, datadir.StoreFile))
	Check(t, err)
	Check(t, store.Close())
	db, err := bbolt.Open(filepath.Join(data, datadir.StoreFile), 0o600, nil)
	Check(t, err)
	defer db.Close()
	Check(t, db.View(func(tx *bbolt.Tx) error {
		format = string(tx.Bucket([]byte("meta")).Get([]byte("format")))
		return nil
	}))
	return format
}

// storeContents are what a store has beside its log.
type storeContents struct {
	Requests    []*approval.Request   `json:"requests"`
	Credentials []approval.Credential `json:"credentials"`
	Outbox      []approval.Notice     `json:"outbox"`
}

func collect[T any](t *testing.T, seq iter.Seq2[T, error]) (all []T) {
	for item, err := range seq {
		Check(t, err)
		all = append(all, item)
	}
	return all
}

// readContents opens the store as a server would, and checks its log and its indexes on the way.
func readContents(s *Server) (h storeContents) {
	store, err := s.OpenStore()
	Check(s.T, err)
	defer store.Close()
	Check(s.T, store.View(s.T.Context(), func(rd approval.Reader) error {
		h = storeContents{collect(s.T, rd.Requests("all", approval.Newest)), collect(s.T, rd.AllCredentials()), collect(s.T, rd.Notices("audit"))}
		for _, r := range h.Requests {
			for _, term := range r.Terms() {
				if !slices.Contains(collect(s.T, rd.Positions(term, approval.Newest)), r.Seq()) {
					s.T.Errorf("request %s is not found under %s; a new term needs a migration", r.ID, term)
				}
			}
		}
		return audit.Verify(rd)
	}))
	return h
}

// kept fails unless every JSON value in was is still in now. Objects may have gained keys.
func kept(t *testing.T, path string, was, now any) {
	switch was := was.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key, value := range was {
			kept(t, path+"."+key, value, now[key])
		}
	case []any:
		now, _ := now.([]any)
		Equal(t, "the length of "+path, len(now), len(was))
		for i := range was {
			kept(t, fmt.Sprint(path, ".", i), was[i], now[i])
		}
	default:
		Equal(t, path, now, was)
	}
}

func TestAnEarlierStoreOpensWhole(t *testing.T) {
	eachFixture(t, func(t *testing.T, s *Server) {
		held := readContents(s)
		read, err := json.Marshal(held)
		Check(t, err)
		var was, now any
		Check(t, json.Unmarshal([]byte(s.Read("holdings.json")), &was))
		Check(t, json.Unmarshal(read, &now))
		kept(t, "holdings", was, now)

		var states []string
		for _, r := range held.Requests {
			states = append(states, string(r.State))
		}
		slices.Sort(states)
		Equal(t, "states", strings.Join(slices.Compact(states), " "), "approved cancelled denied expired failed partial pending running stale succeeded unknown")
		Greater(t, "credentials", len(held.Credentials), 0)
		Greater(t, "notices", len(held.Outbox), 0)

		entries := slices.DeleteFunc(strings.Split(s.Read("log.jsonl"), "\n"), func(line string) bool { return !strings.HasPrefix(line, `{"entry":`) })
		Greater(t, "entries", len(entries), len(held.Requests))
		s.Verified("--key", "key", "--since", "checkpoint")
		Contains(t, s.Read("log.jsonl"), strings.Join(entries, "\n"))
	})
}

func TestEarlierExportsAndReceiptsStillVerify(t *testing.T) {
	eachFixture(t, func(t *testing.T, s *Server) {
		said := strings.Join(strings.Fields(s.Succeeds("verify", "log.jsonl", "--key", "key", "--since", "checkpoint")), " ")
		Contains(t, said, "Requests 13 ", "Steps started 9 ", "Erased 1 ")
		Contains(t, s.Succeeds("verify", "receipt.jsonl", "--key", "key"), "Refund 800.00 EUR for order A-1", "succeeded")
	})
}

func TestWorkGoesOnInAnEarlierStore(t *testing.T) {
	eachFixture(t, func(t *testing.T, s *Server) {
		requests := readContents(s).Requests
		openFixtureShop(s)
		bot, approver := s.Start().Agent(BotKey), s.Stranger()
		approver.Open("/login").Press("Sign in", "email", Ana, "password", Password).Is(http.StatusOK, "Inbox")
		Contains(t, s.Succeeds("stop-switch"), "on for other-bot")

		// The same arguments still name the same request, and its vote still counts.
		pending := bot.Prepare("refund", refundThen("A-6", "600.00", "tell"))
		Equal(t, "replayed", pending.Replayed, true)
		Contains(t, approver.Open("/log?q=A-6").Source, pending.RequestID)
		approver.Approve(pending)

		for _, r := range requests {
			approver.Open("/r/" + r.ID).Is(http.StatusOK)
			if r.Stands() {
				Eventually(t, "the standing confirm runs its request", func() bool {
					return bot.Call("get_request", fmt.Sprintf(`{"request_id": %q}`, r.ID)).Status == "succeeded"
				})
			}
			want := r.State
			if r.State == approval.Running {
				want = approval.Unknown
			} else if r.State.Open() {
				want = approval.Succeeded
			}
			Equal(t, "a request that was "+string(r.State), bot.Confirm(Reply{Reply: tools.Reply{Token: r.Token}}).Status, string(want))
		}
		Equal(t, "calls", s.Shop.Count(), 4)
		Contains(t, s.Shop.Calls.String(), `POST /orders/A-6 {"amount":"600.00"}`, `POST /tell {"refund":1}`, `POST /orders/A-5 {"amount":"50.00"}`)

		rest := bot.Prepare("refund", refundThen("A-3", "30.00", "refuse"))
		approver.Approve(rest)
		bot.Confirm(rest)
		Equal(t, "calls, after a follow-up to the partial request", s.Shop.Count(), 5)
		s.Verified("--key", "key", "--since", "checkpoint")
	})
}

func TestAnEarlierStoreAnswersSearchesAsANewOneDoes(t *testing.T) {
	eachFixture(t, func(_ *testing.T, s *Server) {
		checkFixtureSearches(s)
		s.Succeeds("backup", "upgraded.db")
		s.Kill()
		s.Succeeds("restore", "upgraded.db") // which checks every index against the log
	})
}

// checkFixtureSearches starts the server on a store that fillStore wrote, and counts what searches find.
func checkFixtureSearches(s *Server) {
	openFixtureShop(s)
	admin := s.Start().Stranger()
	admin.Open("/login").Press("Sign in", "email", Ana, "password", Password).Is(http.StatusOK, "Inbox")
	for query, want := range map[string]int{
		"kind=requests": 13, "kind=refusals": 1, "action=refund": 5, "agent=other-bot": 1, "user=" + Ana: 14, "state=succeeded": 3,
		"approver=" + Ana: 1, "approver=" + Lee: 11, "q=zoë": 5, "q=postage": 1, "q=private": 0, "kind=requests&from=2020-01-01": 13,

		"decision=approved": 10, "decision=denied": 1, "decision=edited": 1, "decision=settled": 1,
		"decision=approved&approver=" + Ana: 1, "decision=settled&approver=" + Lee: 1, "decision=edited&approver=" + Lee: 0,
		"q=%22A-1%22": 1, "q=stop+switch": 1, "q=call_shop+erased": 1, "q=invited": 3,
	} {
		rows := FindNodes(admin.Open("/log?"+query).Is(http.StatusOK).Root, "tr")
		Equal(s.T, "rows for "+query, max(len(rows)-1, 0), want)
	}
	Contains(s.T, s.Succeeds("stop-switch"), "on for other-bot")
	s.Verified("--key", "key", "--since", "checkpoint")
}
