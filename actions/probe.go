package actions

import (
	"context"
	"net"
	"time"

	"github.com/assent/assent/approval"
)

var _ approval.Prober = (*Catalog)(nil)

const probeTimeout = 10 * time.Second

// Probe connects to the Address of each connector that the steps use, and hangs up. It implements approval.Prober.
func (c *Catalog) Probe(ctx context.Context, steps []approval.PlanStep) error {
	dialer := net.Dialer{Timeout: probeTimeout}
	for _, name := range connectorsOf(steps) {
		connector := c.connectors[name] // the map does not change after NewCatalog
		if connector == nil || connector.Address == "" {
			continue
		}
		conn, err := dialer.DialContext(ctx, "tcp", connector.Address)
		if err != nil {
			err = approval.Errorf(approval.CodeUnavailable, "The connector %s cannot be reached: %v.", name, err)
			return connector.recordRead(ctx, connector.RedactError(err))
		}
		_ = conn.Close() // nothing was written
	}
	return nil
}
