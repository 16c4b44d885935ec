package auth

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// throttle gives each key a burst of tries, and then one more every so often.
type throttle struct {
	burst int
	every time.Duration

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	pruned  time.Time
}

func newThrottle(burst int, every time.Duration) *throttle {
	return &throttle{burst: burst, every: every, buckets: map[string]*rate.Limiter{}}
}

// allow reports whether key has a try left, and spends it. It is spent before the check, so that parallel
// guesses gain nothing.
func (t *throttle) allow(key string, now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.pruned) > t.every {
		maps.DeleteFunc(t.buckets, func(_ string, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(t.burst) })
		t.pruned = now
	}
	if t.buckets[key] == nil {
		t.buckets[key] = rate.NewLimiter(rate.Every(t.every), t.burst)
	}
	return t.buckets[key].AllowN(now, 1)
}

func (t *throttle) reset(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.buckets, key)
}
