package approval

import (
	"sync"
	"time"
)

// laneWidth is how many tasks of one lane run at once.
const laneWidth = 16

// delayQueue runs tasks after a pause. Each task belongs to a lane, and a slow lane holds up no other.
// A task that waits costs a timer, and no goroutine. The zero value is ready to use.
type delayQueue struct {
	mu      sync.Mutex
	waiting map[taskKey]*waitingTask
	lanes   map[string]*lane
}

// taskKey names a task within its lane.
type taskKey struct{ lane, name string }

type waitingTask struct {
	key   taskKey
	run   func()
	due   time.Time
	timer *time.Timer
}

// lane has the tasks that are due, oldest first, and counts the goroutines that run them.
type lane struct {
	due     []*waitingTask
	workers int
}

// add runs the task after the pause. If a task with that key has yet to begin, only the earlier one runs.
func (q *delayQueue) add(key taskKey, pause time.Duration, task func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == nil {
		q.waiting, q.lanes = map[taskKey]*waitingTask{}, map[string]*lane{}
	}
	w := &waitingTask{key: key, run: task, due: time.Now().Add(pause)}
	if other := q.waiting[key]; other != nil && (!other.due.After(w.due) || !other.timer.Stop()) {
		return
	}
	w.timer = time.AfterFunc(pause, func() {
		if l := q.enqueue(w); l != nil {
			q.work(l)
		}
	})
	q.waiting[key] = w
}

// enqueue moves a task that is due to its lane. It returns the lane if the caller is to be one of its workers.
func (q *delayQueue) enqueue(w *waitingTask) *lane {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[w.key.lane]
	if l == nil {
		l = &lane{}
		q.lanes[w.key.lane] = l
	}
	l.due = append(l.due, w)
	if l.workers == laneWidth {
		return nil
	}
	l.workers++
	return l
}

// work runs a lane's tasks until none is left.
func (q *delayQueue) work(l *lane) {
	for task := q.next(l); task != nil; task = q.next(l) {
		task()
	}
}

// next takes the lane's oldest task. If there is none, the caller is no longer a worker.
func (q *delayQueue) next(l *lane) func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(l.due) == 0 {
		l.due = nil
		l.workers--
		return nil
	}
	w := l.due[0]
	l.due = l.due[1:]
	delete(q.waiting, w.key)
	return w.run
}
