package notify

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/store/bolt"
)

var (
	bot        = approval.Agent{Name: "bot", KeyID: "first", Actions: []string{"*"}}
	testPeople = approval.People{
		"ana":  {Email: "ana", Roles: []approval.Role{approval.Approver}, Groups: []string{"finance"}},
		"lee":  {Email: "lee", Roles: []approval.Role{approval.Approver}, Groups: []string{"finance"}},
		"joe":  {Email: "joe", Roles: []approval.Role{approval.Approver}, Groups: []string{"managers"}},
		"raj":  {Email: "raj", Roles: []approval.Role{approval.Auditor}, Groups: []string{"managers"}},
		"root": {Email: "root", Roles: []approval.Role{approval.Admin}},
	}
)

// harness is a Service and a Notifier on the real store. Time moves, and rounds run, only when a test says so.
type harness struct {
	*approval.Service
	approval.Store
	Notifier
	t       *testing.T
	elapsed atomic.Int64
	updates atomic.Int64
	execute func() error
	// check is what the check before a claim finds.
	check  error
	people approval.People
}

func newHarness(t *testing.T, channels ...Channel) *harness {
	t.Parallel()
	store, err := bolt.Open(filepath.Join(t.TempDir(), "db"))
	h := &harness{t: t, Store: store, execute: func() error { return nil }, people: maps.Clone(testPeople)}
	h.must(err)
	start := time.Now()
	ledger := approval.Ledger{
		Store: h, Rand: rand.Reader, Logger: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return start.Add(time.Duration(h.elapsed.Add(1))) },
	}
	h.Notifier = Notifier{ledger, h.people, "https://assent.test", channels}
	ledger.Announcer = h.Announce
	h.Service = approval.NewService(approval.Config{
		Ledger: ledger, Actions: fakeActions{harness: h}, People: h.people,
		AgentByKey: func(_ context.Context, id string) (approval.Agent, error) {
			return map[string]approval.Agent{bot.KeyID: bot}[id], nil
		},
		Limits: approval.Limits{OpenRequests: 5000, PreparesPerMinute: 5000}, Expiry: approval.Expiry{Decide: 48 * time.Hour, Confirm: time.Hour},
	})
	t.Cleanup(func() {
		h.Shutdown()
		h.must(store.View(context.Background(), func(rd approval.Reader) error { return audit.Verify(rd) }))
		store.Close()
	})
	return h
}

func (h *harness) Update(ctx context.Context, fn func(approval.Reader) (approval.Change, error)) error {
	h.updates.Add(1)
	return h.Store.Update(ctx, fn)
}

// fakeActions is an approval.Actions that uses the arguments as the summary. A refund needs two people from finance,
// as do arguments that start with "large", and the action slow has a delay of a day.
type fakeActions struct {
	*harness
	approval.Actions
}

func (fakeActions) Admit(approval.Agent, string) error { return nil }

func (fakeActions) Lend(ctx context.Context, _ approval.Agent) context.Context { return ctx }

func (fakeActions) Parse(action string, arguments []byte) (approval.Intent, error) {
	return approval.Intent{Action: action, Note: string(arguments), Identity: arguments}, nil
}

func (fakeActions) Plan(_ context.Context, i approval.Intent) (*approval.Plan, error) {
	plan := &approval.Plan{Action: i.Action, Summary: i.Note, Steps: []approval.PlanStep{{Name: "only", Timeout: time.Minute, Reconciles: i.Note == "debit"}}}
	if i.Action == "refund" || strings.HasPrefix(i.Note, "large") {
		plan.Requirement.Quorums = []approval.Quorum{{Approvals: 2, From: []string{"finance"}}}
	}
	if i.Action == "slow" {
		plan.Requirement.Delay = 24 * time.Hour
	}
	return plan, nil
}

func (fakeActions) Amend(plan *approval.Plan, values map[string]string) (approval.Intent, []approval.Difference, error) {
	return approval.Intent{Action: plan.Action, Note: values["summary"]}, []approval.Difference{{}}, nil
}

func (o fakeActions) Reconcile(context.Context, approval.Doubt) (json.RawMessage, error) {
	return nil, o.execute()
}

func (o fakeActions) Check(context.Context, *approval.Plan, int) error { return o.check }

func (fakeActions) Resolve(_ context.Context, done approval.Progress) (approval.PlanStep, error) {
	return done.Plan.Steps[0], nil
}

func (o fakeActions) Execute(context.Context, approval.PlanStep, string) (json.RawMessage, error) {
	return nil, o.execute()
}

// Concurrency has the items of a batch run one after another.
func (fakeActions) Concurrency(string) int { return 1 }

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) equal(got, want any) {
	h.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		h.t.Fatalf("-want +got:\n%s", diff)
	}
}

func (h *harness) contains(text string, wanted ...string) {
	h.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			h.t.Fatalf("%q is missing from:\n%s", want, text)
		}
	}
}

func (h *harness) prepare(action, summary string) *approval.Request {
	h.t.Helper()
	snap, err := h.Prepare(h.t.Context(), bot, action, []byte(summary))
	h.must(err)
	return snap.Request
}

func sessionOf(name string) approval.Session { return approval.Session{Person: testPeople[name]} }

func (h *harness) approve(name string, r *approval.Request) {
	h.t.Helper()
	h.must(h.Approve(h.t.Context(), sessionOf(name), r.ID, h.inspect(r).Digest, ""))
}

// run takes a new request to the outcome that err stands for.
func (h *harness) run(summary string, err error) *approval.Request {
	h.t.Helper()
	r := h.prepare("send", summary)
	h.approve("ana", r)
	h.execute = func() error { return err }
	_, err = h.Confirm(h.t.Context(), bot, r.Token, time.Minute)
	h.must(err)
	return r
}

func (h *harness) inspect(r *approval.Request) approval.Dossier {
	h.t.Helper()
	d, err := h.Inspect(h.t.Context(), testPeople["root"], r.ID)
	h.must(err)
	return d
}

// advance moves the clock, and has a new worker, as after a restart, do a round for each channel.
func (h *harness) advance(d time.Duration) {
	h.t.Helper()
	h.elapsed.Add(int64(d))
	for _, c := range h.Channels {
		h.must(h.worker(c).round(h.t.Context()))
	}
}

// waiting returns the channels that have notices.
func (h *harness) waiting() (names []string) {
	h.t.Helper()
	h.must(h.View(h.t.Context(), func(rd approval.Reader) (err error) {
		names, err = rd.Channels()
		return err
	}))
	return names
}

var none []string

// mailbox records what an email channel sends.
type mailbox struct {
	mu      sync.Mutex
	got     []string
	text    string // of the last
	refuses string
}

func (m *mailbox) channel(name string) Channel {
	return NewChannel(name, &Email{Connector: "post", Send: func(_ context.Context, _, to, subject, text string) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		if to == m.refuses {
			return errors.New("no such mailbox")
		}
		m.got, m.text = append(m.got, to+": "+subject), text
		return nil
	}})
}

// take returns what has arrived since the last call, sorted.
func (m *mailbox) take() (got []string) {
	got, m.got = m.got, nil
	slices.Sort(got)
	return got
}

// receiver is an HTTP server that records what a channel posts.
type receiver struct {
	*httptest.Server
	mu     sync.Mutex
	posts  []post
	answer func(http.ResponseWriter, post)
}

type post struct {
	*http.Request
	body string
}

const secretPath = "/hooks/s3cr3t"

func newReceiver(t *testing.T) *receiver {
	r := &receiver{answer: status(http.StatusOK)}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		r.posts = append(r.posts, post{req, string(body)})
		r.mu.Unlock()
		r.answer(w, post{req, string(body)})
	}))
	t.Cleanup(r.Close)
	return r
}

// status answers with the URL in the body, as many servers do.
func status(code int, header ...string) func(http.ResponseWriter, post) {
	return func(w http.ResponseWriter, p post) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(code)
		fmt.Fprint(w, p.URL)
	}
}

func (r *receiver) endpoint() Endpoint { return Endpoint(r.URL + secretPath) }

func (r *receiver) slack() Channel { return NewChannel("slack", &Slack{r.endpoint()}) }

func (r *receiver) webhook() Channel {
	return NewChannel("hook", &Webhook{r.endpoint(), "whsec_" + strings.Repeat("abcd", 8)})
}

func (r *receiver) take() (posts []post) {
	r.mu.Lock()
	defer r.mu.Unlock()
	posts, r.posts = r.posts, nil
	return posts
}

// events returns the type and summary of each webhook since the last call.
func (r *receiver) events() (all []string) {
	for _, p := range r.take() {
		var e event
		_ = json.Unmarshal([]byte(p.body), &e)
		all = append(all, strings.TrimPrefix(e.Type, "request.")+" "+e.Data.Summary)
	}
	return all
}
