package approval

import (
	"context"
	"sync"
	"time"

	"github.com/assent/assent/approval/audit"
)

// Expiry is how long a request waits, first for people and then for its agent.
type Expiry struct {
	// Decide is the wait for people. 0 means 24 hours.
	Decide time.Duration `yaml:"decide"`
	// Confirm is the wait for the agent, from the approval. 0 means 1 hour.
	Confirm time.Duration `yaml:"confirm"`
}

// Config is what a Service is made of. Limits, Expiry and SpareDisk are optional.
type Config struct {
	Ledger  Ledger
	Actions Actions
	People  Directory
	Limits  Limits
	Expiry  Expiry
	// Key signs checkpoints.
	Key *audit.Key
	// SpareDisk returns how many bytes new requests may still take on the store's disk.
	SpareDisk func() int64
}

// Service is everything that agents and people can do with requests. Each method takes its
// caller and checks their permission, so a transport has only to say who is calling.
type Service struct {
	ledger    Ledger
	actions   Actions
	people    Directory
	limits    Limits
	expiry    Expiry
	key       *audit.Key
	spareDisk func() int64

	watchers  watchers
	rates     rateLimiters
	waiters   counter // confirms in progress, by agent and by user
	starters  counter // confirms that are about to claim, by request
	memory    memoryBudget
	measuring sync.Mutex // held by measure

	stopMu   sync.Mutex      // orders runs.Add before runs.Wait
	stopping context.Context // ends when Stop is called
	stop     context.CancelFunc
	runs     sync.WaitGroup
}

// NewService returns a Service.
// Unless its ledger has joined others, call Recover before it serves. Call Stop when it is done.
func NewService(c Config) *Service {
	stopping, stop := context.WithCancel(context.Background())
	return &Service{
		ledger: c.Ledger, actions: c.Actions, people: c.People, key: c.Key,
		limits: c.Limits.WithDefaults(), expiry: c.Expiry.WithDefaults(),
		spareDisk: c.SpareDisk, stopping: stopping, stop: stop,
	}
}

// Stop starts nothing more, releases the confirms that wait for a person, and returns when the
// requests that are running have finished.
func (s *Service) Stop() {
	s.stopMu.Lock()
	s.stop()
	s.stopMu.Unlock()
	s.runs.Wait()
}

func (s *Service) stopped() bool { return s.stopping.Err() != nil }

// untilStop returns a context for waiting, which ends at the deadline or when the Service stops.
func (s *Service) untilStop(ctx context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	unregister := context.AfterFunc(s.stopping, cancel)
	return ctx, func() {
		unregister()
		cancel()
	}
}

// write is Ledger.Write, and then wakes whoever waits on a request that changed.
func (s *Service) write(ctx context.Context, fn func(*Tx) error) error {
	return s.writeTo(ctx, s.ledger, fn)
}

func (s *Service) writeTo(ctx context.Context, ledger Ledger, fn func(*Tx) error) error {
	var changed []*Request
	err := ledger.Write(ctx, func(tx *Tx) error {
		err := fn(tx)
		changed = tx.change.Requests
		return err
	})
	for _, r := range changed { // after an error too, since the commit may have landed
		s.watchers.wake(r.ID)
	}
	return err
}

// command applies cmd to a request and returns the request as it then is. If the state machine
// refuses, that comes with the error; if the store fails, the request is nil.
func (s *Service) command(ctx context.Context, id string, cmd command) (*Request, error) {
	return s.commandFrom(ctx, id, func(Reader, *Request) (command, error) { return cmd, nil })
}

// A choice makes a command from what the store holds, in the transaction that applies it.
type choice func(Reader, *Request) (command, error)

// withVoters is for a command that needs to know who the request's voters are today.
func (s *Service) withVoters(cmd func(voters People) command) choice {
	return func(rd Reader, r *Request) (command, error) {
		voters, err := s.voters(rd, r)
		return cmd(voters), err
	}
}

func (s *Service) commandFrom(ctx context.Context, id string, choose choice) (*Request, error) {
	return s.commandTo(ctx, s.ledger, id, choose)
}

func (s *Service) commandTo(ctx context.Context, ledger Ledger, id string, choose choice) (*Request, error) {
	var r *Request
	var refusal error
	err := s.writeTo(ctx, ledger, func(tx *Tx) (err error) {
		if r, err = mustFind(tx, id); err != nil {
			return err
		}
		cmd, err := choose(tx, r)
		if err != nil {
			return err
		}
		var events []Event
		events, refusal = apply(r, tx.Now, cmd)
		return tx.save(r, events)
	})
	if err != nil {
		return nil, err
	}
	return r, refusal
}
