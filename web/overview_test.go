package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestTheOverviewNeverUnderstatesTheTimeToADecision(t *testing.T) {
	s, start := InstallTeam(t), time.Now().Add(-48*time.Hour)
	now := start
	s.AtTime(func() time.Time { return now }, func(o OfflineService) {
		for i, minutes := range []float64{0.5, 10, 59, 60, 69.5, 80, 90, 100, 119, 600} {
			now = start
			r, err := o.Prepare(t.Context(), o.Agent("support-bot"), "refund", []byte(RefundOf(fmt.Sprint(i), "1.00")))
			Check(t, err)
			now = start.Add(time.Duration(minutes * float64(time.Minute)))
			Check(t, o.Deny(t.Context(), o.Session(Lee), r.ID, "", ""))
		}
		// It has the two approvals from finance, and expires without the one from legal.
		r, err := o.Prepare(t.Context(), o.Agent("support-bot"), "refund", []byte(RefundOf("half", "3000.00")))
		Check(t, err)
		Check(t, o.Approve(t.Context(), o.Session(Lee), r.ID, r.Digest, ""))
		Check(t, o.Approve(t.Context(), o.Session(Kim), r.ID, r.Digest, ""))
	})
	s.Start().Person(Raj).Open("/log/overview").Is(http.StatusOK,
		"11 in all", "Half came within 1 h 10 min, and nine in ten within 1 h 59 min.", "20% 2 of 10", "50% 5 of 10", "100% 10 of 10")
}
