package approval

import (
	"iter"
	"slices"
	"sort"
)

// A positionSource yields the positions below before that pass one test, highest first.
type positionSource func(before int64) iter.Seq2[int64, error]

// A seeker returns the highest position below before that passes its test, or noPosition.
type seeker func(before int64) (int64, error)

const (
	noPosition int64 = -1
	// maxReadAhead is the most positions that a seeker reads from its source at once.
	maxReadAhead = 2048
	// longSkip is the distance in the log from which starting a new read costs less than reading on.
	longSkip = 1000
)

// withTerm returns the source of the positions that have a term.
func withTerm(rd Reader, t Term) positionSource {
	return func(before int64) iter.Seq2[int64, error] { return rd.Positions(t, before) }
}

// among returns the seeker of some positions, which are highest first.
func among(positions []int64) seeker {
	return func(before int64) (int64, error) {
		i := sort.Search(len(positions), func(i int) bool { return positions[i] < before })
		if i == len(positions) {
			return noPosition, nil
		}
		return positions[i], nil
	}
}

// anyOf returns the source of the positions that at least one of the sources has.
func anyOf(sources ...positionSource) positionSource {
	seekers := seekersIn(sources, maxReadAhead)
	return func(before int64) iter.Seq2[int64, error] {
		return func(yield func(int64, error) bool) {
			for {
				highest := noPosition
				for _, seek := range seekers {
					position, err := seek(before)
					if err != nil {
						yield(0, err)
						return
					}
					highest = max(highest, position)
				}
				if highest == noPosition || !yield(highest, nil) {
					return
				}
				before = highest
			}
		}
	}
}

// allOf returns the seeker of the positions that all the sources have. Each source skips to where the last one
// got, so the rarest sets the pace. wanted is about how many positions the caller will ask for.
func allOf(sources []positionSource, wanted int) seeker {
	seekers := seekersIn(sources, min(wanted, maxReadAhead))
	return func(before int64) (int64, error) {
		candidate := before - 1
		for agreed, i := 0, 0; agreed < len(seekers); i = (i + 1) % len(seekers) {
			position, err := seekers[i](candidate + 1)
			if err != nil || position == noPosition {
				return noPosition, err
			}
			if position < candidate {
				candidate, agreed = position, 0
			}
			agreed++
		}
		return candidate, nil
	}
}

// intersect returns up to limit positions below before that all the sources have, highest first.
func intersect(sources []positionSource, before int64, limit int) ([]int64, error) {
	return allOf(sources, limit).within(span{0, before}, limit)
}

// within returns up to limit of the positions in a span, highest first.
func (seek seeker) within(s span, limit int) (positions []int64, _ error) {
	for before := s.end; before > s.start && len(positions) < limit; {
		position, err := seek(before)
		if err != nil || position < s.start {
			return positions, err
		}
		positions = append(positions, position)
		before = position
	}
	return positions, nil
}

// page returns up to limit positions from the cursor on, and the cursor of the following page or 0.
func (seek seeker) page(cursor int64, limit int) (positions []int64, next int64, err error) {
	positions, err = seek.within(span{0, cursor}, limit+1)
	if len(positions) > limit {
		return positions[:limit], positions[limit-1], err
	}
	return positions, 0, err
}

// lowest returns the lowest positions in a span, up to limit and lowest first. Stores only read downwards,
// so it reads ever larger parts of the span, from its start.
func (seek seeker) lowest(s span, limit int) (positions []int64, _ error) {
	for width := limit; s.start < s.end && len(positions) < limit; width *= 2 {
		part := span{s.start, min(s.start+int64(width), s.end)}
		found, err := seek.within(part, width)
		if err != nil {
			return nil, err
		}
		slices.Reverse(found)
		positions = append(positions, found...)
		s.start = part.end
	}
	return positions[:min(len(positions), limit)], nil
}

func seekersIn(sources []positionSource, maxBatch int) (seekers []seeker) {
	for _, source := range sources {
		seekers = append(seekers, (&readAhead{source: source, maxBatch: maxBatch}).seek)
	}
	return seekers
}

// readAhead reads a source in batches, since each new read costs a search of an index or a query.
type readAhead struct {
	source          positionSource
	batch, maxBatch int
	// ahead has all of the source's positions in the span known, highest first.
	ahead []int64
	known span
}

// seek is a seeker.
func (r *readAhead) seek(before int64) (int64, error) {
	if before > r.known.end || before <= r.known.start && r.known.start > 0 {
		if err := r.read(before); err != nil {
			return noPosition, err
		}
	}
	r.known.end = before
	for len(r.ahead) > 0 && r.ahead[0] >= before {
		r.ahead = r.ahead[1:]
	}
	if len(r.ahead) == 0 {
		return noPosition, nil
	}
	return r.ahead[0], nil
}

// read reads the batch below before. Batches grow for as long as each begins near the end of the last one.
func (r *readAhead) read(before int64) error {
	const growth = 16
	if before <= r.known.start && r.known.start-before < longSkip {
		r.batch = min(growth*r.batch, r.maxBatch)
	} else {
		r.batch = 1
	}
	r.ahead, r.known = make([]int64, 0, r.batch), span{0, before}
	for position, err := range r.source(before) {
		if err != nil {
			return err
		}
		r.ahead = append(r.ahead, position)
		if len(r.ahead) == r.batch {
			r.known.start = position
			break
		}
	}
	return nil
}
