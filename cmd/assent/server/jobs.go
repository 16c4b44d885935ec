package server

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/cmd/assent/internal/config"
)

// startJobs does the work that no caller prompts, until ctx ends.
func startJobs(ctx context.Context, c *config.Config, service *approval.Service) *sync.WaitGroup {
	var jobs sync.WaitGroup
	jobs.Go(func() { repeat(ctx, time.Second, c.Logger, "cannot reconcile", service.Reconcile) })
	if c.Retain != 0 {
		erase := func(ctx context.Context) error { return service.EraseOlderThan(ctx, c.Retain) }
		jobs.Go(func() { repeat(ctx, time.Minute, c.Logger, "cannot erase what is past retain", erase) })
	}
	return &jobs
}

// repeat runs a job now and at every interval. It logs a failure at most once a minute, so that a store
// which is away does not fill the log.
func repeat(ctx context.Context, interval time.Duration, logger *slog.Logger, failure string, job func(context.Context) error) {
	var logged time.Time
	tick := time.Tick(interval)
	for ctx.Err() == nil {
		if err := job(ctx); err != nil && ctx.Err() == nil && time.Since(logged) >= time.Minute {
			logger.Error(failure, "error", err)
			logged = time.Now()
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}

// connectTimeout is how long the start waits for MCP servers. One that is slower joins when it is ready.
const connectTimeout = 5 * time.Second

// watchConnectors follows the MCP servers until stop is called. It logs each of the config's remarks when
// it comes to hold, and again when it no longer does.
func watchConnectors(ctx context.Context, c *config.Config) (stop func()) {
	var logged []string
	return c.Catalog.Watch(ctx, connectTimeout, func() {
		remarks := c.Remarks()
		for _, remark := range logged {
			if topic, _, _ := strings.Cut(remark, ":"); !strings.Contains(strings.Join(remarks, "\n"), topic) {
				c.Logger.Info("this no longer holds", "remark", topic)
			}
		}
		for _, remark := range remarks {
			if !slices.Contains(logged, remark) {
				c.Logger.Warn(remark)
			}
		}
		logged = remarks
	})
}
