package main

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
)

const (
	// Each lane works through its orders with several callers at once.
	lanes, rivals = 4, 3
	// patience is after how long a caller tries again, perhaps at another replica.
	patience = 3 * time.Second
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
	// fate is approve, ignore, or one of deny and cancel, which race with an approval.
	fate string
}

var fates = []string{"approve", "approve", "approve", "approve", "approve", "ignore", "deny", "cancel"}

func (o order) path(step string) string { return "/" + o.name + "/" + step }

// crowd is agents and an approver who call replicas at random, take any failure as no answer, and
// tell a witness all that they hear.
type crowd struct {
	*witness
	seed     uint64
	sink     *sink
	replicas []*server
	browser  *http.Client

	reached         [lanes]uint64 // each lane's order
	calls, finished atomic.Int32
	// unavailable counts the calls that were told to try again.
	unavailable atomic.Int32
}

// newCrowd adds its action to the config, starts the server, and signs in.
func newCrowd(s *server, seed uint64) *crowd {
	c := &crowd{witness: &witness{requests: map[string]*testimony{}}, seed: seed, replicas: []*server{s}}
	c.sink = newSink(s.t, seed, c.dispatched)
	s.edit("connectors:\n", fmt.Sprintf("connectors:\n  sink: {type: http, base_url: %q, timeout: 1s}\n", c.sink.URL))
	s.edit("\nactions:\n", shipping).edit("people:\n", "limits: {open_requests: 100000, prepares_per_minute: 100000}\npeople:\n").start()
	c.browser = &http.Client{
		Jar: s.person(ana).client.Jar, Timeout: patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	s.write("key", s.stranger().open("/checkpoint/key").source)
	c.checkpoint = s.stranger().open("/checkpoint").source
	return c
}

// work goes on with the orders that were left unfinished, and then with new ones, until stop is called.
func (c *crowd) work() (stop func()) {
	var bots []agent
	for _, s := range c.replicas {
		bots = append(bots, s.agent(botKey))
	}
	var load sync.WaitGroup
	ctx, cancel := context.WithCancel(c.replicas[0].t.Context())
	for lane := range uint64(lanes) {
		load.Go(func() {
			for ctx.Err() == nil {
				n := c.reached[lane]*lanes + lane
				o := order{fmt.Sprint("order-", n), fates[rand.New(rand.NewPCG(c.seed, n)).IntN(len(fates))]}
				var callers sync.WaitGroup
				for rival := range rivals {
					callers.Go(func() {
						for ctx.Err() == nil && !c.push(bots, o, rival == 0) {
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
	c.replicas[0].t.Cleanup(stop)
	return stop
}

// goesOn waits until that many more orders have finished.
func (c *crowd) goesOn(when string, more int32) {
	t, target := c.replicas[0].t, c.finished.Load()+more
	t.Helper()
	eventually(t, "orders finish "+when, func() bool { return c.finished.Load() >= target })
}

// push takes an order as far as it can, while others do the same, and reports whether it has ended.
func (c *crowd) push(bots []agent, o order, objector bool) bool {
	r := c.call(bots, "prepare_ship", fmt.Sprintf(`{"order": %q}`, o.name))
	if r.ID == "" {
		return false
	}
	c.prepared(o, r)
	got := c.confirm(bots, r) // too early, unless a rival has voted
	if got.Status == "pending" {
		if o.fate == "ignore" {
			return true
		}
		c.approve(r.ID)
		switch {
		case objector && o.fate == "deny" && c.decide(r.ID, url.Values{"decision": {"deny"}}):
			c.acknowledged(r.ID, "denied")
		case objector && o.fate == "cancel":
			c.acknowledged(r.ID, c.call(bots, "cancel_request", fmt.Sprintf(`{"token": %q}`, r.Token)).Status)
		}
		got = c.confirm(bots, r)
	}
	for i, step := range got.Steps {
		// Only an effect is proof: a call that has not arrived may yet.
		if step.Status == "unknown" && len(c.sink.effects(o.path(step.Name))) > 0 {
			c.update(r.ID, func(t *testimony) { t.settling = true })
			if c.decide(r.ID, url.Values{"decision": {"happened"}, "step": {fmt.Sprint(i + 1)}, "reason": {"The provider has it."}}) {
				c.acknowledged(r.ID, []string{"partial", "succeeded"}[i])
			}
			return false
		}
	}
	return slices.Contains([]string{"running", "succeeded", "unknown", "denied", "cancelled"}, got.Status)
}

func (c *crowd) call(bots []agent, tool, arguments string) reply {
	c.calls.Add(1)
	bot := bots[rand.N(len(bots))]
	ctx, cancel := context.WithTimeout(bot.t.Context(), patience)
	defer cancel()
	r, _ := bot.tryWithin(ctx, tool, arguments)
	if r.Error.Code == "unavailable" {
		c.unavailable.Add(1)
	}
	return r
}

func (c *crowd) confirm(bots []agent, r reply) reply {
	return c.confirmed(r.ID, func() reply { return c.call(bots, "confirm_request", confirmation(r, 0)) })
}

func (c *crowd) anyReplica() string { return c.replicas[rand.N(len(c.replicas))].url }

// get returns a whole page, or "".
func (c *crowd) get(path string) string {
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

func (c *crowd) approve(id string) {
	if digest := digestField.FindStringSubmatch(c.get("/r/" + id)); digest != nil {
		c.update(id, func(t *testimony) { t.voting = true })
		if c.decide(id, url.Values{"decision": {"approve"}, "digest": {digest[1]}}) {
			c.acknowledged(id, "approved")
		}
	}
}

func (c *crowd) decide(id string, form url.Values) (acknowledged bool) {
	c.calls.Add(1)
	resp, err := c.browser.PostForm(c.anyReplica()+"/r/"+id, form)
	if err != nil {
		return false
	}
	resp.Body.Close()
	return resp.Header.Get("Location") == "/r/"+id
}
