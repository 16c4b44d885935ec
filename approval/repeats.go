package approval

import (
	"cmp"
	"slices"
	"time"
)

// repeatWindow is how long a success or a denial answers for the same arguments.
const repeatWindow = time.Hour

// precedent is what an earlier request with the same arguments means for a new one.
type precedent struct {
	Snapshot
	// answers is set if the earlier request is the answer, and no new one is made.
	answers bool
	// unfinished is set if a new request continues the earlier one.
	unfinished *Progress
}

func (p precedent) inherited() int {
	if p.unfinished == nil {
		return 0
	}
	return p.Finished()
}

func findPrecedent(rd Reader, now time.Time, fingerprint, repeatOf string) (precedent, error) {
	// repeat_of disregards that request and older ones, but not a repeat that it has already had.
	disregard := int64(-1)
	if repeatOf != "" {
		original, err := find(rd, byID(repeatOf))
		if err != nil {
			return precedent{}, err
		}
		if original == nil || original.Fingerprint != fingerprint {
			return precedent{}, Errorf(CodeInvalidInput, "repeat_of is not the request_id of a request of yours with this action and these very arguments.").
				Then("Leave out repeat_of to ask for something new, or give that request's arguments unchanged.")
		}
		disregard = original.Seq()
	}
	for r, err := range rd.Requests(byFingerprint(fingerprint), Newest) {
		if err != nil {
			return precedent{}, err
		}
		unresolved := r.State.Open() || r.State == Unknown
		switch {
		case !unresolved && r.Seq() <= disregard:
			return precedent{}, nil
		case r.State == Partial:
			snapshot, err := snapshotOf(rd, r)
			if err != nil {
				return precedent{}, err
			}
			plan, err := readPlan(rd, r)
			return precedent{Snapshot: snapshot, unfinished: &Progress{plan.Plan, snapshot.Results[:r.Finished()]}}, err
		case unresolved || now.Sub(r.Changed) < repeatWindow:
			snapshot, err := snapshotOf(rd, r)
			snapshot.Replayed = true
			return precedent{Snapshot: snapshot, answers: true}, err
		case r.State == Succeeded:
			return precedent{}, nil
		}
		// An old denial: a partial run may lie behind it.
	}
	return precedent{}, nil
}

// twinsBefore returns the last request before r with the same arguments that ran, and the last one
// since then that was denied. Either may be nil.
func twinsBefore(rd Reader, r *Request) (ran, denied *Request, _ error) {
	for earlier, err := range rd.Requests(byFingerprint(r.Fingerprint), r.Seq()) {
		if err != nil || earlier.State != Denied {
			return earlier, denied, err
		}
		denied = cmp.Or(denied, earlier)
	}
	return nil, denied, nil
}

const (
	// similarWindow is how long after its last change a request counts as recent.
	similarWindow = 24 * time.Hour
	// Of each target's newest requests, similarScan are looked at, and maxSimilar are named in all.
	similarScan, maxSimilar = 10, 3
)

// similarTo returns recent requests with one of r's targets: the retries that a model has reworded.
// Those that had or may have an effect come first. Once r is claimed, it is too late for a warning.
func similarTo(rd Reader, now time.Time, r *Request, visible func(*Request) bool) (similar []*Request, _ error) {
	if !r.State.Unclaimed() {
		return nil, nil
	}
	seen := map[string]bool{r.ID: true, r.Follows: true}
	for _, target := range r.Targets {
		scanned := 0
		for other, err := range rd.Requests(byTarget(target), Newest) {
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
	rank := func(r *Request) int {
		if r.State.CameToNothing() {
			return 1
		}
		return 0
	}
	slices.SortFunc(similar, func(a, b *Request) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Seq(), a.Seq())) })
	return similar[:min(len(similar), maxSimilar)], nil
}
