package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/cmd/assent/internal/datadir"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
	"github.com/assent/assent/store/bolt"
)

var backupCount = flag.Int("backups", 4, "how many backups TestEveryBackupTakenDuringTheMainJobRestores takes")

// installCopy installs the same config in an empty folder, with an address of its own.
func installCopy(s *Server) *Server {
	other := s.Sibling()
	other.Write("assent.yaml", strings.Replace(s.Read("assent.yaml"), s.URL, other.URL, 1))
	other.Write("workspace/report.txt", "first draft")
	return other
}

func TestEveryBackupTakenDuringTheMainJobRestores(t *testing.T) {
	s := Install(t)
	office := UseMailServer(s, "")
	s.Edit("{uses: mail.send}", "{uses: post.send}").Edit("people:\n", "limits: {prepares_per_minute: 1000000}\npeople:\n").Start()
	bot, approver := s.Agent(BotKey), s.Person(Ana)
	sent := Received[string]{T: t} // the ids of the requests that have succeeded
	send := func() {
		r := bot.Prepare("send_email", fmt.Sprintf(`{"to": ["ada@example.com"], "subject": "Mail %d", "text": "Hello."}`, len(sent.All())))
		approver.Approve(r)
		Equal(t, "status", bot.Confirm(r).Status, "succeeded")
		sent.Add(r.RequestID)
	}
	send()

	var backups sync.WaitGroup
	defer backups.Wait()
	name := func(i int) string { return filepath.Join(s.Dir, fmt.Sprint("backup-", i)) }
	sentBefore, done := make([]int, *backupCount), make(chan struct{})
	backups.Go(func() {
		defer close(done)
		for i := 0; i < len(sentBefore) && !t.Failed(); i++ {
			sentBefore[i] = len(sent.All())
			if out, err := s.Run("backup", name(i)); err != nil {
				t.Errorf("backup %d: %v: %s", i, err, out)
			}
		}
	})
	for working := true; working; {
		select {
		case <-done:
			working = false
		default:
			send()
		}
	}
	Equal(t, "mails that arrived", len(office.All()), len(sent.All()))

	spare := installCopy(s)
	for i, n := range sentBefore {
		removeFile(spare, "assent-data")
		spare.Succeeds("restore", name(i))
		states := storedStates(spare)
		for _, id := range sent.All()[:n] {
			Equal(t, fmt.Sprint("in backup ", i, ", the state of ", id), states[id], approval.Succeeded)
		}
		Check(t, os.Remove(name(i)))
	}
	spare.Start().Verified()
	t.Logf("%d backups restored, taken while %d mails were sent", len(sentBefore), len(sent.All()))
}

// storedStates returns the state of each request in the store of a server that is not running.
func storedStates(s *Server) map[string]approval.State {
	store, err := s.OpenStore()
	Check(s.T, err)
	defer store.Close()
	states := map[string]approval.State{}
	Check(s.T, store.View(s.T.Context(), func(rd approval.Reader) error {
		for _, r := range collect(s.T, rd.Requests("all", approval.Newest)) {
			states[r.ID] = r.State
		}
		return nil
	}))
	return states
}

func TestABackupIsCheckedWithoutAConfigWhileTheServerRuns(t *testing.T) {
	s := Running(t)
	Perform(s.Agent(BotKey), s.Person(Lee), "call_shop", ARefund)
	Contains(t, s.Succeeds("backup", "good.db"), "checked")
	good := s.Read("good.db")
	s.Write("bad.db", strings.ReplaceAll(good, "12.50", "92.50"))
	removeFile(s, "assent.yaml")

	Contains(t, s.Succeeds("restore", "--check", "good.db"), "good.db is whole")
	Contains(t, s.Fails("restore", "--check", "bad.db"), "bad.db cannot be restored", "damaged")
	Contains(t, s.Fails("restore", "--check", StorePath), "a server is using")
	Contains(t, s.Fails("restore", "--check"), "assent restore --check FILE")
	if s.Read("good.db") != good {
		t.Error("the check changed the backup")
	}
}

func TestARequestThatMayHaveRunAfterTheBackupWarnsOfTheRestore(t *testing.T) {
	s := Running(t)
	s.Succeeds("backup", "saved")
	Perform(s.Agent(BotKey), s.Person(Lee), "call_shop", ARefund)
	s.Stop()
	s.Succeeds("restore", "saved")

	again, approver := s.Start().Agent(BotKey).Prepare("call_shop", ARefund), s.Person(Lee)
	approver.Open(again.ApprovalURL).Is(http.StatusOK, "Assent was restored", "from a backup of ", "This may have been done already")
	Equal(t, "requests that Review together would select", len(BoxValues(approver.Open("/review"), "data-routine")), 0)
}

func TestNoBackupIsMadeOfADamagedStore(t *testing.T) {
	s := Running(t)
	Perform(s.Agent(BotKey), s.Person(Lee), "call_shop", ARefund)
	s.Kill()
	s.Write(StorePath, strings.ReplaceAll(s.Read(StorePath), "12.50", "92.50"))
	Contains(t, s.Start().Fails("backup", "saved"), "no backup was made", "damaged")
	left, err := filepath.Glob(filepath.Join(s.Dir, "saved*"))
	Check(t, err)
	Equal(t, "files left", len(left), 0)
}

// An edit changes one bucket of a store, and leaves its pages sound.
type bucketEdit func(*bbolt.Bucket) error

// editRow changes the first row whose key or value has the text. With no change, it deletes the row.
func editRow(text string, change func(value []byte) []byte) bucketEdit {
	return func(b *bbolt.Bucket) error {
		c := b.Cursor()
		for key, value := c.First(); key != nil; key, value = c.Next() {
			switch {
			case !bytes.Contains(slices.Concat(key, value), []byte(text)):
			case change == nil:
				return c.Delete()
			default:
				return b.Put(key, change(value))
			}
		}
		return fmt.Errorf("no row has %q", text)
	}
}

func deleteRow(text string) bucketEdit { return editRow(text, nil) }

var rowChecksum = regexp.MustCompile(`,"crc":"[0-9a-f]{8}"`)

// replaceInRow also removes the row's checksum, which is optional.
func replaceInRow(old, replacement string) bucketEdit {
	return editRow(old, func(value []byte) []byte {
		return bytes.Replace(rowChecksum.ReplaceAll(value, nil), []byte(old), []byte(replacement), 1)
	})
}

func addKey(key string) bucketEdit {
	return func(b *bbolt.Bucket) error { return b.Put([]byte(key), []byte{}) }
}

// The edited rows have no checksums, so only the log and the indexes can show that one is wrong.
func TestTheCheckOfABackupNoticesEachPartThatDisagrees(t *testing.T) {
	const firstPosition = "\x00\xff\xff\xff\xff\xff\xff\xff\xff"
	eachFixture(t, func(t *testing.T, s *Server) {
		whole, path := s.Read(StorePath), filepath.Join(s.Dir, "edited.db")
		for _, test := range []struct {
			bucket string
			edit   bucketEdit
			want   string
		}{
			{"log", deleteRow(`"type":"denied"`), "is missing"},
			{"log", replaceInRow(`"type":"denied"`, `"type":"edited"`), "does not match the tree"},
			{"log", addKey("\x00\x00\x00\x00\x00\x01\x00\x00"), "names no log entry"},
			{"content", deleteRow(`"state":"denied"`), "no erasure of it is logged"},
			{"content", deleteRow(`"settings"`), "no erasure of it is logged"},
			{"requests", deleteRow(`"state":"denied"`), "not stored"},
			{"requests", replaceInRow(`"state":"denied"`, `"state":"approved"`), `the log says "denied"`},
			{"requests", replaceInRow(`"state":"denied"`, `"state":`), "cannot be read"},
			{"requests", replaceInRow(`"entries":[`, `"entries":[0,`), "under another's key"},
			{"requests", replaceInRow(`"summary":"Refund`, `"summary":"Charge`), "does not match its plan"},
			{"requests", replaceInRow(`"votes":[{"person":"`, `"votes":[{"person":"x`), "a vote that the log lacks"},
			{"requests", replaceInRow(`"votes":`, `"votez":`), "lacks a vote"},
			{"requests", replaceInRow(`"state":"succeeded","started"`, `"state":"pending","started"`), "its step 1"},
			{"requests", replaceInRow(`"token":"`, `"token":"x`), `the index "token" lacks it`},
			{"terms", deleteRow("same/"), `the index "same" lacks it`},
			{"terms", deleteRow("log/agent/"), `the index "log" lacks it`},
			{"terms", deleteRow("log/stops"), "the stop switch"},
			{"terms", addKey("state/approved" + firstPosition), "the index of requests has"},
			{"terms", addKey("no position"), "names no log entry"},
			{"texts", deleteRow("a-6"), "the search index lacks it"},
			{"due", deleteRow(""), `the index "due" lacks`},
			{"credentials", deleteRow(""), `the index "holders" names a row`},
			{"credentials", replaceInRow(`"person":"`, `"person":"x`), `the index "holders" lacks`},
			{"outbox", deleteRow(""), `the index "queues" names a row`},
			{"outbox", replaceInRow(`"channel":"`, `"channel":"x`), "under another's key"},
			{"queues", deleteRow(""), `the index "queues" lacks`},
			{"leases", addKey("nobody"), "cannot be read"},
		} {
			s.Write("edited.db", whole)
			db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoFreelistSync: true})
			Check(t, err)
			Check(t, db.Update(func(tx *bbolt.Tx) error { return test.edit(tx.Bucket([]byte(test.bucket))) }))
			Check(t, db.Close())
			if err := datadir.CheckBackup(t.Context(), path); !errors.Is(err, bolt.ErrDamaged) || !strings.Contains(err.Error(), test.want) {
				t.Errorf("after an edit of %s: got %v, want %q", test.bucket, err, test.want)
			}
		}
		Contains(t, s.Fails("restore", "edited.db"), "edited.db", "nothing was changed")
		s.Succeeds("restore", StorePath)
	})
}
