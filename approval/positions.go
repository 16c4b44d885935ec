package approval

import (
	"iter"
	"sort"
	"time"

	"github.com/assent/assent/approval/audit"
)

// A positionSource yields the positions below before that pass one test, highest first.
type positionSource func(before int64) iter.Seq2[int64, error]

// withTerm returns the source of the positions that have a term.
func withTerm(rd Reader, t Term) positionSource {
	return func(before int64) iter.Seq2[int64, error] { return rd.Positions(t, before) }
}

// inTimeRange returns the source of the entries from since up to until. A zero time is no bound.
func inTimeRange(rd Reader, since, until time.Time) (positionSource, error) {
	end, err := rd.LogSize()
	var spans [][2]int64
	for start, found := end, true; err == nil && found; end = start {
		start, found, err = first(rd.Positions(clockSetBack, end))
		if err != nil {
			break
		}
		firstAt := func(t time.Time) int64 {
			return start + int64(sort.Search(int(end-start), func(i int) bool {
				entry, readErr := audit.Read(rd, start+int64(i))
				if readErr != nil {
					err = readErr
				}
				return !entry.Time.Before(t)
			}))
		}
		span := [2]int64{start, end}
		if !since.IsZero() {
			span[0] = firstAt(since)
		}
		if !until.IsZero() {
			span[1] = firstAt(until)
		}
		spans = append(spans, span)
	}
	return func(before int64) iter.Seq2[int64, error] {
		return func(yield func(int64, error) bool) {
			for _, span := range spans {
				for index := min(span[1], before) - 1; index >= span[0]; index-- {
					if !yield(index, nil) {
						return
					}
				}
			}
		}
	}, err
}

// intersect returns up to limit positions below before that all the sources have, highest first.
// Each source skips to where the last one got, so the rarest sets the pace.
func intersect(sources []positionSource, before int64, limit int) (positions []int64, _ error) {
	for candidate, agreed, i := before-1, 0, 0; len(positions) < limit; i = (i + 1) % len(sources) {
		position, found, err := first(sources[i](candidate + 1))
		if !found {
			return positions, err
		}
		if position < candidate {
			candidate, agreed = position, 0
		}
		agreed++
		if agreed == len(sources) {
			positions = append(positions, candidate)
			candidate, agreed = candidate-1, 0
		}
	}
	return positions, nil
}
