package approval

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestATaskThatWaitsForItsLaneIsNotQueuedAgain(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var q delayQueue
		for i := range laneWidth {
			q.add(taskKey{"lane", fmt.Sprint(i)}, 0, func() { time.Sleep(time.Minute) })
		}
		var runs atomic.Int64
		for range 100 {
			time.Sleep(time.Millisecond)
			q.add(taskKey{"lane", "repeated"}, 0, func() { runs.Add(1) })
		}
		time.Sleep(2 * time.Minute)
		if runs.Load() != 1 {
			t.Errorf("it ran %d times, want once", runs.Load())
		}
	})
}
