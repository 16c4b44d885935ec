package server

import (
	"context"
	"sync"
	"time"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/cmd/assent/internal/config"
)

// recountInterval is how often votes are recounted for people whose groups have passed forget_after.
const recountInterval = time.Minute

// startRecounting takes out the votes that no longer count under this config. With a sign-in provider it goes on
// doing so, at intervals and whenever groupsChanged receives, until stop is called. A failure is only logged,
// since a claim counts the votes by itself.
func startRecounting(ctx context.Context, c *config.Config, service *approval.Service, groupsChanged <-chan struct{}) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	recount := func() {
		if err := service.RecountVotes(ctx); err != nil && ctx.Err() == nil {
			c.Logger.Error("cannot recount votes", "error", err)
		}
	}
	recount()
	if c.SignIn.Provider == nil {
		return cancel
	}
	var job sync.WaitGroup
	job.Go(func() {
		for tick := time.Tick(recountInterval); ; {
			select {
			case <-tick:
			case <-groupsChanged:
			case <-ctx.Done():
				return
			}
			recount()
		}
	})
	return func() {
		cancel()
		job.Wait()
	}
}

// signalGroupChange sends on changed, unless a signal is waiting, if the event may have cost somebody a group.
func signalGroupChange(e approval.Event, changed chan<- struct{}) {
	if e.Type != approval.EventGroupsChanged && e.Type != approval.EventUnlinked {
		return
	}
	select {
	case changed <- struct{}{}:
	default:
	}
}
