package tools

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/approval"
)

const progressEvery = 3 * time.Second

// reportProgress tells a caller that asked for it what its confirm waits for, now and then regularly.
// Nothing is sent once stop has returned.
func (d *desk) reportProgress(ctx context.Context, call *mcp.CallToolRequest, token string) (stop func()) {
	progressToken := call.Params.GetProgressToken()
	if progressToken == nil {
		return func() {}
	}
	sent := 0.0
	report := func() error {
		s, err := d.Service.GetByToken(ctx, d.agent, token)
		if err == nil && s.State.Open() {
			sent++
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: progressToken, Progress: sent, Message: d.awaited(s.Request)})
		}
		return err
	}
	_ = report() // the confirm meets the same error, and its reply tells of it

	var reporter sync.WaitGroup
	stopped := make(chan struct{})
	reporter.Go(func() {
		for tick := time.Tick(progressEvery); ; {
			select {
			case <-tick:
				_ = d.attempt(report)
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		reporter.Wait()
	}
}

// awaited says what an open request waits for, in words for the user.
func (d *desk) awaited(r *approval.Request) string {
	switch {
	case r.State == approval.Pending:
		return "Waiting for a person to approve it at " + d.pageOf(r)
	case r.State == approval.Approved:
		return "Approved. Checking that nothing has changed since."
	case len(r.Steps) > 1:
		return fmt.Sprintf("Approved. Waiting for step %d of %d to finish.", r.Finished()+1, len(r.Steps))
	default:
		return "Approved. Waiting for it to finish."
	}
}
