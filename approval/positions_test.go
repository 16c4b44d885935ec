package approval

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// sourceOf returns the source of some positions, which are highest first.
func sourceOf(positions []int64) positionSource {
	return func(before int64) iter.Seq2[int64, error] {
		return func(yield func(int64, error) bool) {
			start, _ := slices.BinarySearchFunc(positions, before-1, func(a, b int64) int { return int(b - a) })
			for _, position := range positions[start:] {
				if !yield(position, nil) {
					return
				}
			}
		}
	}
}

func TestResultsAreCountedAndPagedBothWaysAtAnySize(t *testing.T) {
	t.Parallel()
	const size, limit = 40_000, 50
	random := rand.New(rand.NewPCG(1, 1))
	var over, exact int
	for range 30 {
		// The items pass a, and b or c. Each source is dense or sparse, and has a gap.
		var a, b, c, want []int64
		chance := func() func(int64) bool {
			density, gap := []float64{1, 0.9, 0.5, 0.0005}[random.IntN(4)], random.Int64N(size)
			return func(position int64) bool {
				return random.Float64() < density && (position < gap || position > gap+5000)
			}
		}
		inA, inB, inC := chance(), chance(), chance()
		for position := int64(size); position >= 0; position-- {
			add := func(to *[]int64, passes bool) bool {
				if passes {
					*to = append(*to, position)
				}
				return passes
			}
			passesA, passesB, passesC := add(&a, inA(position)), add(&b, inB(position)), add(&c, inC(position))
			add(&want, passesA && (passesB || passesC))
		}
		found := finder{sources: []positionSource{sourceOf(a), anyOf(sourceOf(b), sourceOf(c))}}
		if len(want) > maxCount {
			over++
		} else {
			exact++
		}
		// cursors[n] is the cursor of the page that begins with the nth item.
		cursors := append([]int64{Newest}, want...)
		for _, n := range []int{0, 1, limit, limit + 1, random.IntN(len(cursors)), len(want) - limit, len(want)} {
			n = min(max(n, 0), len(want))
			expected := LogResults{Total: min(len(want), maxCount), Over: len(want) > maxCount}
			if n > 0 {
				expected.Newer = cursors[max(n-limit, 0)]
			}
			if n+limit < len(want) {
				expected.Older = cursors[n+limit]
			}
			var got LogResults
			positions, err := got.locate(found, cursors[n], limit)
			same := got.Total == expected.Total && got.Over == expected.Over && got.Newer == expected.Newer && got.Older == expected.Older
			if err != nil || !same || !slices.Equal(positions, want[n:min(n+limit, len(want))]) {
				t.Fatalf("from item %d of %d: got %+v, %v and %v, want %+v", n, len(want), got, positions, err, expected)
			}
		}
		if all, _ := found.newest(math.MaxInt); !slices.Equal(all, want) {
			t.Fatalf("got %d items in all, want %d", len(all), len(want))
		}
	}
	if over == 0 || exact == 0 {
		t.Fatalf("%d counts were over the limit and %d exact, want some of each", over, exact)
	}
}
