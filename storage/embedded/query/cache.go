package query

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage/embedded/dict"
)

const (
	cacheBytes    = 256 << 20
	entryOverhead = 1 << 10
)

// cached is something made from dictionaries that refers to no file.
type cached interface{ size() int }

type cacheKey struct {
	// An expression means one thing only within one database, whose default collation it does not name.
	model *catalog.Model
	id    dict.ID
}

// cache keeps the maps and code sets that were used last, up to cacheBytes.
type cache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[cacheKey, cached]
	bytes   int
}

func newCache() *cache {
	c := &cache{}
	// The only error is for a size below 1.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ cacheKey, entry cached) { c.bytes -= entry.size() + entryOverhead })
	return c
}

func (c *cache) get(key cacheKey) (cached, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(key)
}

func (c *cache) put(key cacheKey, entry cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.size() > cacheBytes/2 || c.entries.Contains(key) {
		return
	}
	c.entries.Add(key, entry)
	for c.bytes += entry.size() + entryOverhead; c.bytes > cacheBytes; {
		c.entries.RemoveOldest()
	}
}

// remember gives what has the given ID, and computes it at most once in a Prepare. What is lasting is kept for later ones.
func remember[T cached](p *preparer, id dict.ID, lasting bool, compute func() (T, error)) (T, error) {
	key := cacheKey{model: p.cube.Model, id: id}
	entry, found := p.fleeting[id]
	if !found && lasting {
		entry, found = p.cache.get(key)
	}
	if found {
		return entry.(T), nil
	}
	made, err := compute()
	if err == nil {
		if p.fleeting[id] = made; lasting {
			p.cache.put(key, made)
		}
	}
	return made, err
}
