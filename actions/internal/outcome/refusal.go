package outcome

import (
	"math"
	"net/http"
	"slices"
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

// refusals are the statuses that a server gives instead of acting. Every other 4xx can follow an
// effect: 406 when only the reply cannot be rendered, 408 and 499 when a proxy gives up, 409 and 423
// while the same request is still running, and 424 when a part of it failed.
var refusals = []int{
	http.StatusBadRequest,
	http.StatusUnauthorized,
	http.StatusPaymentRequired,
	http.StatusForbidden,
	http.StatusNotFound,
	http.StatusMethodNotAllowed,
	http.StatusProxyAuthRequired,
	http.StatusGone,
	http.StatusLengthRequired,
	http.StatusPreconditionFailed,
	http.StatusRequestEntityTooLarge,
	http.StatusRequestURITooLong,
	http.StatusUnsupportedMediaType,
	http.StatusRequestedRangeNotSatisfiable,
	http.StatusExpectationFailed,
	http.StatusMisdirectedRequest,
	http.StatusUnprocessableEntity,
	http.StatusTooEarly,
	http.StatusUpgradeRequired,
	http.StatusPreconditionRequired,
	http.StatusTooManyRequests,
	http.StatusRequestHeaderFieldsTooLarge,
	http.StatusUnavailableForLegalReasons,
}

// IsRefusal reports whether an HTTP status shows that the request had no effect.
func IsRefusal(status int) bool { return slices.Contains(refusals, status) }
