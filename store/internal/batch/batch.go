// Package batch gives a store one writer. It commits whatever queued up during the last commit, so
// that a lone update waits for no timer and a crowd shares one sync.
package batch

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/assent/assent/approval"
)

// maxSize bounds how many updates share a commit, and with it that commit's memory and time.
const maxSize = 256

// Queue leads to the writer.
type Queue struct {
	updates chan *update // unbuffered, so that an update that was taken is sure to be answered
	closing chan struct{}
	writer  sync.WaitGroup
}

type update struct {
	fn   func(approval.Reader) (approval.Change, error)
	err  error
	done chan struct{}
}

// Batch is the updates of one transaction.
type Batch []*update

// Start calls write for one batch after another. It begins a transaction, calls Run, and commits.
func Start(write func(Batch) error) *Queue {
	q := &Queue{updates: make(chan *update), closing: make(chan struct{})}
	q.writer.Go(func() {
		for {
			select {
			case <-q.closing:
				return
			case first := <-q.updates:
				b := q.gather(first)
				b.answer(write(b))
			}
		}
	})
	return q
}

// Close waits for the commit in progress. Call it once.
func (q *Queue) Close() {
	close(q.closing)
	q.writer.Wait()
}

// Update is approval.Store's. Once fn is queued, it waits for the outcome whatever ctx does.
func (q *Queue) Update(ctx context.Context, fn func(approval.Reader) (approval.Change, error)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	u := &update{fn: fn, done: make(chan struct{})}
	select {
	case q.updates <- u:
		<-u.done
		return u.err
	case <-ctx.Done():
		return ctx.Err()
	case <-q.closing:
		return errors.New("the store is closed")
	}
}

func (q *Queue) gather(first *update) Batch {
	b := Batch{first}
	for len(b) < maxSize {
		select {
		case u := <-q.updates:
			b = append(b, u)
		default:
			return b
		}
	}
	return b
}

// Run applies each update's change before the next one reads, and reports whether there is anything
// to commit. After an error the transaction must be rolled back.
func (b Batch) Run(rd approval.Reader, apply func(approval.Change) error) (dirty bool, _ error) {
	for _, u := range b {
		var change approval.Change
		if change, u.err = u.run(rd); u.err != nil || change.Empty() {
			continue
		}
		if err := apply(change); err != nil {
			return false, err
		}
		dirty = true
	}
	return dirty, nil
}

func (b Batch) answer(err error) {
	for _, u := range b {
		// Even a refusal is void if the commit fails, since it may rest on the batch's own writes.
		if err != nil {
			u.err = err
		}
		close(u.done)
	}
}

// run keeps one caller's panic from taking down the writer, and the steps in flight with it.
func (u *update) run(rd approval.Reader) (_ approval.Change, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic in update: %v\n%s", p, debug.Stack())
		}
	}()
	return u.fn(rd)
}
