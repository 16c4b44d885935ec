package approval

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/assent/assent/approval/audit"
)

// span is the log's indexes from start up to, but not including, end.
type span struct{ start, end int64 }

// inTimeRange returns the source of the entries from since up to until. A zero time is no bound.
func inTimeRange(rd Reader, since, until time.Time) (positionSource, error) {
	finder := timeFinder{rd: rd}
	spans := finder.orderedSpans(since, until)
	for i, s := range spans {
		if !since.IsZero() {
			spans[i].start = finder.firstAt(s, since)
		}
		if !until.IsZero() {
			spans[i].end = finder.firstAt(s, until)
		}
	}
	return func(before int64) iter.Seq2[int64, error] {
		return func(yield func(int64, error) bool) {
			for _, s := range spans {
				for index := min(s.end, before) - 1; index >= s.start; index-- {
					if !yield(index, nil) {
						return
					}
				}
			}
		}
	}, finder.err
}

// timeFinder finds times in the log, whatever the clock did. It keeps its first error.
type timeFinder struct {
	rd  Reader
	err error
}

// orderedSpans cuts the log into spans, newest first, in each of which the bounds can be found by binary search.
func (f *timeFinder) orderedSpans(bounds ...time.Time) []span {
	size, err := f.rd.LogSize()
	f.err = cmp.Or(f.err, err)
	cuts := f.positions(clockSetBack, span{0, size})
	for _, s := range f.cutAt(cuts, size) {
		for _, bound := range bounds {
			// A step back within a minute matters only to a bound inside that minute.
			if minute := bound.Truncate(time.Minute); !minute.Equal(bound) {
				inMinute := span{f.firstAt(s, minute), f.firstAt(s, minute.Add(time.Minute))}
				cuts = append(cuts, f.positions(clockSetBackInMinute, inMinute)...)
			}
		}
	}
	return f.cutAt(cuts, size)
}

// cutAt returns the spans into which the positions cut a log of that size, newest first.
// It prefetches each span's first and last entry, which firstAt reads.
func (f *timeFinder) cutAt(positions []int64, size int64) (spans []span) {
	starts := append([]int64{0}, positions...)
	slices.Sort(starts)
	var firstAndLast []int64
	end := size
	for _, start := range slices.Backward(starts) {
		spans = append(spans, span{start, end})
		firstAndLast = append(firstAndLast, start, end-1)
		end = start
	}
	prefetch(f.rd, Hint{Leaves: firstAndLast})
	return spans
}

// positions returns the positions in a span that have a term.
func (f *timeFinder) positions(t Term, s span) []int64 {
	positions, err := allOf([]positionSource{withTerm(f.rd, t)}, maxReadAhead).within(s, math.MaxInt)
	f.err = cmp.Or(f.err, err)
	return positions
}

// firstAt returns the index of a span's first entry that is not before t, or else the span's end.
func (f *timeFinder) firstAt(s span, t time.Time) int64 {
	isBefore := func(index int64) bool {
		entry, err := audit.Read(f.rd, index)
		f.err = cmp.Or(f.err, err)
		return entry.Time.Before(t)
	}
	// Most spans lie wholly on one side of t, and each read may be a round trip.
	if s.start == s.end || isBefore(s.end-1) {
		return s.end
	}
	if !isBefore(s.start) {
		return s.start
	}
	return s.start + int64(sort.Search(int(s.end-s.start), func(i int) bool { return !isBefore(s.start + int64(i)) }))
}
