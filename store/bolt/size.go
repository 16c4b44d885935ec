package bolt

import (
	"context"
	"os"
)

// Size returns the length of the store's file, which includes its free pages.
func (s *Store) Size(context.Context) (int64, error) {
	info, err := os.Stat(s.db.Path())
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
