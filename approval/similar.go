package approval

import (
	"cmp"
	"slices"
	"time"
)

const (
	// similarWindow is how long after its last change a request counts as recent.
	similarWindow = 24 * time.Hour
	// For each target and weight, the newest similarScan requests are looked at. maxSimilar are named in all.
	similarScan, maxSimilar = 10, 3
)

// weights are how much a near-duplicate matters, most first. Each has its own index, so that no
// number of withdrawn requests can bury one that ran.
var weights = []string{"effect", "open", "denied", "nothing"}

func (s State) weight() string {
	switch {
	case s.CameToNothing():
		return "nothing"
	case s == Denied:
		return "denied"
	case s.Unclaimed():
		return "open"
	}
	return "effect"
}

// similarTo returns recent requests with one of r's targets: the retries that a model has reworded.
// Once r is claimed, it is too late for a warning.
func similarTo(rd Reader, now time.Time, r *Request, visible func(*Request) bool) (similar []*Request, _ error) {
	if !r.State.Unclaimed() {
		return nil, nil
	}
	seen := map[string]bool{r.ID: true, r.Follows: true}
	for _, weight := range weights {
		heavier := len(similar)
		for _, target := range r.Targets {
			scanned := 0
			for other, err := range rd.Requests(byTarget(target, weight), Newest) {
				if err != nil {
					return nil, err
				}
				if recent := other.State == Unknown || now.Sub(other.Changed) < similarWindow; recent && !seen[other.ID] && visible(other) {
					similar, seen[other.ID] = append(similar, other), true
				}
				if scanned++; scanned == similarScan {
					break
				}
			}
		}
		slices.SortFunc(similar[heavier:], func(a, b *Request) int { return cmp.Compare(b.Seq(), a.Seq()) })
		if len(similar) >= maxSimilar {
			return similar[:maxSimilar], nil
		}
	}
	return similar, nil
}
