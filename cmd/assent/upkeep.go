package main

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assent/assent/approval"
)

// startUpkeep does the work that no caller prompts, until ctx ends.
func startUpkeep(ctx context.Context, service *approval.Service, retain time.Duration, logger *slog.Logger) *sync.WaitGroup {
	var upkeep sync.WaitGroup
	upkeep.Go(func() { manageMemory(ctx) })
	upkeep.Go(func() { keepUp(ctx, time.Second, logger, "cannot reconcile", service.Reconcile) })
	if retain != 0 {
		upkeep.Go(func() {
			keepUp(ctx, time.Minute, logger, "cannot erase what is past retain", func(ctx context.Context) error { return service.Retain(ctx, retain) })
		})
	}
	return &upkeep
}

// startPatience is how long the start waits for MCP servers. One that is slower joins when it is ready.
const startPatience = 5 * time.Second

// watch follows the MCP servers, and logs each remark when it comes to hold and when it no longer does.
func (c *config) watch(ctx context.Context, p parts, logger *slog.Logger) (stop func()) {
	var said []string
	return p.catalog.Watch(ctx, startPatience, func() {
		now := c.remarks(p)
		for _, remark := range said {
			if topic, _, _ := strings.Cut(remark, ":"); !strings.Contains(strings.Join(now, "\n"), topic) {
				logger.Info("this no longer holds", "remark", topic)
			}
		}
		for _, remark := range now {
			if !slices.Contains(said, remark) {
				logger.Warn(remark)
			}
		}
		said = now
	})
}

// keepUp does a chore now and at every interval.
func keepUp(ctx context.Context, interval time.Duration, logger *slog.Logger, failure string, chore func(context.Context) error) {
	var said time.Time // a store that is away must not fill the log
	for tick := time.Tick(interval); ctx.Err() == nil; {
		if err := chore(ctx); err != nil && ctx.Err() == nil && time.Since(said) >= time.Minute {
			logger.Error(failure, "error", err)
			said = time.Now()
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}
