package main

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

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
)

// A fixture is a store that an earlier version wrote, with its config, its keys, and what it held.

const (
	fixtures = "testdata/stores"
	// fixtureShop cannot be just any free port, since the plans name it.
	fixtureShop = "127.0.0.1:9471"
)

func eachFixture(t *testing.T, test func(*testing.T, *server)) {
	t.Parallel()
	folders, err := os.ReadDir(fixtures)
	check(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			s := install(t)
			check(t, os.Remove(filepath.Join(s.dir, "assent.yaml")))
			check(t, os.CopyFS(s.dir, os.DirFS(filepath.Join(fixtures, folder.Name()))))
			zip, err := gzip.NewReader(strings.NewReader(s.read(storeFile + ".gz")))
			check(t, err)
			store, err := io.ReadAll(zip)
			check(t, err)
			for name, content := range map[string]string{storeFile: string(store), logKeyFile: s.read(logKeyFile), accountKeyFile: s.read(accountKeyFile)} {
				s.write("assent-data/"+name, content)
			}
			test(t, s)
		})
	}
}

// openFixtureShop waits its turn for the address. The webhook there is always down.
func (s *server) openFixtureShop() {
	var l net.Listener
	eventually(s.t, fixtureShop+" is free", func() bool {
		l, _ = net.Listen("tcp", fixtureShop)
		return l != nil
	})
	mux := http.NewServeMux()
	mux.Handle("/", s.shop.Config.Handler)
	mux.HandleFunc("/hook", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	go http.Serve(l, mux) //nolint:errcheck // it ends with Close
	s.t.Cleanup(func() { l.Close() })
}

func currentFormat(t *testing.T) (format string) {
	data := t.TempDir()
	store, err := openStore(data)
	check(t, err)
	check(t, store.Close())
	db, err := bbolt.Open(filepath.Join(data, storeFile), 0o600, nil)
	check(t, err)
	defer db.Close()
	check(t, db.View(func(tx *bbolt.Tx) error {
		format = string(tx.Bucket([]byte("meta")).Get([]byte("format")))
		return nil
	}))
	return format
}

// holdings are what a store has beside its log.
type holdings struct {
	Requests    []*approval.Request   `json:"requests"`
	Credentials []approval.Credential `json:"credentials"`
	Outbox      []approval.Notice     `json:"outbox"`
}

func collect[T any](t *testing.T, seq iter.Seq2[T, error]) (all []T) {
	for item, err := range seq {
		check(t, err)
		all = append(all, item)
	}
	return all
}

// holdings opens the store as a server would, and checks its log and its indexes on the way.
func (s *server) holdings() (h holdings) {
	store, err := openStore(filepath.Join(s.dir, "assent-data"))
	check(s.t, err)
	defer store.Close()
	check(s.t, store.View(s.t.Context(), func(rd approval.Reader) error {
		h = holdings{collect(s.t, rd.Requests("all", approval.Newest)), collect(s.t, rd.AllCredentials()), collect(s.t, rd.Notices("audit"))}
		for _, r := range h.Requests {
			for _, term := range r.Terms() {
				if !slices.Contains(collect(s.t, rd.Positions(term, approval.Newest)), r.Seq()) {
					s.t.Errorf("request %s is not found under %s; a new term needs a migration", r.ID, term)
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
		equal(t, "the length of "+path, len(now), len(was))
		for i := range was {
			kept(t, fmt.Sprint(path, ".", i), was[i], now[i])
		}
	default:
		equal(t, path, now, was)
	}
}

func TestAnEarlierStoreOpensWhole(t *testing.T) {
	eachFixture(t, func(t *testing.T, s *server) {
		held := s.holdings()
		read, err := json.Marshal(held)
		check(t, err)
		var was, now any
		check(t, json.Unmarshal([]byte(s.read("holdings.json")), &was))
		check(t, json.Unmarshal(read, &now))
		kept(t, "holdings", was, now)

		var states []string
		for _, r := range held.Requests {
			states = append(states, string(r.State))
		}
		slices.Sort(states)
		equal(t, "states", strings.Join(slices.Compact(states), " "), "approved cancelled denied expired failed partial pending running stale succeeded unknown")
		equal(t, "has credentials and notices", len(held.Credentials) > 0 && len(held.Outbox) > 0, true)

		entries := slices.DeleteFunc(strings.Split(s.read("log.jsonl"), "\n"), func(line string) bool { return !strings.HasPrefix(line, `{"entry":`) })
		equal(t, "has entries", len(entries) > len(held.Requests), true)
		s.verified("--key", "key", "--since", "checkpoint")
		contains(t, s.read("log.jsonl"), strings.Join(entries, "\n"))
	})
}

func TestEarlierExportsAndReceiptsStillVerify(t *testing.T) {
	eachFixture(t, func(t *testing.T, s *server) {
		said := strings.Join(strings.Fields(s.succeeds("verify", "log.jsonl", "--key", "key", "--since", "checkpoint")), " ")
		contains(t, said, "Requests 13 ", "Steps started 9 ", "Erased 1 ")
		contains(t, s.succeeds("verify", "receipt.jsonl", "--key", "key"), "Refund 800.00 EUR for order A-1", "succeeded")
	})
}

func TestWorkGoesOnInAnEarlierStore(t *testing.T) {
	eachFixture(t, func(t *testing.T, s *server) {
		requests := s.holdings().Requests
		s.openFixtureShop()
		bot, approver := s.start().agent(botKey), s.stranger()
		approver.open("/login").press("Sign in", "email", ana, "password", password).is(http.StatusOK, "Inbox")
		contains(t, s.succeeds("stop-switch"), "on for other-bot")

		// The same arguments still name the same request, and its vote still counts.
		pending := bot.prepare("refund", refundThen("A-6", "600.00", "tell"))
		equal(t, "replayed", pending.Replayed, true)
		contains(t, approver.open("/log?q=A-6").source, pending.ID)
		approver.approve(pending)

		for _, r := range requests {
			approver.open("/r/" + r.ID).is(http.StatusOK)
			want := r.State
			if r.State == approval.Running {
				want = approval.Unknown
			} else if r.State.Open() {
				want = approval.Succeeded
			}
			equal(t, "a request that was "+string(r.State), bot.confirm(reply{Token: r.Token}).Status, string(want))
		}
		equal(t, "calls", s.shop.count(), 4)
		contains(t, s.shop.calls.String(), `POST /orders/A-6 {"amount":"600.00"}`, `POST /tell {"refund":1}`, `POST /orders/A-5 {"amount":"50.00"}`)

		rest := bot.prepare("refund", refundThen("A-3", "30.00", "refuse"))
		approver.approve(rest)
		bot.confirm(rest)
		equal(t, "calls, after a follow-up to the partial request", s.shop.count(), 5)
		s.verified("--key", "key", "--since", "checkpoint")
	})
}
