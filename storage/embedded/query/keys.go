package query

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sort"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
)

// Prepare unites the dictionaries of a key only if they have no more entries than this together.
const smallDictionaries = 1 << 14

// keySpace numbers the values of one key across the parts of a roll-up.
type keySpace struct {
	size  int
	parts []kernel.Key
	// Either there is one dictionary for all parts, or each has its own, and its own stretch of the numbers.
	united *dict.Dictionary
	apart  []*dict.Dictionary
}

// exact reports whether different numbers always stand for different groups.
func (s *keySpace) exact() bool { return s.united != nil && !s.united.Twins }

func (s *keySpace) value(number uint32) value.Value {
	if s.united != nil {
		return s.united.Value(number)
	}
	part := sort.Search(len(s.parts), func(i int) bool { return s.parts[i].Offset > number }) - 1
	return s.apart[part].Value(number - s.parts[part].Offset)
}

// copiedBytes estimates what the text of a value takes, if it must be copied out of a file.
func (s *keySpace) copiedBytes() int {
	d := s.united
	if d == nil {
		d = s.apart[0]
	}
	if !d.Mapped {
		return 0
	}
	return len(d.Values.Bytes) / d.Len()
}

// key is one of a roll-up's keys, with its view in each part.
type key struct {
	views []view
	// id names the union of the views.
	id      dict.ID
	lasting bool
	entries int
}

func newKey(views []view) key {
	k := key{views: views, lasting: true}
	for _, v := range views {
		k.id, k.lasting, k.entries = k.id.With(v.id), k.lasting && v.lasting, k.entries+v.size
	}
	return k
}

// union is the dictionary of all values of some views, and the map to it from the column of each.
type union struct {
	values *dict.Dictionary
	maps   [][]uint32
}

func (u *union) size() int {
	size := u.values.Values.Size()
	for _, mapping := range u.maps {
		size += 4 * len(mapping)
	}
	return size
}

// unite gives the space in which each value has one number. It gives nil if that is not at hand, and would take a pass
// over more than the given number of dictionary entries.
func (k *key) unite(ctx context.Context, p *prepared, effort int) (*keySpace, error) {
	space := &keySpace{parts: make([]kernel.Key, len(k.views)), united: k.views[0].values}
	for i, v := range k.views {
		space.parts[i] = kernel.Key{Position: v.position, Map: v.mapping}
	}
	if slices.ContainsFunc(k.views, func(v view) bool { return v.values.ID != space.united.ID }) {
		cacheKey := cacheKey{model: p.cube.Model, id: k.id}
		entry, found := p.cache.Get(cacheKey)
		if !found {
			if k.entries > effort && k.entries < math.MaxInt32 {
				return nil, nil
			}
			var err error
			if entry, err = k.union(ctx); err != nil {
				return nil, err
			}
			if k.lasting {
				p.cache.put(cacheKey, entry)
			}
		}
		space.united = entry.(*union).values
		for i, mapping := range entry.(*union).maps {
			space.parts[i].Map = mapping
		}
	}
	space.size = space.united.Len()
	return space, nil
}

func (k *key) union(ctx context.Context) (*union, error) {
	members := make([]dict.Member, len(k.views))
	for i, v := range k.views {
		members[i].Dictionary = v.values
	}
	values, maps, err := dict.Union(ctx, members, dict.Means{Workers: runtime.GOMAXPROCS(0)})
	if err != nil {
		return nil, err
	}
	for i, v := range k.views {
		maps[i] = dict.Compose(v.mapping, maps[i])
	}
	return &union{values: values, maps: maps}, nil
}

// keepApart gives a space that costs nothing to make, but whose groups must be merged by value afterwards.
func (k *key) keepApart() *keySpace {
	space := &keySpace{}
	for _, v := range k.views {
		space.apart = append(space.apart, v.values)
		space.parts = append(space.parts, kernel.Key{Position: v.position, Map: v.mapping, Offset: uint32(space.size)})
		space.size += v.values.Len()
	}
	return space
}

// fill puts the values of some numbers in one column of rows.
func (s *keySpace) fill(rows value.Table, column int, numbers []uint32) {
	if s.united != nil {
		if boxed := s.united.Boxed(); boxed != nil {
			for i, number := range numbers {
				rows[i][column] = boxed[number]
			}
			return
		}
	}
	var v value.Value
	for i, number := range numbers {
		if i == 0 || number != numbers[i-1] {
			v = s.value(number)
		}
		rows[i][column] = v
	}
}
