package approval

import (
	"cmp"
	"time"
)

// WithDefaults returns the limits that a Service applies: OpenRequests and the rates get their defaults if they are 0.
func (l Limits) WithDefaults() Limits {
	l.OpenRequests = cmp.Or(l.OpenRequests, 1000)
	l.PreparesPerMinute = cmp.Or(l.PreparesPerMinute, 600)
	l.BatchItemsPerMinute = cmp.Or(l.BatchItemsPerMinute, 3*MaxBatch)
	return l
}

// WithDefaults returns the times that a Service applies: each that is 0 gets its default.
func (e Expiry) WithDefaults() Expiry {
	e.Decide = cmp.Or(e.Decide, 24*time.Hour)
	e.Confirm = cmp.Or(e.Confirm, time.Hour)
	return e
}
