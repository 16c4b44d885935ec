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
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/approval/verify"
	"github.com/assent/assent/store/bolt"
)

var (
	bot        = Agent{Name: "bot", KeyID: "key", User: "ana@example.com", Actions: []string{"*"}}
	ana        = Session{Person: Person{Email: "ana@example.com", Roles: []Role{Approver, Admin}}, Method: "password"}
	testPeople = People{ana.Email: ana.Person}
)

// harness is a Service on the real store, with fake actions that count effects. An action's
// arguments are its steps' names, separated by spaces, then optionally "#" and a repeat_of, or " // " and a note.
// A step named "refuse" is refused at prepare, "delayed" brings a delay, and "always" or "never" sets when_approved.
// One named "pay:AMOUNT:KEY" takes that share of the first budget.
type harness struct {
	*Service
	t         testingT
	store     *faultyStore
	limits    Limits
	spareDisk int64
	budgets   []Budget
	// concurrency is that of every action.
	concurrency int

	mu      sync.Mutex
	skew    time.Duration
	effects []string // the key of each dispatch
	// keyHolder is bot as the config has it now.
	keyHolder Agent
	// onStep and onCheck, if set, decide how a step and a check end.
	onStep  func(ctx context.Context, name string) (json.RawMessage, error)
	onCheck func() error
	// onDoubt, if set before a prepare, makes its steps reconcile.
	onReconcile func(Doubt) (json.RawMessage, error)
}

// testingT is the part that testing.T and rapid.T share.
type testingT interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
	Context() context.Context
}

// ampleDisk is more spare disk than any test uses.
const ampleDisk = 1 << 40

const fakeDelay = 10 * time.Minute

func newHarness(t testingT) *harness {
	dir, err := os.MkdirTemp("", "approval")
	h := &harness{t: t, limits: Limits{OpenRequests: 1000, PreparesPerMinute: 1000}, spareDisk: ampleDisk, keyHolder: bot}
	h.must(err)
	store, err := bolt.Open(filepath.Join(dir, "db"))
	h.must(err)
	h.store = &faultyStore{Store: store}
	h.start()
	t.Cleanup(func() {
		defer os.RemoveAll(dir)
		defer store.Close()
		h.Shutdown()
		h.checkInvariants()
	})
	return h
}

var logKey = func() *audit.Key {
	text, _ := audit.GenerateKey(rand.Reader)
	key, _ := audit.ParseKey(text)
	return key
}()

func (h *harness) ledger() Ledger {
	return Ledger{Store: h.store, Now: h.now, Rand: rand.Reader, Logger: slog.New(slog.DiscardHandler)}
}

func (h *harness) serviceOn(ledger Ledger) *Service {
	return NewService(Config{
		Ledger: ledger, Key: logKey, SpareDisk: func() int64 { return h.spareDisk }, AgentByKey: h.agentByKey,
		Actions: fakeActions{harness: h}, People: testPeople, Limits: h.limits, Expiry: Expiry{Decide: 24 * time.Hour, Confirm: time.Hour},
	})
}

func (h *harness) start() {
	h.Service = h.serviceOn(h.ledger())
	h.must(h.Recover(h.t.Context()))
	h.ResumeConfirms()
}

func (h *harness) agentByKey(_ context.Context, keyID string) (Agent, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if keyID != h.keyHolder.KeyID {
		return Agent{}, nil
	}
	return h.keyHolder, nil
}

func (h *harness) setKeyHolder(change func(*Agent)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.keyHolder)
}

func (h *harness) now() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Now().Add(h.skew)
}

// moveClock moves the service's clock, without letting any timer fire.
func (h *harness) moveClock(d time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.skew += d
}

func (h *harness) effectCount() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.effects)
}

// fakeActions implements Actions for a harness. It has no Pass or Amend, which other tests cover with the real catalog.
type fakeActions struct {
	*harness
	Actions
}

func (fakeActions) Admit(Agent, string) error { return nil }

func (fakeActions) Lend(ctx context.Context, _ Agent) context.Context { return ctx }

func (fakeActions) Parse(action string, arguments []byte) (Intent, error) {
	steps, note, _ := strings.Cut(string(arguments), " // ")
	steps, repeatOf, _ := strings.Cut(steps, "#")
	canonical, err := json.Marshal(strings.Fields(steps))
	return Intent{Action: action, Arguments: canonical, Identity: canonical, RepeatOf: repeatOf, Note: note}, err
}

func (o fakeActions) Plan(_ context.Context, intent Intent) (*Plan, error) {
	var names []string
	err := json.Unmarshal(intent.Arguments, &names)
	if slices.Contains(names, "refuse") {
		return nil, Errorf(CodeRefused, "A rule refuses it.")
	}
	plan := &Plan{Action: intent.Action, Arguments: intent.Arguments, Summary: "Do " + strings.Join(names, " & ")}
	for _, name := range names {
		switch name {
		case "delayed":
			plan.Requirement.Delay = fakeDelay
		case "always", "never":
			plan.WhenApproved = StandingPolicy(name)
		}
		if parts := strings.Split(name, ":"); parts[0] == "pay" {
			plan.Shares = []Share{{Budget: o.budgets[0].Name, Amount: parts[1], Key: parts[2]}}
		}
		plan.Steps = append(plan.Steps, PlanStep{Name: name, Timeout: time.Minute, Reconciles: o.onReconcile != nil})
	}
	return plan, err
}

func (o fakeActions) Budgets() []Budget { return o.budgets }

func (o fakeActions) Concurrency(string) int { return o.concurrency }

func (o fakeActions) Check(context.Context, *Plan, int) error {
	o.mu.Lock()
	check := o.onCheck
	o.mu.Unlock()
	if check != nil {
		return check()
	}
	return nil
}

// setCheck sets onCheck while a run may be reading it.
func (h *harness) setCheck(check func() error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.onCheck = check
}

func (fakeActions) Resolve(_ context.Context, done Progress) (PlanStep, error) {
	return done.Plan.Steps[len(done.Results)], nil
}

func (o fakeActions) Reconcile(_ context.Context, d Doubt) (json.RawMessage, error) {
	return o.onReconcile(d)
}

func (o fakeActions) Execute(ctx context.Context, step PlanStep, key string) (json.RawMessage, error) {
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
	views  atomic.Int64
}

func (s *faultyStore) View(ctx context.Context, fn func(Reader) error) error {
	s.views.Add(1)
	return s.Store.View(ctx, fn)
}

type fault int

const (
	commitOK fault = iota
	commitLost
	commitLandsButFails
)

var errDisk = errors.New("disk error")

func (s *faultyStore) setFaults(faults ...fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

func (s *faultyStore) Update(ctx context.Context, fn func(Reader) (Change, error)) error {
	next := commitOK
	s.mu.Lock()
	if len(s.faults) > 0 {
		next, s.faults = s.faults[0], s.faults[1:]
	}
	s.mu.Unlock()
	if next == commitLost {
		return errDisk
	}
	err := s.Store.Update(ctx, fn)
	if next == commitLandsButFails {
		return errDisk
	}
	return err
}

// checkInvariants inspects the whole store after every scenario.
func (h *harness) checkInvariants() {
	ctx := context.Background()
	h.store.setFaults()
	h.must(h.store.View(ctx, func(rd Reader) error { return CheckStore(ctx, rd) }))
	var file bytes.Buffer
	h.must(h.ledger().Export(ctx, logKey, &file))
	_, err := verify.File(bytes.NewReader(file.Bytes()), verify.Options{Key: logKey.Public})
	h.must(err)
	state, started, erased := map[string]State{}, map[string]bool{}, map[string]bool{}
	for text := range bytes.Lines(file.Bytes()) {
		var line struct {
			Entry   audit.Entry
			Content *Detail
		}
		h.must(json.Unmarshal(text, &line))
		id := line.Entry.Request
		switch {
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
	if sorted := slices.Sorted(slices.Values(h.effects)); len(slices.Compact(sorted)) < len(h.effects) {
		h.t.Fatalf("a step was dispatched twice: %v", h.effects)
	}
	for _, key := range h.effects {
		if !started[key] && !erased[key[:36]] {
			h.t.Fatalf("step %s was dispatched without a claim", key)
		}
	}
	for id, logged := range state {
		r, err := h.Peek(ctx, ana.Person, id)
		h.must(err)
		h.equal("the state in the store and in the log", r.State, logged)
		h.equal("the token that people see", r.Token, "")
	}
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatalf("%v", err)
	}
}

func (h *harness) equal(what string, got, want any) {
	h.t.Helper()
	if got != want {
		h.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (h *harness) prepare(arguments string) Snapshot {
	h.t.Helper()
	s, err := h.Prepare(h.t.Context(), bot, "do", []byte(arguments))
	h.must(err)
	return s
}

func (h *harness) approve(s Snapshot) Snapshot {
	h.t.Helper()
	h.must(h.Approve(h.t.Context(), ana, s.ID, s.Digest, ""))
	return s
}

func (h *harness) confirm(s Snapshot) Snapshot {
	h.t.Helper()
	s, err := h.Confirm(h.t.Context(), bot, s.Token, 0)
	h.must(err)
	return s
}

func (h *harness) run(arguments string) Snapshot {
	h.t.Helper()
	return h.confirm(h.approve(h.prepare(arguments)))
}

func (h *harness) failStep(failing string, err error) {
	h.onStep = func(_ context.Context, name string) (json.RawMessage, error) {
		if name == failing {
			return nil, err
		}
		return json.Marshal(map[string]string{"did": name})
	}
}

// scenario runs a test on a clock that moves only when everything waits.
func scenario(t *testing.T, test func(*harness)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(newHarness(t)) })
}
