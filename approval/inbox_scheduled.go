package approval

import "context"

// Scheduled returns up to limit of the requests that the person may see and whose delay has yet to end, newest
// first, from the cursor on. It does not count them, so the page has no Total. Of a batch it returns one.
func (s *Service) Scheduled(ctx context.Context, p Person, q Query, cursor int64, limit int) (page Page, err error) {
	q.viewer = &p
	err = s.viewAs(ctx, p, func(rd Reader) error {
		wanted := func(r *Request) bool { return r.Scheduled(s.ledger.Now()) && q.matches(r) }
		for r, err := range onePerBatch(rd, delayedRequests, cursor, map[string]bool{}, wanted) {
			if err != nil {
				return err
			}
			if !wanted(r) {
				continue
			}
			if len(page.Requests) == limit {
				page.Next = page.Requests[limit-1].Seq()
				break
			}
			page.Requests = append(page.Requests, r)
		}
		return nil
	})
	return page, err
}
