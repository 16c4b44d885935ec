package approval_test

import (
	"context"
	"fmt"
	"sync"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

// serverCalls is the outside world for the runs that the server starts, which have no caller to bring an activeCall.
type serverCalls struct {
	actionsWithRules
	byAgent sync.Map
}

func (h *harness) newServerCalls() *serverCalls {
	return &serverCalls{actionsWithRules: actionsWithRules{fakeActions{harness: h}}}
}

// set says what the server's next run of the request meets, and who is told of its steps.
func (o *serverCalls) set(s modelRequest, c activeCall) { o.byAgent.Store(s.agent.Name, c) }

func (o *serverCalls) Lend(ctx context.Context, agent Agent) context.Context {
	if ctx.Value(actionsWithRules{}) != nil {
		return ctx
	}
	c, _ := o.byAgent.Load(agent.Name)
	return context.WithValue(ctx, actionsWithRules{}, c)
}

// service returns a Service with the model's times, on which confirms can stand.
func (o *serverCalls) service(ledger Ledger, people People) *Service {
	return NewService(Config{
		Ledger: ledger, Key: logKey, Actions: o, People: people, Limits: o.limits,
		Expiry:     Expiry{Decide: secondsToDecide * time.Second, Confirm: secondsToConfirm * time.Second},
		AgentByKey: func(_ context.Context, keyID string) (Agent, error) { return modelAgent(keyID), nil },
	})
}

// newRequest prepares the request that a new model stands for.
func (o *serverCalls) newRequest(number int, m model) modelRequest {
	name := fmt.Sprint("bot", number)
	if m.delayed {
		name = delayedAgent + name
	}
	return o.prepareAs(modelAgent(name), m.amount)
}
