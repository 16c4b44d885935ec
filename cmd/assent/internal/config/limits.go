package config

import (
	"math"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/cmd/assent/internal/yamlstrict"
)

// notSet stands for waiting_confirms until its default, which depends on the agents, is known.
const notSet = math.MinInt

// defaultLimits returns the values that the file's own are decoded over.
func defaultLimits() approval.Limits {
	return approval.Limits{WaitingConfirms: notSet}.WithDefaults()
}

// checkLimits checks limits and retain, and fills in the default of waiting_confirms.
func (f *File) checkLimits() {
	if f.Limits.WaitingConfirms == notSet {
		f.Limits.WaitingConfirms = f.DescriptorsPerAgent()
	}
	for key, limit := range map[string]int{
		"open_requests": f.Limits.OpenRequests, "prepares_per_minute": f.Limits.PreparesPerMinute, "waiting_confirms": f.Limits.WaitingConfirms,
		"batch_items_per_minute": f.Limits.BatchItemsPerMinute,
	} {
		if limit < 1 {
			f.doc.Mistakef(yamlstrict.Path{"limits", key}, "must be at least 1")
		}
	}
	if f.Retain != 0 && f.Retain < approval.MinRetention {
		f.doc.Mistakef(yamlstrict.Path{"retain"}, "must be at least 1h, for which a finished request answers repeated prepares; for months, write days, as in 90d")
	}
}

// The process's file descriptors are shared out in quarters: one for waiting confirms, one for agents'
// other calls, one for idle connections and people, and one for steps and the store.

// DescriptorsPerAgent returns each agent's equal share of a quarter of the file descriptors.
func (f *File) DescriptorsPerAgent() int {
	// The least lets an agent work beside very many others. The most is about 700 MB of waiting confirms.
	const least, most = 16, 10_000
	return min(max(descriptorLimit()/4/max(len(f.Agents), 1), least), most)
}

// MaxIdleConnections returns how many connections may be open before none is kept for a later call.
func MaxIdleConnections() int { return descriptorLimit() / 4 }

// MaxConnections returns how many connections the server may have open.
func MaxConnections() int { return descriptorLimit() / 4 * 3 }
