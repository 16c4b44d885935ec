package outcome

import (
	"errors"
	"math"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent/assent/approval"
)

func TestOnlyA429IsTemporaryAndItsRetryAfterIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for value, want := range map[string]time.Duration{
			"": 0, "7": 7 * time.Second, "1.5": 1500 * time.Millisecond, "-1": 0, "soon": 0, "NaN": 0, "99999999999999999999": math.MaxInt32 * time.Second,
			time.Now().Add(time.Minute).UTC().Format(http.TimeFormat):  time.Minute,
			time.Now().Add(-time.Minute).UTC().Format(http.TimeFormat): 0,
		} {
			header := http.Header{"Retry-After": {value}}
			got, _ := errors.AsType[*approval.Error](Refusal(http.StatusTooManyRequests, header, "No."))
			if got.Code != approval.CodeFailed || !got.Temporary || got.RetryAfter != want {
				t.Errorf("a 429 with Retry-After: %s gave %#v, want a temporary failure after %v", value, got, want)
			}
			if got, _ := errors.AsType[*approval.Error](Refusal(http.StatusForbidden, header, "No.")); got.Temporary {
				t.Errorf("a 403 with Retry-After: %s is temporary", value)
			}
		}
	})
}
