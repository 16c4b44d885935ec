package approval

import (
	"testing"
	"time"
)

func TestAServiceGivesZeroLimitsAndExpiryTheirDefaults(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		limits, wantLimits Limits
		expiry, wantExpiry Expiry
	}{
		{
			wantLimits: Limits{OpenRequests: 1000, PreparesPerMinute: 600, BatchItemsPerMinute: 3000},
			wantExpiry: Expiry{Decide: 24 * time.Hour, Confirm: time.Hour},
		},
		{
			limits:     Limits{OpenRequests: 1, BytesPerDay: 2, WaitingConfirms: 3},
			wantLimits: Limits{OpenRequests: 1, PreparesPerMinute: 600, BatchItemsPerMinute: 3000, BytesPerDay: 2, WaitingConfirms: 3},
			expiry:     Expiry{Confirm: time.Minute},
			wantExpiry: Expiry{Decide: 24 * time.Hour, Confirm: time.Minute},
		},
	} {
		s := NewService(Config{Limits: c.limits, Expiry: c.expiry})
		s.Shutdown()
		if s.limits != c.wantLimits || s.expiry != c.wantExpiry {
			t.Errorf("got %+v and %+v, want %+v and %+v", s.limits, s.expiry, c.wantLimits, c.wantExpiry)
		}
	}
}
