package approval

import (
	"context"
	"time"
)

// MinRetention is the shortest retention period. A request must be kept for as long as a repeated prepare returns it.
const MinRetention = repeatWindow

// Retain calls EraseOlderThan.
//
// Deprecated: Use [Service.EraseOlderThan], whose name says that it erases.
func (s *Service) Retain(ctx context.Context, period time.Duration) error {
	return s.EraseOlderThan(ctx, period)
}

// EraseOlderThan erases the content of the items that finished longer ago than the period.
// If there are none, it only reads.
func (s *Service) EraseOlderThan(ctx context.Context, period time.Duration) error {
	cutoff := s.ledger.Now().Add(-period).Truncate(time.Minute)
	defer s.forgetErasedProblems(ctx)
	s.forgetProblems(func(h ConnectorHealth) bool { return h.Called.Before(cutoff) })
	for cursor := Newest; cursor != 0; {
		var due []LogItem
		var next int64
		err := s.ledger.Store.View(ctx, func(rd Reader) (err error) {
			due, next, err = pastRetention(rd, cutoff, cursor)
			return err
		})
		if err == nil && due != nil {
			err = s.write(ctx, func(tx *Tx) (err error) {
				due, next, err = pastRetention(tx, cutoff, cursor)
				if err != nil {
					return err
				}
				return tx.erase(due, Server, Detail{Reason: "It was older than the period of retention."})
			})
		}
		if err != nil {
			return err
		}
		cursor = next
	}
	return nil
}

// pastRetention reads one batch of erasable items. It returns the items that last changed before the cutoff, and
// the next batch's cursor.
func pastRetention(rd Reader, cutoff time.Time, cursor int64) (due []LogItem, next int64, _ error) {
	old, err := inTimeRange(rd, time.Time{}, cutoff)
	if err != nil {
		return nil, 0, err
	}
	positions, err := intersect([]positionSource{old, withTerm(rd, erasableItems)}, cursor, sweepBatch)
	for _, next = range positions {
		item, err := readItem(rd, next)
		if err != nil {
			return nil, 0, err
		}
		if r := item.Request; r == nil || r.Erasable() && r.Changed.Before(cutoff) {
			due = append(due, item)
		}
	}
	return due, next, err
}
