//go:build linux

package main

import (
	"fmt"
	"log"
	"net/http"
	"strings"
	"sync"
	"time"
)

// delayRule continues the last action of baseConfig.
const delayRule = "    rules: [{delay: 24h}]\n"

// benchStanding compares two servers with the same waiting requests. On one of them, each has a standing confirm.
func benchStanding() {
	const requests = 10_000
	without, with := newDeploymentOf(baseConfig+delayRule, "", 1), newDeploymentOf(baseConfig+delayRule, "", 1)
	both := []*deployment{without, with}
	pages := map[*deployment][]string{}
	for _, d := range both {
		d.start()
		defer d.stop()
		pages[d] = make([]string, requests)
		inParallel(requests, func(i int) { pages[d][i] = d.prepareAndLeave(d == with) })
	}
	measure := func(state string) {
		compareIdle(fmt.Sprint(requests, " ", state), without, with)
		for _, d := range both {
			d.stop()
			d.start()
		}
		compareIdle(fmt.Sprint(requests, " ", state, ", after a restart"), without, with)
	}
	measure("pending")
	for _, d := range both {
		inParallel(requests, func(i int) { d.approve(pages[d][i]) })
	}
	measure("in a delay")
	if effects := without.effects.Load() + with.effects.Load(); effects != 0 {
		log.Panicf("%d effects before the delay's end", effects)
	}
}

// prepareAndLeave prepares a request, and confirms it once without waiting.
func (d *deployment) prepareAndLeave(standing bool) (page string) {
	page, token := d.prepare()
	reply := expect(http.StatusOK, d.tool("confirm_request", fmt.Sprintf(`{"token":%q,"wait_seconds":0,"when_approved":%t}`, token, standing)))
	// The comma tells the reply's own field from the one in an offered call.
	if stands := strings.Contains(string(reply), `"when_approved":true,`); stands != standing {
		log.Panicf("%s", reply)
	}
	return page
}

// compareIdle prints what two servers use while nobody calls them.
func compareIdle(state string, without, with *deployment) {
	const settling, quiet = 5 * time.Second, 20 * time.Second
	a, b := without.replicas[0], with.replicas[0]
	time.Sleep(settling)
	cpuA, cpuB := a.cpu(), b.cpu()
	time.Sleep(quiet)
	fmt.Printf("%s, without and with standing confirms: %.0f and %.0f MB, %.0f and %.0f MB of mapped files, %v and %v of CPU in %v\n", state,
		a.megabytes("RssAnon"), b.megabytes("RssAnon"), a.megabytes("RssFile"), b.megabytes("RssFile"), a.cpu()-cpuA, b.cpu()-cpuB, quiet)
}

// inParallel calls do with each number below n, from 32 clients.
func inParallel(n int, do func(int)) {
	const clients = 32
	var wg sync.WaitGroup
	for client := range clients {
		wg.Go(func() {
			for i := client; i < n; i += clients {
				do(i)
			}
		})
	}
	wg.Wait()
}
