// Package bounded owns the cache that is bounded by the size of its entries, and not by their number.
package bounded

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache keeps the entries that were used last. Its methods may be called concurrently.
type Cache[K comparable, V any] struct {
	mu            sync.Mutex
	entries       *simplelru.LRU[K, entry[V]]
	room, largest int
}

type entry[V any] struct {
	value V
	size  int
}

// NewCache makes one that holds a total size, in entries of at most largest.
func NewCache[K comparable, V any](total, largest int) *Cache[K, V] {
	c := &Cache[K, V]{room: total, largest: largest}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ K, evicted entry[V]) { c.room += evicted.size }) // the number is valid
	return c
}

// Get finds an entry.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, ok := c.entries.Get(key)
	return found.value, ok
}

// Keep gives value, or the one that was kept under the same key before.
func (c *Cache[K, V]) Keep(key K, value V, size int) V {
	if size > c.largest {
		return value
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier, found := c.entries.Get(key); found {
		return earlier.value
	}
	c.entries.Add(key, entry[V]{value, size})
	for c.room -= size; c.room < 0; {
		c.entries.RemoveOldest()
	}
	return value
}
