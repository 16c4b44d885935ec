package approval

import (
	"context"
	"sync"
)

// keyLocks has a lock for each key of a small set. The zero value is ready to use.
type keyLocks struct{ byKey sync.Map }

// lock waits for the key's lock, or returns ctx's error.
func (l *keyLocks) lock(ctx context.Context, key string) (unlock func(), _ error) {
	value, _ := l.byKey.LoadOrStore(key, make(chan struct{}, 1))
	held := value.(chan struct{})
	select {
	case held <- struct{}{}:
		return func() { <-held }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
