package query

import (
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/bounded"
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

// cache keeps the maps and code sets that were used last.
type cache struct {
	*bounded.Cache[cacheKey, cached]
}

func newCache() cache { return cache{bounded.NewCache[cacheKey, cached](cacheBytes, cacheBytes/2)} }

func (c cache) put(key cacheKey, entry cached) { c.Keep(key, entry, entry.size()+entryOverhead) }

// remember gives what has the given ID, and computes it at most once in a Prepare. What is lasting is kept for later ones.
func remember[T cached](p *preparer, id dict.ID, lasting bool, compute func() (T, error)) (T, error) {
	key := cacheKey{model: p.cube.Model, id: id}
	entry, found := p.fleeting[id]
	if !found && lasting {
		entry, found = p.cache.Get(key)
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
