package approval

import "sync"

// counter counts what is in progress, by key. It keeps nothing for a key with none. The zero value is ready to use.
type counter struct {
	mu    sync.Mutex
	byKey map[string]int
}

// enter adds one for the key, unless that would pass the limit. A limit of 0 is no limit.
func (c *counter) enter(key string, limit int) (leave func(), ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if limit != 0 && c.byKey[key] >= limit {
		return nil, false
	}
	if c.byKey == nil {
		c.byKey = map[string]int{}
	}
	c.byKey[key]++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.byKey[key]--
		if c.byKey[key] == 0 {
			delete(c.byKey, key)
		}
	}, true
}
