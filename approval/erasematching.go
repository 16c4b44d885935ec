package approval

import (
	"context"
	"slices"
)

// eraseBatch is how many items one transaction of EraseMatching erases, while other writers wait.
const eraseBatch = 16

// EraseMatching erases the items that begin at the given entries, which a search for text has listed as Erasable.
// It passes over any that does not have the text, or has not finished. It returns how many of the items are now erased,
// by this call or an earlier one. After an error some may be, and calling it again finishes the rest.
func (s *Service) EraseMatching(ctx context.Context, by Session, text string, entries []int64, reason string) (erased int, _ error) {
	search, err := s.SearchForErasure(ctx, by, text)
	if err != nil {
		return 0, err
	}
	if err := checkRemark(reason); err != nil {
		return 0, err
	}
	if search.matches(reason) {
		return 0, Errorf(CodeInvalidInput, "The reason is kept for good, so it cannot have the text that is to be erased.")
	}
	entries = slices.Compact(slices.Sorted(slices.Values(entries)))
	if len(entries) > 0 && (entries[0] < 0 || slices.Max(entries) >= search.Total) {
		return 0, errNoEntry
	}
	ctx = context.WithoutCancel(ctx) // a closed tab does not leave it half done
	for batch := range slices.Chunk(entries, eraseBatch) {
		matching, gone, err := search.confirm(ctx, batch)
		erased += gone
		if err == nil {
			gone, err = s.eraseAt(ctx, by, matching, reason)
		}
		if err != nil {
			return erased, err
		}
		erased += gone
	}
	s.forgetProblems(func(h ConnectorHealth) bool { return search.matches(h.Problem) })
	return erased, nil
}

// confirm returns the entries whose items still have the text, and counts the others that have been erased.
// After a restore, an entry's index can be that of somebody else's item.
func (s *ErasureSearch) confirm(ctx context.Context, entries []int64) (matching []int64, erased int, _ error) {
	for _, index := range entries {
		err := s.view(ctx, func(rd Reader) error {
			item, scan, err := s.scanAt(rd, index)
			if scan.content != nil {
				matching = append(matching, index)
			} else if item.erased() {
				erased++
			}
			return err
		})
		if err != nil {
			return nil, 0, err
		}
	}
	return matching, erased, nil
}
