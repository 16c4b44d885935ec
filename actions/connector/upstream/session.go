package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// startTime allows for a launcher that first downloads the server.
	startTime = 2 * time.Minute
	// lateTime is how long a server may stay silent, and not be restarted, after a call has run out of time.
	lateTime = 10 * time.Minute
	// sessionProtocol is tried first, because some older servers crash at the newer protocol's greeting.
	sessionProtocol, statelessProtocol = "2025-11-25", "2026-07-28"
)

// session is one run of a child, or one HTTP session.
type session struct {
	client *mcp.ClientSession
	link   *link
	// calls counts the tool calls in flight, and those with effects also hold effects for reading.
	calls   atomic.Int32
	effects sync.RWMutex
	// abandoned is when a call with effects last ran out of time.
	abandoned atomic.Pointer[time.Time]
	// ended is done, with the reason, once the session must take no more calls.
	ended  context.Context
	retire context.CancelCauseFunc
	// close waits for the calls with effects, and returns what there is to say about the ending.
	close func() string
}

type dialer func() (*link, error)

// begin returns a new session, in whichever protocol the server speaks.
func (s *server) begin(ctx context.Context, dial dialer) (*session, fate, error) {
	session, f, err := s.greet(ctx, dial, sessionProtocol)
	if err != nil && (f.refusal != nil || f.status == http.StatusBadRequest) {
		if newer, f, err := s.greet(ctx, dial, statelessProtocol); err == nil {
			return newer, f, nil
		}
	}
	return session, f, err
}

// connect returns a session that has listed its tools.
func (s *server) connect(ctx context.Context) (*session, listing, error) {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	session, _, err := s.begin(ctx, s.dial)
	if err != nil {
		return nil, listing{}, err
	}
	listed, err := session.list(ctx)
	if err != nil {
		return nil, listed, withEnding(fmt.Errorf("it did not list its tools: %w", err), session.close())
	}
	return session, listed, nil
}

// greet also returns what became of the greeting.
func (s *server) greet(ctx context.Context, dial dialer, protocol string) (*session, fate, error) {
	l, err := dial()
	if err != nil {
		return nil, fate{}, err
	}
	l.toolsChanged = s.nudge
	// With no capabilities, the server can ask for no roots, model or user input.
	client := mcp.NewClient(&mcp.Implementation{Name: "assent", Version: "1"}, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		// A handler makes the SDK subscribe to changes. It is the link that receives them.
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {},
	})
	session := &session{link: l}
	f, err := l.observe(ctx, "initialize", func(ctx context.Context) (err error) {
		session.client, err = client.Connect(ctx, l, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
		return err
	})
	if err != nil {
		return nil, f, withEnding(fmt.Errorf("it did not answer as an MCP server: %w", err), l.end())
	}
	session.ended, session.retire = context.WithCancelCause(context.Background())
	session.close = sync.OnceValue(func() string {
		session.retire(errors.New("it was closed"))
		session.effects.Lock()
		defer session.effects.Unlock()
		// The SDK waits until the server is idle, which a hung one never is.
		closed := make(chan error, 1)
		go func() { closed <- session.client.Close() }()
		ending := l.end()
		select {
		case <-closed:
		case <-time.After(exitTime):
		}
		return ending
	})
	go func() {
		session.retire(fmt.Errorf("the connection has ended: %w", cmp.Or(session.client.Wait(), io.EOF)))
	}()
	return session, f, nil
}

func withEnding(err error, ending string) error {
	return errors.New(strings.TrimSpace(err.Error() + ". " + ending))
}

// busy reports whether the server may be at work on a call, which a restart would break off.
func (s *session) busy() bool {
	abandoned := s.abandoned.Load()
	return s.calls.Load() > 0 || abandoned != nil && time.Since(*abandoned) < lateTime
}

// effect is a call that closing the session waits for.
func (s *session) effect(ctx context.Context, tool string, arguments any) (fate, error) {
	if !s.effects.TryRLock() {
		return fate{}, context.Cause(s.ended)
	}
	defer s.effects.RUnlock()
	f, err := s.call(ctx, tool, arguments)
	if ctx.Err() != nil {
		s.abandoned.Store(new(time.Now()))
	}
	return f, err
}

// read is a call that ends with the session.
func (s *session) read(ctx context.Context, tool string, arguments any) (fate, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ended, cancel)()
	return s.call(ctx, tool, arguments)
}

// call sends one tools/call, at most once.
func (s *session) call(ctx context.Context, tool string, arguments any) (fate, error) {
	s.calls.Add(1)
	defer s.calls.Add(-1)
	return s.link.observe(ctx, "tools/call", func(ctx context.Context) error {
		_, err := s.client.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		return err
	})
}
