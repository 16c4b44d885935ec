package outcome

import (
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/assent/assent/approval"
)

// Refusal returns CodeFailed for an HTTP reply that shows that nothing happened. A 429 is
// Temporary, with the pause that its Retry-After asks for.
func Refusal(status int, header http.Header, format string, args ...any) error {
	err := approval.Errorf(approval.CodeFailed, format, args...)
	if status == http.StatusTooManyRequests {
		err.Temporary, err.RetryAfter = true, retryAfter(header)
	}
	return err
}

// retryAfter reads a number of seconds or a date. It returns 0 if there is neither.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), math.MaxInt32*time.Second)
	}
	return 0
}
