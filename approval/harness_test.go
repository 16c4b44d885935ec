package approval_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/approval/verify"
	"github.com/assent/assent/store/bolt"
)

var (
	bot   = Agent{Name: "bot", User: "ana@example.com", Actions: []string{"*"}}
	ana   = Session{Person: Person{Email: "ana@example.com", Roles: []Role{Approver, Admin}}, Method: "password"}
	staff = People{ana.Email: ana.Person}
)

// world is a Service on the real store, with an outside world that counts effects. An action's
// arguments are its steps' names, separated by spaces, then optionally "#" and a repeat_of.
// A step named "refuse" is refused at prepare.
type world struct {
	*Service
	t         failer
	store     *faultyStore
	limits    Limits
	spareDisk int64

	mu      sync.Mutex
	skew    time.Duration
	effects []string // the key of each dispatch
	// onStep and onCheck, if set, decide how a step and a check end.
	onStep  func(ctx context.Context, name string) (json.RawMessage, error)
	onCheck func() error
	// onDoubt, if set before a prepare, makes its steps reconcile.
	onDoubt func(Doubt) (json.RawMessage, error)
}

// failer is the part that testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
	Context() context.Context
}

func newWorld(t failer) *world {
	dir, err := os.MkdirTemp("", "approval")
	w := &world{t: t, limits: Limits{OpenRequests: 1000, PreparesPerMinute: 1000}, spareDisk: 1 << 40}
	w.must(err)
	store, err := bolt.Open(filepath.Join(dir, "db"))
	w.must(err)
	w.store = &faultyStore{Store: store}
	w.start()
	t.Cleanup(func() {
		defer os.RemoveAll(dir)
		defer store.Close()
		w.Stop()
		w.checkPromises()
	})
	return w
}

var logKey = func() *audit.Key {
	text, _ := audit.GenerateKey(rand.Reader)
	key, _ := audit.ParseKey(text)
	return key
}()

func (w *world) ledger() Ledger {
	return Ledger{Store: w.store, Now: w.now, Rand: rand.Reader, Logger: slog.New(slog.DiscardHandler)}
}

func (w *world) serviceOn(ledger Ledger) *Service {
	return NewService(Config{
		Ledger: ledger, Key: logKey, SpareDisk: func() int64 { return w.spareDisk },
		Actions: outside{world: w}, People: staff, Limits: w.limits, Expiry: Expiry{Decide: 24 * time.Hour, Confirm: time.Hour},
	})
}

func (w *world) start() {
	w.Service = w.serviceOn(w.ledger())
	w.must(w.Recover(w.t.Context()))
}

func (w *world) now() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Now().Add(w.skew)
}

// jump moves the service's clock, without letting any timer fire.
func (w *world) jump(d time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.skew += d
}

func (w *world) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.effects)
}

// outside has no Pass or Amend, which the tests of the binary cover with the real catalog.
type outside struct {
	*world
	Actions
}

func (outside) Admit(Agent, string) error { return nil }

func (outside) Lend(ctx context.Context, _ Agent) context.Context { return ctx }

func (outside) Parse(action string, arguments []byte) (Intent, error) {
	steps, repeatOf, _ := strings.Cut(string(arguments), "#")
	canonical, err := json.Marshal(strings.Fields(steps))
	return Intent{Action: action, Arguments: canonical, Identity: canonical, RepeatOf: repeatOf}, err
}

func (o outside) Plan(_ context.Context, intent Intent) (*Plan, error) {
	var names []string
	err := json.Unmarshal(intent.Arguments, &names)
	if slices.Contains(names, "refuse") {
		return nil, Errorf(CodeRefused, "A rule refuses it.")
	}
	plan := &Plan{Action: intent.Action, Arguments: intent.Arguments, Summary: "Do " + strings.Join(names, " & ")}
	for _, name := range names {
		plan.Steps = append(plan.Steps, PlanStep{Name: name, Timeout: time.Minute, Reconciles: o.onDoubt != nil})
	}
	return plan, err
}

func (o outside) Check(context.Context, *Plan, int) error {
	if o.onCheck != nil {
		return o.onCheck()
	}
	return nil
}

func (outside) Resolve(_ context.Context, done Progress) (PlanStep, error) {
	return done.Plan.Steps[len(done.Results)], nil
}

func (o outside) Reconcile(_ context.Context, d Doubt) (json.RawMessage, error) { return o.onDoubt(d) }

func (o outside) Execute(ctx context.Context, step PlanStep, key string) (json.RawMessage, error) {
	o.mu.Lock()
	o.effects = append(o.effects, key)
	o.mu.Unlock()
	if o.onStep != nil {
		return o.onStep(ctx, step.Name)
	}
	return json.Marshal(map[string]string{"did": step.Name})
}

// faultyStore spoils chosen commits, in either of the two ways that a commit can go wrong.
type faultyStore struct {
	Store
	mu     sync.Mutex
	faults []fault // for the next commits, in turn
}

type fault int

const (
	fine fault = iota
	lost
	landsButFails
)

var errDisk = errors.New("disk error")

func (s *faultyStore) expect(faults ...fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

func (s *faultyStore) Update(ctx context.Context, fn func(Reader) (Change, error)) error {
	next := fine
	s.mu.Lock()
	if len(s.faults) > 0 {
		next, s.faults = s.faults[0], s.faults[1:]
	}
	s.mu.Unlock()
	if next == lost {
		return errDisk
	}
	err := s.Store.Update(ctx, fn)
	if next == landsButFails {
		return errDisk
	}
	return err
}

// checkPromises inspects the whole store after every scenario.
func (w *world) checkPromises() {
	ctx := context.Background()
	w.store.expect()
	w.must(w.store.View(ctx, func(rd Reader) error { return CheckStore(ctx, rd) }))
	var file bytes.Buffer
	w.must(w.ledger().Export(ctx, logKey, &file))
	_, err := verify.File(bytes.NewReader(file.Bytes()), verify.Options{Key: logKey.Public})
	w.must(err)
	state, started, erased := map[string]State{}, map[string]bool{}, map[string]bool{}
	for text := range bytes.Lines(file.Bytes()) {
		var line struct {
			Entry   audit.Entry
			Content *Detail
		}
		w.must(json.Unmarshal(text, &line))
		switch id := line.Entry.Request; {
		case id == "":
		case line.Content == nil:
			erased[id] = true
		case EventType(line.Entry.Type) == EventStepStarted:
			started[fmt.Sprintf("%s-%d", id, line.Content.Step)] = true
			fallthrough
		default:
			state[id] = line.Content.State
		}
	}
	w.equal("a step was dispatched twice", len(slices.Compact(slices.Sorted(slices.Values(w.effects)))) < len(w.effects), false)
	for _, key := range w.effects {
		if !started[key] && !erased[key[:36]] {
			w.t.Fatalf("step %s was dispatched without a claim", key)
		}
	}
	for id, logged := range state {
		r, err := w.Peek(ctx, ana.Person, id)
		w.must(err)
		w.equal("the state in the store and in the log", r.State, logged)
		w.equal("the token that people see", r.Token, "")
	}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if got != want {
		w.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (w *world) prepare(arguments string) Snapshot {
	w.t.Helper()
	s, err := w.Prepare(w.t.Context(), bot, "do", []byte(arguments))
	w.must(err)
	return s
}

func (w *world) approve(s Snapshot) Snapshot {
	w.t.Helper()
	w.must(w.Approve(w.t.Context(), ana, s.ID, s.Digest, ""))
	return s
}

func (w *world) confirm(s Snapshot) Snapshot {
	w.t.Helper()
	s, err := w.Confirm(w.t.Context(), bot, s.Token, 0)
	w.must(err)
	return s
}

func (w *world) run(arguments string) Snapshot {
	w.t.Helper()
	return w.confirm(w.approve(w.prepare(arguments)))
}

func (w *world) failStep(failing string, err error) {
	w.onStep = func(_ context.Context, name string) (json.RawMessage, error) {
		if name == failing {
			return nil, err
		}
		return json.Marshal(map[string]string{"did": name})
	}
}

// scenario runs a test on a clock that moves only when everything waits.
func scenario(t *testing.T, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(newWorld(t)) })
}
