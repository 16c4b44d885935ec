package postgres

import "context"

// Size returns how many bytes the tables of the store's schema take, with their indexes.
func (s *Store) Size(ctx context.Context) (size int64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	err := s.readers.QueryRow(ctx, `SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
		WHERE relkind = 'r' AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'head'::regclass)`).Scan(&size)
	return size, wrapError(err)
}
