package e2e

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

const (
	// Each worker goes through its orders with several callers at once.
	workers, rivals = 4, 3
	// callTimeout is after how long a caller tries again, perhaps at another replica.
	callTimeout = 3 * time.Second
)

const shipping = `
actions:
  ship:
    description: Charge for an order, and ship it.
    input: {type: object, required: [order], properties: {order: {type: string}}}
    summary: "Ship ${{ args.order }}"
    steps:
      - {name: charge, uses: sink.request, with: {method: POST, path: "/${{ args.order }}/charge"}}
      - {name: ship, uses: sink.request, with: {method: POST, path: "/${{ args.order }}/ship"}}
`

// order is something that an agent wants done once. After a failure, that takes another request.
type order struct {
	name string
	// decision is approve, ignore, or one of deny and cancel, which race with an approval.
	decision string
}

var decisions = []string{"approve", "approve", "approve", "approve", "approve", "ignore", "deny", "cancel"}

func (o order) path(step string) string { return "/" + o.name + "/" + step }

// loadGenerator is agents and an approver who call replicas at random, take any failure as no answer, and
// tell an invariantChecker all that they hear.
type loadGenerator struct {
	*invariantChecker
	seed     uint64
	sink     *sink
	replicas []*Server
	browser  *http.Client

	reached         [workers]uint64 // each lane's order
	calls, finished atomic.Int32
	// unavailable counts the calls that were told to try again.
	unavailable atomic.Int32
}

// newLoadGenerator adds its action to the config, starts the server, and signs in.
func newLoadGenerator(s *Server, seed uint64) *loadGenerator {
	c := &loadGenerator{invariantChecker: &invariantChecker{requests: map[string]*requestRecord{}}, seed: seed, replicas: []*Server{s}}
	c.sink = newSink(s.T, seed, c.dispatched)
	s.Edit("connectors:\n", fmt.Sprintf("connectors:\n  sink: {type: http, base_url: %q, timeout: 1s}\n", c.sink.URL))
	s.Edit("\nactions:\n", shipping).Edit("people:\n", "limits: {open_requests: 100000, prepares_per_minute: 100000}\npeople:\n").Start()
	c.browser = &http.Client{
		Jar: s.Person(Ana).Client.Jar, Timeout: callTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	s.Write("key", s.Stranger().Open("/checkpoint/key").Source)
	c.checkpoint = s.Stranger().Open("/checkpoint").Source
	return c
}

// work goes on with the orders that were left unfinished, and then with new ones, until stop is called.
func (c *loadGenerator) work() (stop func()) {
	var bots []Agent
	for _, s := range c.replicas {
		bots = append(bots, s.Agent(BotKey))
	}
	var load sync.WaitGroup
	ctx, cancel := context.WithCancel(c.replicas[0].T.Context())
	for lane := range uint64(workers) {
		load.Go(func() {
			for ctx.Err() == nil {
				n := c.reached[lane]*workers + lane
				o := order{fmt.Sprint("order-", n), decisions[rand.New(rand.NewPCG(c.seed, n)).IntN(len(decisions))]}
				var callers sync.WaitGroup
				for rival := range rivals {
					callers.Go(func() {
						for ctx.Err() == nil && !c.advance(bots, o, rival == 0) {
							time.Sleep(5 * time.Millisecond)
						}
					})
				}
				if callers.Wait(); ctx.Err() == nil {
					c.reached[lane]++
					c.finished.Add(1)
				}
			}
		})
	}
	load.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if checkpoint := c.get("/checkpoint"); checkpoint != "" {
				c.checkpoint = checkpoint
			}
		}
	})
	stop = func() { cancel(); load.Wait() }
	c.replicas[0].T.Cleanup(stop)
	return stop
}

// awaitOrders waits until that many more orders have finished.
func (c *loadGenerator) awaitOrders(when string, more int32) {
	t, target := c.replicas[0].T, c.finished.Load()+more
	t.Helper()
	Eventually(t, "orders finish "+when, func() bool { return c.finished.Load() >= target })
}

// advance takes an order as far as it can, while others do the same, and reports whether it has ended.
func (c *loadGenerator) advance(bots []Agent, o order, objector bool) bool {
	r := c.call(bots, "prepare_ship", fmt.Sprintf(`{"order": %q}`, o.name))
	if r.RequestID == "" {
		return false
	}
	c.prepared(o, r)
	got := c.confirm(bots, r) // too early, unless a rival has voted
	if got.Status == "pending" {
		if o.decision == "ignore" {
			return true
		}
		c.approve(r.RequestID)
		switch {
		case objector && o.decision == "deny" && c.decide(r.RequestID, url.Values{"decision": {"deny"}}):
			c.acknowledged(r.RequestID, "denied")
		case objector && o.decision == "cancel":
			c.acknowledged(r.RequestID, c.call(bots, "cancel_request", fmt.Sprintf(`{"token": %q}`, r.Token)).Status)
		}
		got = c.confirm(bots, r)
	}
	for i, step := range got.Steps {
		// Only an effect is proof: a call that has not arrived may yet.
		if step.Status == "unknown" && len(c.sink.effects(o.path(step.Name))) > 0 {
			c.update(r.RequestID, func(t *requestRecord) { t.settling = true })
			if c.decide(r.RequestID, url.Values{"decision": {"happened"}, "step": {fmt.Sprint(i + 1)}, "reason": {"The provider has it."}}) {
				c.acknowledged(r.RequestID, []string{"partial", "succeeded"}[i])
			}
			return false
		}
	}
	return slices.Contains([]string{"running", "succeeded", "unknown", "denied", "cancelled"}, got.Status)
}

func (c *loadGenerator) call(bots []Agent, tool, arguments string) Reply {
	c.calls.Add(1)
	bot := bots[rand.N(len(bots))]
	ctx, cancel := context.WithTimeout(bot.T.Context(), callTimeout)
	defer cancel()
	r, _ := bot.Try(ctx, tool, arguments)
	if r.Error.Code == "unavailable" {
		c.unavailable.Add(1)
	}
	return r
}

func (c *loadGenerator) confirm(bots []Agent, r Reply) Reply {
	return c.confirmed(r.RequestID, func() Reply { return c.call(bots, "confirm_request", Confirmation(r, 0)) })
}

func (c *loadGenerator) anyReplica() string { return c.replicas[rand.N(len(c.replicas))].URL }

// get returns a whole page, or "".
func (c *loadGenerator) get(path string) string {
	resp, err := c.browser.Get(c.anyReplica() + path)
	if err != nil {
		return ""
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}

var digestField = regexp.MustCompile(`name="digest" value="(\w+)"`)

func (c *loadGenerator) approve(id string) {
	if digest := digestField.FindStringSubmatch(c.get("/r/" + id)); digest != nil {
		c.update(id, func(t *requestRecord) { t.voting = true })
		if c.decide(id, url.Values{"decision": {"approve"}, "digest": {digest[1]}}) {
			c.acknowledged(id, "approved")
		}
	}
}

func (c *loadGenerator) decide(id string, form url.Values) (acknowledged bool) {
	c.calls.Add(1)
	resp, err := c.browser.PostForm(c.anyReplica()+"/r/"+id, form)
	if err != nil {
		return false
	}
	resp.Body.Close()
	return resp.Header.Get("Location") == "/r/"+id
}
