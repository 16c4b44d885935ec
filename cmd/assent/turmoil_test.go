//go:build outside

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
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// order is one request, and what its callers have been told about it.
type order struct {
	path string
	// unwanted ones are never approved.
	unwanted bool

	mu       sync.Mutex
	prepared reply
	// again is set if a later prepare made another request, which is right only after a failure.
	again bool
	// voting is set before the first vote is sent, and voted once one is acknowledged.
	voting, voted bool
	outcome       reply
}

// crowd calls replicas at random, and takes any failure as no answer.
type crowd struct {
	t        *testing.T
	replicas []*server
	browser  *http.Client
	finished atomic.Int32
}

// patience is after how long a caller tries another replica.
const patience = 3 * time.Second

func (c *crowd) anyReplica() string { return c.replicas[rand.N(len(c.replicas))].url }

func (c *crowd) call(bots []agent, tool, arguments string) reply {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	r, _ := bots[rand.N(len(bots))].tryWithin(ctx, tool, arguments)
	return r
}

var digestField = regexp.MustCompile(`name="digest" value="(\w+)"`)

func (c *crowd) vote(id string) (acknowledged bool) {
	read := func(resp *http.Response, err error) string {
		if err != nil {
			return ""
		}
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return string(body)
	}
	page := read(c.browser.Get(c.anyReplica() + "/r/" + id))
	if digest := digestField.FindStringSubmatch(page); digest != nil {
		page = read(c.browser.PostForm(c.anyReplica()+"/r/"+id, url.Values{"decision": {"approve"}, "digest": {digest[1]}}))
	}
	return strings.Contains(page, "Approved by")
}

// push takes an order one move further, while others do the same, and reports whether it has ended.
func (c *crowd) push(bots []agent, o *order) bool {
	r := c.call(bots, "prepare_call_shop", post(o.path))
	if r.ID == "" {
		return false
	}
	o.mu.Lock()
	if o.prepared.ID == "" {
		o.prepared = r
	}
	o.again, r = o.again || r.ID != o.prepared.ID, o.prepared
	o.mu.Unlock()

	for _, voting := range []bool{false, !o.unwanted} {
		if voting {
			o.mu.Lock()
			o.voting = true
			o.mu.Unlock()
			acknowledged := c.vote(r.ID)
			o.mu.Lock()
			o.voted = o.voted || acknowledged
			o.mu.Unlock()
		}
		o.mu.Lock()
		voted := o.voted
		o.mu.Unlock()
		got := c.call(bots, "confirm_request", confirmation(r, 0))
		o.mu.Lock()
		switch {
		case got.Error.Code == "not_found", got.Status == "pending" && voted:
			c.t.Errorf("%s lost what was acknowledged: %s", o.path, got.text)
		case got.Status == "succeeded" && !o.voting:
			c.t.Errorf("%s ran with no vote", o.path)
		case got.Status == "succeeded":
			o.outcome = got
		}
		o.mu.Unlock()
		if slices.Contains([]string{"running", "succeeded", "failed", "unknown"}, got.Status) || got.Status == "pending" && o.unwanted {
			return true
		}
	}
	return false
}

func TestThreeReplicasKeepThePromisesThroughAKillAFreezeAndADatabaseRestart(t *testing.T) {
	first, cluster, database := installReplica(t)
	first.edit("    type: http\n", "    type: http\n    timeout: 5s\n").edit("people:\n", "limits: {open_requests: 100000, prepares_per_minute: 100000}\npeople:\n").start()
	killed, frozen := first.replica().start(), first.replica().start()
	c := &crowd{t: t, replicas: []*server{first, killed, frozen}, browser: &http.Client{Jar: first.person(ana).client.Jar, Timeout: patience}}

	// Each lane works through its orders with three callers at once.
	const lanes, rivals = 4, 3
	var orders arrivals[*order]
	var load sync.WaitGroup
	calm, stop := context.WithCancel(t.Context())
	defer load.Wait()
	defer stop()
	for lane := range lanes {
		bots := []agent{first.agent(botKey), killed.agent(botKey), frozen.agent(botKey)}
		load.Go(func() {
			for n := 0; calm.Err() == nil; n++ {
				o := &order{path: fmt.Sprintf("/orders/%d/%d", lane, n), unwanted: n%5 == 4}
				orders.add(o)
				var callers sync.WaitGroup
				for range rivals {
					callers.Go(func() {
						for !c.push(bots, o) && calm.Err() == nil {
							time.Sleep(20 * time.Millisecond)
						}
					})
				}
				callers.Wait()
				c.finished.Add(1)
			}
		})
	}
	goesOn := func(when string, more int32) {
		t.Helper()
		target := c.finished.Load() + more
		eventually(t, "orders finish "+when, func() bool { return c.finished.Load() >= target })
	}

	goesOn("at first", 20)
	inFlight := &order{path: "/slow", voting: true, prepared: first.agent(botKey).prepare("call_shop", post("/slow"))}
	orders.add(inFlight)
	eventually(t, "it is approved", func() bool { return c.vote(inFlight.prepared.ID) })
	killed.agent(botKey).confirmInBackground(inFlight.prepared)
	eventually(t, "a step is in flight", func() bool { return strings.Contains(first.shop.calls.String(), "/slow") })
	killed.kill()
	goesOn("with a replica dead", 20)
	killed.start()
	// The worst moment to freeze is with the head's lock.
	eventually(t, "a replica is frozen with the lock", func() bool {
		const holders = `SELECT count(*) FROM pg_stat_activity, head WHERE backend_xid = head.xmax AND state_change < now() - '200ms'::interval`
		frozen.signal(syscall.SIGSTOP)
		time.Sleep(300 * time.Millisecond)
		if cluster.Exec(database, holders) != "0" {
			return true
		}
		frozen.signal(syscall.SIGCONT)
		time.Sleep(50 * time.Millisecond)
		return false
	})
	sent := first.shop.count()
	eventually(t, "steps run with a replica frozen", func() bool { return first.shop.count() > sent+lanes })
	frozen.signal(syscall.SIGCONT)
	goesOn("after the thaw", 20)
	cluster.Crash()
	cluster.Start()
	goesOn("after the database's restart", 20)
	stop()
	load.Wait()

	calls, ends := first.shop.calls.String(), map[string]int{}
	for i, o := range orders.all() {
		sent := strings.Count(calls, "POST "+o.path+" ")
		if sent > 1 || sent == 1 && !o.voting {
			t.Errorf("%s reached the shop %d times; voted on: %v", o.path, sent, o.voting)
		} else if o.prepared.ID == "" {
			continue
		}
		bot := c.replicas[i%len(c.replicas)].agent(botKey)
		var got reply
		eventually(t, o.path+" comes to rest", func() bool {
			got = bot.call("get_request", fmt.Sprintf(`{"request_id": %q}`, o.prepared.ID))
			return got.Status != "running" && got.Error.Code != "unavailable"
		})
		ends[got.Status]++
		if got.ID == "" || o.again && got.Status != "failed" || o.voted && got.Status == "pending" || got.Status != "unknown" && (got.Status == "succeeded") != (sent == 1) ||
			o.outcome.ID != "" && string(got.Result) != string(o.outcome.Result) {
			t.Errorf("%s was sent %d times, voted %v, and answered %s; now it is %s", o.path, sent, o.voted, o.outcome.text, got.text)
		}
	}
	t.Log(ends)
	frozen.verified()
	equal(t, "the killed replica's step", killed.agent(botKey).confirm(inFlight.prepared).Status, "unknown")
	equal(t, "most orders succeeded", ends["succeeded"] > len(orders.all())/2, true)
}
